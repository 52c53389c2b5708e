"""The unlocked records, where they are on a server. The folder holds only the link, and backups."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from engine.errors import GlycastError
from engine.progress import Progress, unwatched
from engine.records.vault.errors import Damaged, Unavailable, WrongPassword
from engine.records.vault.folder import Folder
from engine.records.vault.keys import Access, Keyring, Login, Secret
from engine.records.vault.server.address import Address
from engine.records.vault.server.connections import Connections
from engine.records.vault.server.database import (
    ServerDatabase,
    ServerKeys,
    Turn,
    masked_ring_on,
    replace_all,
    write_ring,
)
from engine.records.vault.server.link import ServerLink, masked, masked_slot, read_link
from engine.records.vault.store import Store, add_entries, count_change, now


class ServerStore(Store):
    database: ServerDatabase

    def __init__(self, folder: Folder, connections: Connections, ring: Keyring, access: Access) -> None:
        """It keeps no link until it is told to: see `keep_link`."""
        super().__init__(folder, ring, access.secret, access.name)
        self.server = str(connections.address)
        self.database = ServerDatabase(connections, access, self._take_keys)
        self._is_linked = False
        self._seen: object = None
        self._unsent: list[tuple[str, str, str, str]] = []
        self._sending = threading.Lock()
        self._based_on: Keyring | None = None
        self.refresh()
        self.user = slot.name if (slot := self.ring.find(access.name)) else access.name

    @classmethod
    def open(cls, path: Path, login: Login) -> Self:
        link = read_link(path)
        access, password = link.unlock(login)
        with ExitStack() as on_failure:
            folder = Folder(path)
            on_failure.callback(folder.release)
            connections = on_failure.enter_context(closing(Connections(link.address, password)))
            if (ring := masked_ring_on(connections)) is None:
                raise Damaged("server.no_records")
            if ring != link.ring:
                # Even if this person is then refused, the workstation has heard of the new accounts.
                ServerLink.of(link.address, password, ring, link.names).keep_in(folder)
                access = access_to(ring, login)
            store = cls(folder, connections, ring, access)
            store.keep_link()
            folder.sweep()
            on_failure.pop_all()
        return store

    @classmethod
    def join(cls, folder: Folder, address: Address, password: str, login: Login) -> Self:
        with ExitStack() as on_failure:
            connections = on_failure.enter_context(closing(Connections(address, password)))
            if (ring := masked_ring_on(connections)) is None:
                raise GlycastError("server.nothing_to_join")
            store = cls(folder, connections, ring, access_to(ring, login))
            on_failure.pop_all()
        return store

    def keep_link(self) -> None:
        """From now on, this workstation's records are the server's."""
        connections, names = self.database.connections, [slot.name for slot in self.ring.slots]
        ServerLink.of(connections.address, connections.password, masked(self.ring), names).keep_in(
            self.folder
        )
        self._is_linked = True

    def close(self) -> None:
        with suppress(GlycastError):
            self._send()
        self._is_linked = False
        super().close()

    @property
    def era(self) -> object:
        return self.ring.generation, self.database.connections.losses

    def act_as(self, access: Access) -> None:
        super().act_as(access)
        self.database.act_as(access)

    def refresh(self) -> object:
        with self.database.turn(Turn.READ, insist=True) as sql:
            changes, revision = sql.execute("SELECT changes, revision FROM state").fetchone()
        self._revised(revision)
        with suppress(Unavailable):
            self._send()
        return self.era, changes

    def note_alone(self, action: str, subject: str) -> None:
        """While the server is away the entry waits, so that staff can still look and print."""
        self._unsent.append((now(), self.who, action, subject))
        with suppress(Unavailable):
            self._send()

    @contextmanager
    def administering(self) -> Iterator[None]:
        with self.whole:
            if self._based_on is not None:
                yield
                return
            self.refresh()
            self._based_on = self.ring
            try:
                yield
            finally:
                self._based_on = None

    def commit(self, ring: Keyring, subject: str) -> None:
        with self.database.writing() as sql:
            self._check_basis()
            count_change(sql)
            self.note(sql, "changed", subject)
            write_ring(sql, ring, self.secret)
        self.refresh()

    def replace(
        self, ring: Keyring, secret: Secret, write: Callable[[Path], object], progress: Progress = unwatched
    ) -> None:
        with self.whole, self.database.turn(Turn.REPLACE) as sql, self.folder.scratch() as file:
            self._check_basis()
            write(file)
            replace_all(sql.connection, ring, secret, file, progress)
        # It is done, and may have made a recovery code that has yet to be shown.
        with suppress(Unavailable):
            self.refresh()

    def as_found(self) -> AbstractContextManager[Mapping[str, Path | bytes]]:
        return self.copied()

    def _check_basis(self) -> None:
        if self.ring != self._based_on:
            raise GlycastError("server.accounts_changed")

    def _revised(self, revision: int) -> None:
        if (self.era, revision) != self._seen:
            self._seen = self.era, revision
            self.revision += 1

    def _send(self) -> None:
        with self._sending:
            if entries := self._unsent[:]:
                with self.database.turn(Turn.NOTE) as sql:
                    add_entries(sql, entries)
                del self._unsent[: len(entries)]

    def _take_keys(self, keys: ServerKeys) -> None:
        self.ring, self.secret = keys.ring, keys.secret
        if self._is_linked:
            # A full disk here is no reason to stop work that is stored elsewhere.
            with suppress(GlycastError):
                self.keep_link()


def access_to(masked_ring: Keyring, login: Login) -> Access:
    if slot := masked_slot(masked_ring, login.name):
        return slot.unlock(login.password)
    raise WrongPassword("account.unknown_at_sign_in", name=login.name)
