"""Connections to the server, shared by threads. Every failure becomes a clear message."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.types.string import StrDumper

from engine.errors import GlycastError
from engine.records.vault.errors import Damaged, Unavailable
from engine.records.vault.server.address import Address

Connection = psycopg.Connection[Any]

_PATIENCE: dict[str, Any] = {
    "connect_timeout": 3,
    "keepalives_idle": 2,
    "keepalives_interval": 1,
    "keepalives_count": 4,
    "tcp_user_timeout": 8000,
}
_SESSION = """
    SET synchronous_commit = on;
    -- A workstation that is unplugged must not keep the others waiting.
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 30000;
    -- Every query has its index, but statistics lag behind a large import.
    SET enable_seqscan = off; SET jit = off;
    SET client_encoding = 'UTF8';
    SET search_path = glycast_records
"""
_REST_SECONDS = 5
_REFUSALS = {
    "password": "server.password_refused",
    "does not exist": "server.no_database",
    "pg_hba": "server.not_admitted",
    "SSL": "server.tls_failed",
    "certificate": "server.tls_failed",
    "channel binding": "server.tls_failed",
}
"""By libpq's own words, since a failure to connect has no code."""

# It would print a second notice of each lost connection.
logging.getLogger("psycopg").setLevel(logging.ERROR)


class Connections:
    def __init__(self, address: Address, password: str) -> None:
        self.address, self.password = address, password
        self.losses = 0
        """How often the connection has been lost. The server may have been put back to a dump each time."""
        self._idle: list[Connection] = []
        self._lock = threading.Lock()
        self._closed = False
        self._failure: tuple[float, Unavailable] | None = None

    @contextmanager
    def transaction(self, opening: str = "BEGIN", *, insist: bool = False) -> Iterator[psycopg.Cursor[Any]]:
        """Gives the last result of `opening`. Soon after a failure it fails at once, but for `insist`."""
        if self._closed:
            raise GlycastError("records.closed")
        if (failure := self._failure) and not insist and time.monotonic() < failure[0]:
            raise Unavailable(failure[1].words)
        connection, committing = None, False
        try:
            connection, opened = self._begin(opening)
            while opened.nextset():
                pass
            yield opened
            committing = True
            connection.commit()
        except psycopg.Error as error:
            if connection is not None and connection.broken:
                self._lost()
                cause = "server.lost_while_saving" if committing else "server.away"
                raise Unavailable(cause, host=self.address.host) from None
            raise _explained(error) from None
        finally:
            if connection is not None:
                self._release(connection)

    def close(self) -> None:
        self._closed, self.password = True, ""
        self._disconnect()

    def _begin(self, opening: str) -> tuple[Connection, psycopg.Cursor[Any]]:
        with self._lock:
            waiting = self._idle.pop() if self._idle else None
        connection = waiting or self._connect()
        try:
            opened = connection.execute(opening.encode(), prepare=False)
        except BaseException:
            is_broken = connection.broken
            self._release(connection)
            if not is_broken:
                raise
            self._lost()
            if waiting:
                # The server may have restarted since this connection was last used.
                return self._begin(opening)
            raise Unavailable("server.away", host=self.address.host) from None
        self._failure = None
        return connection, opened

    def _connect(self) -> Connection:
        try:
            connection = psycopg.connect(
                **self.address.parameters() | _PATIENCE, password=self.password, autocommit=True
            )
            connection.execute(_SESSION)
        except psycopg.Error as error:
            said = " ".join(str(error).partition("\n")[0].rpartition("failed: ")[2].split())
            cause = next((key for sign, key in _REFUSALS.items() if sign in said), "server.away")
            details = {"cause": said} if cause == "server.tls_failed" else {}
            refusal = Unavailable(cause, host=self.address.host, **details)
            self._failure = time.monotonic() + _REST_SECONDS, refusal
            raise refusal from None
        # Typed as text, a string that was not made private is refused by a column of sealed values.
        connection.adapters.register_dumper(str, StrDumper)
        return connection

    def _release(self, connection: Connection) -> None:
        with suppress(psycopg.Error):
            connection.rollback()
        with self._lock:
            if self._closed or connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
                connection.close()
            else:
                self._idle.append(connection)

    def _lost(self) -> None:
        self.losses += 1
        self._disconnect()

    def _disconnect(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()


def _explained(error: psycopg.Error) -> Exception:
    match error:
        case errors.LockNotAvailable() | errors.DeadlockDetected() | errors.QueryCanceled():
            return Unavailable("server.busy")
        case errors.InvalidSchemaName() | errors.UndefinedTable():
            return Damaged("server.no_records")
        case errors.DataCorrupted() | errors.IndexCorrupted():
            return Damaged("damaged.database")
        case errors.InsufficientPrivilege():
            return GlycastError("server.not_owner")
        case psycopg.OperationalError() | errors.ReadOnlySqlTransaction():
            return Unavailable("server.failing", cause=error.diag.message_primary or type(error).__name__)
    return error
