"""What the user has said about an export's tables, now and at earlier imports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import msgspec

from engine.sheets.importing import ImportedTable
from engine.sheets.mapping import ColumnMapping, qualified, remember, remembered
from engine.sheets.read.table import SheetTable


@dataclass
class ImportAnswers:
    earlier: ColumnMapping = field(default_factory=ColumnMapping)
    changes: dict[str, str] = field(default_factory=dict)
    """Made in the table of columns."""

    @classmethod
    def recalled(cls, tables: Sequence[SheetTable]) -> "ImportAnswers":
        """Each table's are kept under its own headers, so that next month's files find them by any name."""
        kept = [(table, remembered(table.columns)) for table in tables if table.has_header]
        columns = {
            qualified(table.title, old) if len(tables) > 1 else old: new
            for table, mapping in kept
            for old, new in mapping.columns.items()
        }
        removed = {mapping.diabetes_removed for _, mapping in kept} - {None}
        return cls(ColumnMapping(columns, diabetes_removed=all(removed) if removed else None))

    def mapping(self, renames: Mapping[str, str]) -> ColumnMapping:
        """With the answers to the questions. A new answer for any table replaces an old one for just one."""
        new = {**self.changes, **renames}
        replaced = tuple(qualified("", header) for header in new)
        kept = {old: each for old, each in self.earlier.columns.items() if not old.endswith(replaced)}
        return msgspec.structs.replace(self.earlier, columns=kept | new)


def remember_answers(mapping: ColumnMapping, parts: Sequence[ImportedTable]) -> None:
    """Nothing is kept of a table without a header, whose first row is a patient's."""
    for part in parts:
        if part.as_read.has_header and (part.used or mapping.columns):
            remember(mapping.within(part.as_read.title), part.as_read.columns)
