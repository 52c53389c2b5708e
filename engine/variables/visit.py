"""One patient's entries as staff typed them: what the form edits and the store keeps."""

from collections.abc import Mapping

import msgspec


class Entry(msgspec.Struct, frozen=True, array_like=True):
    text: str
    """A number as typed, "yes" or "no", one of the variable's choices, or a date as 2027-01-31."""
    unit: str = ""


Visit = Mapping[str, Entry]
"""Entries by variable name. A variable that was left blank is absent."""


def with_changes(visit: Visit, changes: Mapping[str, Entry | None]) -> Visit:
    """A change to None leaves that entry blank."""
    return {name: entry for name, entry in {**visit, **changes}.items() if entry}
