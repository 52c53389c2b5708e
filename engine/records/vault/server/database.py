"""The records on the server, as one signed-in workstation sees them.

Every transaction begins by locking the one-row table of keys, and reading its edition. The kind of lock
decides who waits for whom, and the edition ensures that nothing is ever sealed with a key that has been
replaced. Writers take turns, as they do in a file, so the records' counters rise in the order of commits.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import msgspec
from nacl.exceptions import CryptoError
from nacl.public import PrivateKey

from engine.errors import GlycastError
from engine.progress import Progress, unwatched
from engine.records.vault import schema
from engine.records.vault.database import Database, Sql
from engine.records.vault.errors import Damaged, SignedOut, TooNew
from engine.records.vault.keys import Access, KeyFile, Keyring, Secret, new_token
from engine.records.vault.server import tables
from engine.records.vault.server.connections import Connection, Connections
from engine.records.vault.server.link import masked, masked_slot
from engine.records.vault.server.sealing import Sealer
from engine.records.vault.server.statements import ServerSql

_KEYRING = """
    CREATE SCHEMA glycast;
    CREATE TABLE glycast.keyring (edition TEXT, masked_ring TEXT, key_file BYTEA, file_schema BYTEA);
    INSERT INTO glycast.keyring DEFAULT VALUES
"""


class Turn(Enum):
    """The isolation, the lock, and how long to wait for it."""

    READ = ("REPEATABLE READ", "ACCESS SHARE", "3s")
    NOTE = ("READ COMMITTED", "ROW SHARE", "200ms")
    """An entry of the audit log need not wait for a colleague's import."""
    WRITE = ("READ COMMITTED", "SHARE ROW EXCLUSIVE", "10s")
    REPLACE = ("READ COMMITTED", "EXCLUSIVE", "60s")

    @property
    def opening(self) -> str:
        isolation, lock, patience = self.value
        return (
            f"BEGIN ISOLATION LEVEL {isolation}; SET LOCAL lock_timeout = '{patience}'; "
            f"LOCK TABLE glycast.keyring IN {lock} MODE; SELECT edition FROM glycast.keyring"
        )


@dataclass(frozen=True)
class ServerKeys:
    edition: str
    ring: Keyring
    secret: Secret
    sealer: Sealer
    file_schema: tables.FileSchema


def masked_ring_on(connections: Connections) -> Keyring | None:
    """None for an empty database. One that holds anything but Glycast's records is refused."""
    schemas = (
        "BEGIN; SELECT DISTINCT schemaname::text FROM pg_tables "
        "WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
    )
    with connections.transaction(schemas) as found:
        if not (names := {name for (name,) in found.fetchall()}):
            return None
        if "glycast" not in names:
            raise GlycastError("server.not_empty", database=connections.address.dbname)
        ((ring,),) = found.execute("SELECT masked_ring FROM glycast.keyring").fetchall()
    return msgspec.json.decode(ring, type=Keyring)


def settle_in(
    connections: Connections, ring: Keyring, secret: Secret, file: Path, progress: Progress
) -> None:
    """Fill an empty database from this file: whole, or not at all."""
    with connections.transaction() as opened:
        opened.execute(_KEYRING)
        replace_all(opened.connection, ring, secret, file, progress)


def replace_all(
    connection: Connection, ring: Keyring, secret: Secret, file: Path, progress: Progress
) -> None:
    sql = ServerSql(connection, Sealer(secret))
    with closing(Database(file, secret.database)) as source:
        file_schema = tables.upload(source, sql, progress)
    tables.put_in_place(sql)
    sql.execute("UPDATE glycast.keyring SET file_schema = ?", (msgspec.json.encode(file_schema),))
    write_ring(sql, ring, secret)


def write_ring(sql: Sql, ring: Keyring, secret: Secret) -> None:
    sql.execute(
        "UPDATE glycast.keyring SET edition = ?, masked_ring = ?, key_file = ?",
        (new_token(), msgspec.json.encode(masked(ring)).decode(), ring.to_bytes(secret)),
    )


class ServerDatabase:
    def __init__(
        self, connections: Connections, access: Access, on_new_keys: Callable[[ServerKeys], object]
    ) -> None:
        self.connections, self._on_new_keys = connections, on_new_keys
        self._user: tuple[str, PrivateKey] = access.name, access.private_key
        self._keys: ServerKeys | None = None
        self._following = threading.Lock()

    def act_as(self, access: Access) -> None:
        self._user = access.name, access.private_key

    @contextmanager
    def turn(self, turn: Turn, *, insist: bool = False) -> Iterator[ServerSql]:
        with self.connections.transaction(turn.opening, insist=insist) as opened:
            ((edition,),) = opened.fetchall()
            keys = self._keys
            if keys is None or keys.edition != edition:
                keys = self._follow(opened.connection)
            yield ServerSql(opened.connection, keys.sealer)

    @contextmanager
    def reading(self) -> Iterator[Sql]:
        with self.turn(Turn.READ) as sql:
            yield sql

    @contextmanager
    def writing(self) -> Iterator[Sql]:
        with self.turn(Turn.WRITE) as sql:
            yield sql

    @property
    def version(self) -> int:
        assert self._keys is not None
        return self._keys.file_schema.version

    def copy_to(self, path: Path, key: bytes, progress: Progress = unwatched) -> None:
        with self.turn(Turn.READ) as sql:
            assert self._keys is not None
            tables.download(sql, self._keys.file_schema, path, key, progress)

    def close(self) -> None:
        self.connections.close()

    def _follow(self, connection: Connection) -> ServerKeys:
        """The accounts or the key have changed. Whoever has lost their way to the key is signed out."""
        with self._following:
            ((edition, ring, key_file, file_schema),) = connection.execute(
                "SELECT edition, masked_ring, key_file, file_schema FROM glycast.keyring"
            ).fetchall()
            secret = self._secret_in(msgspec.json.decode(ring, type=Keyring))
            sealer = Sealer(secret)
            file = KeyFile.read(sealer.open(key_file))
            if not file.is_signed_with(secret):
                raise Damaged("damaged.key_file_altered")
            layout = msgspec.json.decode(sealer.open(file_schema), type=tables.FileSchema)
            if layout.version > len(schema.STEPS):
                raise TooNew
            self._keys = keys = ServerKeys(edition, file.ring, secret, sealer, layout)
            self._on_new_keys(keys)
            return keys

    def _secret_in(self, ring: Keyring) -> Secret:
        name, private_key = self._user
        if (slot := masked_slot(ring, name)) is None:
            raise SignedOut("server.account_removed", name=name)
        try:
            return slot.opened_by(private_key).secret
        except CryptoError:
            # Their password is another now. What they have typed is safe for as long as the key stays.
            if self._keys and self._keys.ring.generation == ring.generation:
                return self._keys.secret
            raise SignedOut("server.password_changed") from None
