"""The user's word on what columns mean. A mapping gives a column the header that it should have had."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

import msgspec

from engine.errors import GlycastError
from engine.files import home, replacing
from engine.sheets.headers import meaning_of

_IN_TABLE = " :: "


def qualified(title: str, header: str) -> str:
    """How a mapping names a column of one table only."""
    return f"{title}{_IN_TABLE}{header}"


def _loosely(header: str) -> str:
    return " ".join(header.split()).casefold()


class ColumnMapping(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    columns: dict[str, str] = {}
    """A header in the file, and the header to read it as."""
    sheet: str = ""
    encoding: str = ""
    diabetes_removed: bool | None = None
    """For a file that does not say who has diabetes: whether those patients were taken out of it."""

    def header_for(self, header: str) -> str:
        if header in self.columns:
            return self.columns[header]
        return next((new for old, new in self.columns.items() if _loosely(old) == _loosely(header)), header)

    def renaming(self, renames: Mapping[str, str]) -> Self:
        return msgspec.structs.replace(self, columns={**self.columns, **renames})

    def within(self, title: str) -> Self:
        """For one table of an export, whose own lines come before those for any table."""
        start = qualified(title, "")
        own = {old.removeprefix(start): new for old, new in self.columns.items() if old.startswith(start)}
        general = {old: new for old, new in self.columns.items() if _IN_TABLE not in old}
        return msgspec.structs.replace(self, columns=general | own)

    def in_any_table(self) -> Self:
        columns = {old.rpartition(_IN_TABLE)[2]: new for old, new in self.columns.items()}
        return msgspec.structs.replace(self, columns=columns)

    def absent_from(self, headers: Iterable[str]) -> list[str]:
        present = set(map(_loosely, headers))
        return [header for header in self.columns if _loosely(header) not in present]


def line_for(header: str, new: str) -> str:
    """One line of a mapping file."""
    return f"{_quoted(header)} = {_quoted(new)}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def load_mapping(path: Path) -> ColumnMapping:
    try:
        mapping = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=ColumnMapping)
    except OSError as error:
        raise GlycastError("mapping.unopened", path=str(path), cause=str(error.strerror)) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise GlycastError("mapping.unreadable", path=str(path), cause=str(error)) from error
    try:
        " ".encode(mapping.encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise GlycastError("mapping.encoding", path=str(path), encoding=mapping.encoding) from error
    for header, new in mapping.columns.items():
        if meaning_of(new) is None:
            raise GlycastError("mapping.unknown", path=str(path), header=header, new=new)
    return mapping


def save_mapping(mapping: ColumnMapping, path: Path) -> None:
    texts = {"sheet": mapping.sheet, "encoding": mapping.encoding}
    lines = [f"{name} = {_quoted(text)}" for name, text in texts.items() if text]
    if mapping.diabetes_removed is not None:
        lines.append(f"diabetes_removed = {json.dumps(mapping.diabetes_removed)}")
    lines += ["[columns]", *(line_for(header, new) for header, new in mapping.columns.items())]
    with replacing(path) as partial:
        partial.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _remembered_path(headers: Iterable[str]) -> Path:
    digest = hashlib.sha256(json.dumps(sorted(headers)).encode()).hexdigest()
    return home() / "mappings" / f"{digest[:32]}.toml"


def remember(mapping: ColumnMapping, headers: Iterable[str]) -> None:
    """Keep the answers for the next file with these headers. They name columns, never a patient or a file."""
    save_mapping(msgspec.structs.replace(mapping, sheet="", encoding=""), _remembered_path(headers))


def remembered(headers: Iterable[str]) -> ColumnMapping:
    try:
        return load_mapping(_remembered_path(headers))
    except GlycastError:
        return ColumnMapping()  # None was kept, or it is damaged: the questions are simply asked again.
