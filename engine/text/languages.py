"""The languages in `resources/languages`, and how a message reads in one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from engine.text.messages import Amount, Chance, Day, Listing, Message, Passage, Value, in_100, message

ENGLISH = "en"
"""It has every phrase, and stands in for any that another language lacks."""

_FOLDER = files("resources") / "languages"


@dataclass(frozen=True)
class Language:
    """Call it with a message, or any value of one, to get plain text."""

    code: str = ENGLISH

    def __call__(self, value: Value) -> str:
        match value:
            case Message(_, values):
                return self._phrase(value).format_map({gap: _Filling(self, values[gap]) for gap in values})
            case Amount():
                return self._amount(value)
            case Passage(items, gap):
                return gap.join(map(self, items))
            case Chance(low, high) if high is None or in_100(low) == in_100(high):
                return self._count(low)
            case Chance(low, float(high)):
                return self(message("count.range", low=self._count(low), high=self._count(high)))
            case Day(day):
                month = Message(f"month.{day.month}")
                return self(message("date", day=day.day, month=month, year=day.year))
            case Listing(items):
                return self._joined([self(item) for item in items])
            case _:
                return str(value)

    def inline(self, value: Value) -> str:
        """As it reads in the middle of a sentence. BMI and HbA1c keep their capitals."""
        if isinstance(value, Listing):
            return self._joined([self.inline(item) for item in value.items])
        text = self(value)
        is_ordinary_word = text[1:].split(" ")[0].islower()
        # A clinic's own label keeps the capitals that it was given.
        is_ours = isinstance(value, Message) and not _begins_verbatim(value)
        return text[:1].lower() + text[1:] if is_ours and is_ordinary_word else text

    def tight(self, value: Value) -> str:
        """A range with a dash, for a sentence that has a "to" of its own."""
        if isinstance(value, Chance) and len(set(value.counts)) > 1:
            return "–".join(map(str, value.counts))
        return self(value)

    def _phrase(self, words: Message) -> str:
        """A phrase that depends on its `count` is a table of two: `one` and `other`."""
        keys = (words.key, f"{words.key}.{'one' if words.values.get('count') == 1 else 'other'}")
        for code in (self.code, ENGLISH):
            for key in keys:
                if key in phrases(code):
                    return phrases(code)[key]
        raise KeyError(words.key)

    def _joined(self, texts: list[str]) -> str:
        if len(texts) < 2:
            return "".join(texts)
        return self(message("and", most=", ".join(texts[:-1]), last=texts[-1]))

    def _count(self, probability: float) -> str:
        count = in_100(probability)
        return self(Message(f"count.{count}")) if count in (0, 100) else str(count)

    def _amount(self, amount: Amount) -> str:
        raise TypeError(f"{amount.variable} is read in a clinic's units, which only a Wording knows")


say = Language()
"""For the window, the command line and written sheets."""


@dataclass(frozen=True)
class _Filling:
    """A gap's value. A phrase may ask for `{gap:inline}`, `{gap:tight}` or a number's format: `{gap:,}`."""

    language: Language
    value: Value

    def __format__(self, style: str) -> str:
        styles = {"": self.language.__call__, "inline": self.language.inline, "tight": self.language.tight}
        return styles[style](self.value) if style in styles else format(self.value, style)


def _begins_verbatim(words: Message) -> bool:
    label = words.values.get("label")
    return words.key == "verbatim" or (isinstance(label, Message) and label.key == "verbatim")


def languages() -> dict[str, str]:
    """Each language's name in that language, by its code."""
    codes = sorted(folder.name for folder in _FOLDER.iterdir() if folder.is_dir())
    return {code: Language(code)(Message("language")) for code in codes}


@cache
def phrases(code: str) -> dict[str, str]:
    """Every phrase of a language by its dotted key."""
    tables = (msgspec.toml.decode(file.read_bytes()) for file in (_FOLDER / code).iterdir())
    return {key: phrase for table in tables for key, phrase in _flattened(table)}


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, entry in table.items():
        if isinstance(entry, str):
            yield prefix + key, entry
        else:
            yield from _flattened(entry, f"{prefix}{key}.")
