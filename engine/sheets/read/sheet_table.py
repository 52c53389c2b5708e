"""A table of text: its headers, the rows that are patients, and what each column means."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from engine.arrays import Flags, Integers
from engine.sheets.headers import Meaning
from engine.text.messages import Message
from engine.variables.cells import Cells


@dataclass(frozen=True)
class SheetTable:
    name: str
    columns: Mapping[str, Cells]
    rows: Integers
    """Each row's number, as a spreadsheet shows it."""
    shifted: Flags
    """The rows with more cells than the header, in which no cell can be trusted to be in its column."""
    path: Path | None = None
    sheet: str = ""
    other_sheets: tuple[str, ...] = ()
    """The file's other sheets that have a header and rows."""
    separator: str = ""
    encoding: str = ""
    hidden: bool = False
    has_header: bool = True
    heading: tuple[str, ...] = ()
    """The titles above the header."""
    notes: tuple[Message, ...] = ()
    meanings: Mapping[str, Meaning] = field(default_factory=dict)
    """What the columns mean, once they have been recognised. An unknown column is absent."""

    @classmethod
    def stacked(cls, tables: Sequence[Self]) -> Self:
        """One under another. Columns with the same header become one."""
        columns = {
            header: Cells.stacked([table.columns.get(header) or Cells.blank(len(table)) for table in tables])
            for header in dict.fromkeys(header for table in tables for header in table.columns)
        }
        return replace(
            tables[0],
            columns=columns,
            rows=np.concatenate([table.rows for table in tables]),
            shifted=np.concatenate([table.shifted for table in tables]),
            meanings={header: each for table in reversed(tables) for header, each in table.meanings.items()},
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def title(self) -> str:
        """What tells this table from the others of an export."""
        return self.sheet if self.sheet and self.other_sheets else self.name

    @property
    def subject(self) -> str:
        """The title, as words that may say what the table is a list of."""
        return self.sheet if self.other_sheets else Path(self.name).stem

    def take(self, rows: Flags | Integers) -> Self:
        columns = {header: cells.take(rows) for header, cells in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[rows], shifted=self.shifted[rows])

    def only(self, headers: Sequence[str]) -> Self:
        meanings = {header: self.meanings[header] for header in headers if header in self.meanings}
        return replace(self, columns={header: self.columns[header] for header in headers}, meanings=meanings)

    def headed(self, *names: str) -> list[str]:
        """The headers that mean any of these, from left to right."""
        return [each for each in self.columns if each in self.meanings and self.meanings[each].name in names]

    def is_measurement(self, header: str) -> bool:
        variable = self.meanings[header].variable if header in self.meanings else None
        return variable is not None and variable.kind == "number"

    def meaning(self, changes: Mapping[str, Meaning | None]) -> Self:
        """The table with these columns meaning something else, or nothing."""
        meanings = {header: each for header, each in {**self.meanings, **changes}.items() if each}
        return replace(self, meanings=meanings)

    def with_column(self, header: str, cells: Cells, meaning: Meaning | None) -> Self:
        return replace(self, columns={**self.columns, header: cells}).meaning({header: meaning})

    def noting(self, note: Message) -> Self:
        return replace(self, notes=(*self.notes, note))


def without_count(header: str) -> str:
    """A header without the number that tells it from an earlier one of the same text."""
    return re.sub(r" \[\d+\]$", "", header)
