"""Encrypting single values on the workstation, so that the server never holds one that it can read.

It is libsodium's secret box. The nonce is a keyed hash of the value, so equal values are sealed alike, and
the server can find a row by an id that it cannot read. It learns which values are equal, and their lengths.
"""

import hashlib
from typing import Any

import msgspec
from nacl.bindings import crypto_secretbox_easy, crypto_secretbox_open_easy
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from engine.records.vault.errors import Damaged
from engine.records.vault.keys import Secret

_NONCE = SecretBox.NONCE_SIZE


class Sealed(bytes):
    """Encrypted already."""


class Sealer:
    def __init__(self, secret: Secret) -> None:
        self._key, self._nonce_key = (
            hashlib.blake2b(purpose, key=secret.database, digest_size=SecretBox.KEY_SIZE).digest()
            for purpose in (b"values", b"nonces")
        )

    def seal(self, value: bytes | str | int) -> Sealed:
        plain = msgspec.msgpack.encode(value)
        nonce = hashlib.blake2b(plain, key=self._nonce_key, digest_size=_NONCE).digest()
        return Sealed(nonce + crypto_secretbox_easy(plain, nonce, self._key))

    def open(self, sealed: bytes) -> Any:
        try:
            return msgspec.msgpack.decode(
                crypto_secretbox_open_easy(sealed[_NONCE:], sealed[:_NONCE], self._key)
            )
        except CryptoError:
            raise Damaged("damaged.database") from None
