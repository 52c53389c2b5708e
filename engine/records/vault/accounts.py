"""Staff accounts and the recovery code. They live in the key file alone, so a change is one write."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from engine.errors import GlycastError
from engine.progress import Progress, unwatched
from engine.records.vault.backups import spoil_backups
from engine.records.vault.database import Sql
from engine.records.vault.folder import read_keys
from engine.records.vault.keys import RECOVERY, Access, Keyring, Login, Role, Slot, new_recovery_code
from engine.records.vault.location import is_linked
from engine.records.vault.server.link import read_link
from engine.records.vault.store import Store

SHORTEST_PASSWORD = 10
LONGEST_NAME = 60


@dataclass(frozen=True)
class Account:
    name: str
    is_administrator: bool


def accounts_of(ring: Keyring) -> list[Account]:
    people = sorted((slot for slot in ring.slots if slot.name != RECOVERY), key=lambda s: s.name.casefold())
    return [Account(slot.name, slot.role is Role.ADMINISTRATOR) for slot in people]


def accounts_at(path: Path) -> list[Account]:
    """Who may sign in to the records in this folder."""
    return accounts_of(read_link(path).named_ring if is_linked(path) else read_keys(path).ring)


def checked(login: Login) -> Login:
    """A new name and password, or the reason that they will not do."""
    name = " ".join(login.name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise GlycastError("account.name_length", most=LONGEST_NAME)
    if len(login.password) < SHORTEST_PASSWORD:
        raise GlycastError("account.password_short", least=SHORTEST_PASSWORD)
    if login.password.casefold() == name.casefold() or len(set(login.password)) < 4:
        raise GlycastError("account.password_easy")
    return Login(name, login.password)


class Accounts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Account]:
        return accounts_of(self._store.ring)

    def verify(self, login: Login) -> Access:
        return self._slot(login.name).unlock(login.password)

    def add(self, login: Login, *, administrator: bool = False) -> None:
        self._store.require_administrator()
        login = checked(login)
        with self._store.administering():
            if self._store.ring.find(login.name):
                raise GlycastError("account.name_taken", name=login.name)
            self._enrol(login, _role(administrator), f"account {login.name}: added as {_role(administrator)}")

    def change_password(self, old: str, new: str) -> None:
        """The signed-in person's own."""
        login = checked(Login(self._store.user, new))
        self.verify(Login(login.name, old))
        self._enrol(login, self._slot(login.name).role, f"account {login.name}: new password")

    def reset_password(self, login: Login) -> None:
        self._store.require_administrator()
        login = checked(login)
        slot = self._slot(login.name)
        self._enrol(Login(slot.name, login.password), slot.role, f"account {slot.name}: password reset")

    def recover(self, login: Login) -> None:
        """For the holder of the recovery code: make this an administrator's login, and go on as them."""
        self._store.require_administrator()
        login = checked(login)
        name = slot.name if (slot := self._store.ring.find(login.name)) else login.name
        self._enrol(Login(name, login.password), Role.ADMINISTRATOR, f"account {name}: recovered")
        self._store.act_as(self.verify(login))

    def set_role(self, name: str, *, administrator: bool) -> None:
        self._store.require_administrator()
        with self._store.administering():
            slot = replace(self._other_than_own(name), role=_role(administrator))
            self._store.commit(self._store.ring.with_slot(slot), f"account {slot.name}: now {slot.role}")

    def remove(self, name: str, progress: Progress = unwatched) -> None:
        self._store.require_administrator()
        with self._store.administering():
            slot = self._other_than_own(name)
            self._rekey(self._store.ring.without(name), "deleted", f"account {slot.name}", progress)

    def renew_recovery_code(self, progress: Progress = unwatched) -> str:
        self._store.require_administrator()
        code = new_recovery_code()
        with self._store.administering():
            slot = Slot.new(Login(RECOVERY, code), Role.RECOVERY, self._store.secret)
            self._rekey(self._store.ring.with_slot(slot), "changed", "recovery code", progress)
        return code

    def _slot(self, name: str) -> Slot:
        if slot := self._store.ring.find(name):
            return slot
        raise GlycastError("account.unknown", name=name)

    def _other_than_own(self, name: str) -> Slot:
        # This also keeps the last administrator.
        slot = self._slot(name)
        if slot.name in (self._store.user, RECOVERY):
            raise GlycastError("account.own")
        return slot

    def _enrol(self, login: Login, role: Role, subject: str) -> None:
        with self._store.administering():
            slot = Slot.new(login, role, self._store.secret)
            self._store.commit(self._store.ring.with_slot(slot), subject)
            if slot.name == self._store.user:
                self._store.act_as(slot.unlock(login.password))

    def _rekey(self, ring: Keyring, action: str, subject: str, progress: Progress) -> None:
        def note(sql: Sql) -> None:
            self._store.note(sql, action, subject)
            spoil_backups(sql)

        self._store.rewrite(ring, note, progress)


def _role(administrator: bool) -> Role:
    return Role.ADMINISTRATOR if administrator else Role.STAFF
