"""Results in words. A result keeps message keys and values, so it reads in any language and units."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from engine.variables.catalogue import CATALOGUE, Variable

Language = Literal["en", "es"]


class Amount(msgspec.Struct, frozen=True, array_like=True, tag="amount"):
    """A number as the catalogue holds it, to be read in the clinic's unit."""

    variable: str
    held: float
    is_change: bool = False


class Chance(msgspec.Struct, frozen=True, array_like=True, tag="chance"):
    """A probability, or a range of them, to be read as a count in 100."""

    low: float
    high: float | None = None

    @property
    def counts(self) -> tuple[int, int]:
        """Its ends in 100. They are the same for one figure, and for a range too narrow to show."""
        return in_100(self.low), in_100(self.low if self.high is None else self.high)


class Day(msgspec.Struct, frozen=True, array_like=True, tag="day"):
    day: date


class Listing(msgspec.Struct, frozen=True, array_like=True, tag="listing"):
    """Read as "a, b and c"."""

    items: "tuple[Message, ...]"


class Message(msgspec.Struct, frozen=True, array_like=True, tag="message"):
    """A key of `resources/wording`, with the values for its gaps."""

    key: str
    values: "dict[str, str | int | Amount | Chance | Day | Listing | Message]" = {}


Value = str | int | Amount | Chance | Day | Listing | Message


def message(key: str, /, **values: Value) -> Message:
    return Message(key, values)


def verbatim(text: str) -> Message:
    """Text that is the same in every language, such as a cell or the name of a clinic's own input."""
    return message("verbatim", text=text)


def label_of(variable: Variable | str) -> Message:
    name = variable if isinstance(variable, str) else variable.name
    if isinstance(variable, str) or name in CATALOGUE:
        return Message(f"variable.{name}")
    return verbatim(variable.label)


def value_of(variable: Variable, held: float) -> Message:
    """A known number or answer."""
    if variable.kind == "number" and variable.name in CATALOGUE:
        return message("verbatim", text=Amount(variable.name, held))
    shown = variable.show(held)
    return Message(f"answer.{shown}") if f"answer.{shown}" in phrases("en") else verbatim(shown)


def in_100(probability: float) -> int:
    return int(probability * 100 + 0.5)


@dataclass(frozen=True)
class Wording:
    """Call it with a message, or any value of one, to get plain text."""

    language: Language = "en"
    units: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, value: Value) -> str:
        match value:
            case Message(key, values):
                return self._phrase(key).format_map({gap: _Filling(self, values[gap]) for gap in values})
            case Amount():
                return self._amount(value)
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

    def _phrase(self, key: str) -> str:
        known = phrases(self.language)
        return known[key] if key in known else phrases("en")[key]

    def _joined(self, texts: list[str]) -> str:
        if len(texts) < 2:
            return "".join(texts)
        return self(message("and", most=", ".join(texts[:-1]), last=texts[-1]))

    def _count(self, probability: float) -> str:
        count = in_100(probability)
        return self(Message(f"count.{count}")) if count in (0, 100) else str(count)

    def _amount(self, amount: Amount) -> str:
        variable, symbol = CATALOGUE[amount.variable], self.units.get(amount.variable)
        if not amount.is_change:
            return variable.show(amount.held, symbol)
        unit = variable.unit(symbol)
        size = abs(amount.held) / unit.scale
        return f"{round(size, 0 if size >= 2 else unit.decimals):g} {unit.symbol}".strip()


@dataclass(frozen=True)
class _Filling:
    """A gap's value. A phrase may ask for it as `{gap:inline}` or `{gap:tight}`."""

    wording: Wording
    value: Value

    def __format__(self, style: str) -> str:
        styles = {"": self.wording.__call__, "inline": self.wording.inline, "tight": self.wording.tight}
        return styles[style](self.value)


def _begins_verbatim(words: Message) -> bool:
    label = words.values.get("label")
    return words.key == "verbatim" or (isinstance(label, Message) and label.key == "verbatim")


@cache
def phrases(language: Language) -> dict[str, str]:
    """Every phrase of a language by its dotted key. English labels are the catalogue's."""
    found = {f"variable.{name}": each.label for name, each in CATALOGUE.items()} if language == "en" else {}
    for file in (files("resources") / "wording").iterdir():
        if file.name.endswith(f"{language}.toml"):
            for key, entry in msgspec.toml.decode(file.read_bytes()).items():
                found |= (
                    {key: entry}
                    if isinstance(entry, str)
                    else {f"{key}.{each}": entry[each] for each in entry}
                )
    return found
