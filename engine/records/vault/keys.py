"""The key file: who may open the records, and the database key as each of them can reach it.

Every account has a key pair. Its password locks the private half (Argon2id, then a secret box), and the
records' secret is sealed to the public half. So a new secret can be given to everyone who remains after an
account is removed, without their passwords. Every primitive is libsodium's or the standard library's.
"""

import hashlib
import hmac
import secrets
import unicodedata
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Self

import msgspec
from msgspec.structs import replace
from nacl.exceptions import CryptoError
from nacl.public import PrivateKey, PublicKey, SealedBox
from nacl.pwhash import argon2id
from nacl.secret import SecretBox

from engine.records.vault.attempts import slowed
from engine.records.vault.errors import Damaged, TooNew, WrongPassword

FORMAT = 1
RECOVERY = ""
"""The name of the recovery code's slot. No account can have it."""

_KEY_BYTES = 32
CODE_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
"""Crockford's: no two of its characters look alike on paper."""
_LOOK_ALIKES = str.maketrans("OIL", "011")
_CODE_GROUPS, _GROUP_LENGTH = 6, 5


class Role(StrEnum):
    ADMINISTRATOR = "administrator"
    STAFF = "staff"
    RECOVERY = "recovery"


class Cost(msgspec.Struct, frozen=True):
    """Argon2id's effort. Each slot keeps its own, so that it can be raised for new passwords."""

    passes: Annotated[int, msgspec.Meta(ge=argon2id.OPSLIMIT_MIN, le=64)]
    memory: Annotated[int, msgspec.Meta(ge=argon2id.MEMLIMIT_MIN, le=argon2id.MEMLIMIT_SENSITIVE)]


COST = Cost(argon2id.OPSLIMIT_MODERATE, argon2id.MEMLIMIT_MODERATE)


@dataclass(frozen=True, repr=False)
class Secret:
    """Two independent keys: one encrypts the database, and one signs the key file."""

    database: bytes
    signing: bytes

    @classmethod
    def new(cls) -> Self:
        return cls(secrets.token_bytes(_KEY_BYTES), secrets.token_bytes(_KEY_BYTES))

    def sealed_to(self, public_key: bytes) -> bytes:
        return bytes(SealedBox(PublicKey(public_key)).encrypt(self.database + self.signing))

    def signature(self, content: bytes) -> str:
        return hmac.digest(self.signing, content, "sha256").hex()


@dataclass(frozen=True, repr=False)
class Login:
    """An account's name and password, or `RECOVERY` and the recovery code."""

    name: str
    password: str

    def stretched(self, salt: bytes, cost: Cost) -> SecretBox:
        # Keyboards differ in how they compose an accent, and a code is copied by hand from paper.
        text = unicodedata.normalize("NFKC", self.password)
        if self.name == RECOVERY:
            text = "".join(filter(str.isalnum, text.upper().translate(_LOOK_ALIKES)))
        return SecretBox(argon2id.kdf(_KEY_BYTES, text.encode(), salt, cost.passes, cost.memory))


class Slot(msgspec.Struct, frozen=True):
    name: str
    role: Role
    salt: Annotated[bytes, msgspec.Meta(min_length=argon2id.SALTBYTES, max_length=argon2id.SALTBYTES)]
    cost: Cost
    public_key: bytes
    locked_private_key: bytes
    sealed_secret: bytes

    @classmethod
    def new(cls, login: Login, role: Role, secret: Secret) -> Self:
        salt, pair = secrets.token_bytes(argon2id.SALTBYTES), PrivateKey.generate()
        locked = bytes(login.stretched(salt, COST).encrypt(bytes(pair)))
        public_key = bytes(pair.public_key)
        return cls(login.name, role, salt, COST, public_key, locked, secret.sealed_to(public_key))

    def unlock(self, password: str) -> "Access":
        with slowed(self.salt.hex()):
            box = Login(self.name, password).stretched(self.salt, self.cost)
            try:
                return self.opened_by(PrivateKey(box.decrypt(self.locked_private_key)))
            except CryptoError:
                cause = "account.wrong_code" if self.name == RECOVERY else "account.wrong_password"
                raise WrongPassword(cause) from None

    def opened_by(self, private_key: PrivateKey) -> "Access":
        keys = SealedBox(private_key).decrypt(self.sealed_secret)
        return Access(self.name, private_key, Secret(keys[:_KEY_BYTES], keys[_KEY_BYTES:]))


@dataclass(frozen=True, repr=False)
class Access:
    """What a right password gives."""

    name: str
    private_key: PrivateKey
    """With it, a workstation follows a change of secret that is made on another."""
    secret: Secret


_Token = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{8}\Z")]


class Keyring(msgspec.Struct, frozen=True):
    store: _Token
    """Tells these records' backups from any others in the same folder."""
    generation: _Token
    """New whenever the database is replaced as a whole. See `Folder.commit`."""
    slots: tuple[Slot, ...]

    def find(self, name: str) -> Slot | None:
        return next((slot for slot in self.slots if slot.name.casefold() == name.casefold()), None)

    def without(self, name: str) -> Self:
        leaving = self.find(name)
        return replace(self, slots=tuple(slot for slot in self.slots if slot is not leaving))

    def with_slot(self, slot: Slot) -> Self:
        return replace(self, slots=(*self.without(slot.name).slots, slot))

    def succeeded(self, secret: Secret) -> Self:
        """The same people, for the next database and its secret."""
        slots = tuple(replace(slot, sealed_secret=secret.sealed_to(slot.public_key)) for slot in self.slots)
        return replace(self, generation=new_token(), slots=slots)

    def to_bytes(self, secret: Secret) -> bytes:
        keys = msgspec.json.encode(self)
        checksum = hashlib.sha256(keys).hexdigest()
        return msgspec.json.encode(KeyFile(FORMAT, checksum, secret.signature(keys), msgspec.Raw(keys)))


class _KeyFileHeader(msgspec.Struct):
    format: int


class KeyFile(msgspec.Struct, frozen=True):
    format: int
    checksum: str
    """Tells a damaged file from a wrong password."""
    signature: str
    """Stops anyone without a password from adding a slot or changing a role."""
    keys: msgspec.Raw

    @classmethod
    def read(cls, content: bytes) -> Self:
        try:
            if msgspec.json.decode(content, type=_KeyFileHeader).format > FORMAT:
                raise TooNew
            file = msgspec.json.decode(content, type=cls)
            if hashlib.sha256(file.keys).hexdigest() == file.checksum and file.ring.slots:
                return file
        except (msgspec.DecodeError, UnicodeDecodeError):
            pass
        raise Damaged("damaged.key_file")

    @property
    def ring(self) -> Keyring:
        return msgspec.json.decode(self.keys, type=Keyring)

    def unlock(self, login: Login) -> Access:
        slot = self.ring.find(login.name)
        if slot is None:
            raise WrongPassword("account.unknown_at_sign_in", name=login.name)
        access = slot.unlock(login.password)
        if not self.is_signed_with(access.secret):
            raise Damaged("damaged.key_file_altered")
        return access

    def is_signed_with(self, secret: Secret) -> bool:
        return hmac.compare_digest(secret.signature(bytes(self.keys)).encode(), self.signature.encode())


def new_token() -> str:
    return secrets.token_hex(4)


def new_recovery_code() -> str:
    """150 random bits."""
    groups = (
        "".join(secrets.choice(CODE_ALPHABET) for _ in range(_GROUP_LENGTH)) for _ in range(_CODE_GROUPS)
    )
    return "-".join(groups)
