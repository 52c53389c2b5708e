"""Which system a column's codes belong to. E112 is diabetes in ICD-10, and depression as a Read code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from engine.sheets.terms.terminology import OTHER, CodeSystem, Terminology

_TOKEN = re.compile(r"[0-9A-Za-z][0-9A-Za-z.]*")
_CODE = re.compile(r".*\d|[XY][a-z]*[A-Z][A-Za-z]*[a-z]|[XY][a-z]+[A-Z]")
"""Every code holds a digit, but for those of CTV3, which mix their capitals."""
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\da-zA-Z]")


def codes_in(item: str) -> tuple[list[re.Match[str]], bool]:
    """What may be codes in an item, and whether it has words too. Among words, most numbers are no codes."""
    codes = [token for token in _TOKEN.finditer(item) if _CODE.match(token[0])]
    worded = _WORD.search(_TOKEN.sub(lambda token: "" if _CODE.match(token[0]) else token[0], item))
    if worded:
        codes = [code for code in codes if not code.start() or not re.fullmatch(r"\d{1,5}\.?", code[0])]
    return codes, worded is not None


@dataclass(frozen=True)
class Coding:
    """The systems by which one column's codes are judged, the likeliest first."""

    systems: tuple[CodeSystem, ...]
    main: CodeSystem | None = None
    """The one that the header names, or that fits most codes."""

    @classmethod
    def of(cls, terms: Terminology, header: str, items: Iterable[str]) -> Self:
        codes = {code[0] for item in items for code in codes_in(item)[0]}
        merits = {}
        for system in terms.systems.values():
            named = re.search(system.named, header, re.IGNORECASE) is not None
            fitting = list(filter(system.fits, codes))
            listed = sum(bool(system.findings(code)) for code in fitting)
            if named or listed or not system.like_any_number or any("." in code for code in fitting):
                merits[system] = (named, len(fitting), listed)
        ranked = sorted(merits, key=merits.__getitem__, reverse=True)
        return cls(tuple(ranked), ranked[0] if any(merits[ranked[0]]) else None)

    def name_in(self, header: str) -> str:
        """The words with which a header names the main system, if it does."""
        named = self.main and re.search(self.main.named, header, re.IGNORECASE)
        return f"{named[0]} code" if named else ""

    def findings(self, code: str) -> set[str]:
        """Empty for a code that is not understood."""
        for spelling in (code, code.rstrip("."), code.rstrip(".").upper()):
            for system in self.systems:
                padded = spelling.ljust(system.padded_to, ".") if system is self.main else spelling
                if system.fits(padded):
                    return system.findings(padded) or ({OTHER} if system.hierarchical else set())
        return set()
