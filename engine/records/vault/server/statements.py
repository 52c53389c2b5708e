"""The records' own SQL, run on the server: values are sealed on the way there, and opened on the way back."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import psycopg

from engine.records.vault.database import AMONG
from engine.records.vault.server.connections import Connection
from engine.records.vault.server.sealing import Sealed, Sealer


class OpenedRows:
    def __init__(self, rows: list[Any]) -> None:
        self._rows = rows

    def __iter__(self) -> Iterator[Any]:
        return iter(self._rows)

    def fetchone(self) -> Any:
        return self._rows[0] if self._rows else None

    def fetchall(self) -> list[Any]:
        return self._rows


class ServerSql:
    def __init__(self, connection: Connection, sealer: Sealer) -> None:
        self.connection, self.sealer = connection, sealer

    def execute(self, statement: str, values: Sequence[object] = (), /) -> OpenedRows:
        cursor = self.connection.execute(_translated(statement), self._sealed(values), binary=True)
        has_rows = cursor.pgresult and cursor.pgresult.status == psycopg.pq.ExecStatus.TUPLES_OK
        return OpenedRows(self.opened(cursor.fetchall()) if has_rows else [])

    def executemany(self, statement: str, rows: Iterable[Sequence[object]], /) -> None:
        if sealed := list(map(self._sealed, rows)):
            self.connection.cursor().executemany(_translated(statement), sealed)

    def private(self, value: str | int | None, /) -> Sealed | None:
        return None if value is None else self.sealer.seal(value)

    def tables_with(self, column: str, /) -> list[str]:
        rows = self.execute(
            "SELECT table_name::text FROM information_schema.columns "
            "WHERE table_schema = current_schema() AND column_name::text = ?",
            (column,),
        )
        return [name for (name,) in rows]

    def opened(self, rows: Iterable[Sequence[object]]) -> list[tuple[object, ...]]:
        unseal = self.sealer.open
        return [tuple([unseal(each) if type(each) is bytes else each for each in row]) for row in rows]

    def _sealed(self, values: Sequence[object]) -> list[object]:
        return [self.sealer.seal(each) if type(each) is bytes else each for each in values]


@lru_cache(maxsize=512)
def _translated(statement: str) -> bytes:
    dialect = statement.replace(AMONG, "= ANY(?)").replace("unixepoch()", "extract(epoch FROM now())::bigint")
    return dialect.replace("?", "%s").encode()
