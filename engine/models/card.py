"""A model's card: what it is for, what it learned from and how well it does (TRIPOD+AI)."""

import re
from typing import Any, Literal

import msgspec

from engine.models.sketch import PatientSketch
from engine.text.languages import ENGLISH, phrases, say
from engine.text.messages import Message, message

Words = Message | str
"""A phrase of `cards.toml`, or text that stays as it was written."""

NOT_BETTER = Message("local_limit.not_better")
"""Among a card's limits, it makes the window ask before the model is put to use."""


def is_local_limit(limit: Words) -> bool:
    """It belongs to one clinic's patients, so the next training replaces it."""
    return isinstance(limit, Message) and limit.key.startswith("local_limit.")


def key_of(words: Words) -> str:
    """What code finds a title or a heading by: the last part of its phrase's key."""
    return words.key.rpartition(".")[2] if isinstance(words, Message) else words


def term(key: str) -> Message:
    """The name of a measure, a column, an axis or a series."""
    return Message(f"term.{key}")


def terms(*keys: str) -> tuple[Message, ...]:
    return tuple(map(term, keys))


class Measure(msgspec.Struct, frozen=True):
    """One figure, with its 95% interval where it has one. `term(key)` is its name."""

    key: str
    value: float
    low: float | None = None
    high: float | None = None


class CardTable(msgspec.Struct, frozen=True):
    title: Words
    columns: tuple[Words, ...]
    rows: tuple[tuple[Words | float | int | None, ...], ...]
    note: Words = ""


SeriesStyle = Literal["line", "dashed", "steps", "points", "bars", "cells"]
"""Each series of `cells` is a row of a heatmap, whose y, from -1 to 1, colours the category at x."""


class Series(msgspec.Struct, frozen=True):
    label: Words
    x: tuple[float, ...]
    y: tuple[float, ...]
    style: SeriesStyle = "line"
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()


class Figure(msgspec.Struct, frozen=True):
    """A chart as data. Its points summarise groups: none may be one patient."""

    title: Words
    x_label: Words
    y_label: Words
    series: tuple[Series, ...]
    categories: tuple[str, ...] = ()
    """Names for x = 0, 1, 2 and so on, when x is not a quantity."""
    log_x: bool = False
    note: Words = ""


class Findings(msgspec.Struct, frozen=True):
    """What an evaluation or a recipe's step has to show. Findings add up."""

    measures: tuple[Measure, ...] = ()
    tables: tuple[CardTable, ...] = ()
    figures: tuple[Figure, ...] = ()

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            self.measures + other.measures, self.tables + other.tables, self.figures + other.figures
        )

    def measure(self, key: str) -> Measure:
        return {measure.key: measure for measure in self.measures}[key]

    def figures_of(self, key: str) -> tuple[Figure, ...]:
        return tuple(figure for figure in self.figures if key_of(figure.title) == key)


class InputProfile(msgspec.Struct, frozen=True):
    """How one input was distributed among the people studied."""

    mean: float
    deviation: float
    missing: float


class ModelCard(msgspec.Struct, frozen=True, kw_only=True):
    purpose: str
    population: str
    data: str
    outcome: str
    method: str
    missing_data: str
    validation: str
    limits: tuple[Words, ...] = ()
    patients: int = 0
    cases: int = 0
    counts: dict[str, int] = {}
    """What the recipe really used, such as rows, tuning trials and imputations."""
    profile: dict[str, InputProfile] = {}
    findings: Findings = Findings()
    reading: tuple[Words, ...] = ()
    """How a clinic's sheet was read: its source and dates, who was sampled, and what the time means."""
    comparator: Words = ""
    """The model that this one was judged against."""
    fitted_to: tuple[PatientSketch, ...] = ()


def cell_text(cell: Words | float | int | None) -> str:
    """A cell of a card's table, as it is read."""
    if cell is None or isinstance(cell, Words):
        return say(cell or "")
    return f"{cell:,.0f}" if isinstance(cell, int) or abs(cell) >= 1000 else f"{cell:z.4g}"


def measures_table(findings: Findings) -> CardTable:
    def line(measure: Measure) -> tuple[Words, ...]:
        style = "z.4f" if abs(measure.value) < 0.1 else "z.3f"
        ends = [format(each, style) for each in (measure.low, measure.high) if each is not None]
        interval = message("card_note.interval", low=ends[0], high=ends[-1]) if ends else ""
        return term(measure.key), format(measure.value, style), interval

    columns = terms("measure", "value", "95_interval")
    return CardTable(Message("card.measures"), columns, tuple(map(line, findings.measures)))


def upgrade_card(card: dict[str, Any]) -> None:
    """Give keys to a card of format 1, which knew its parts and its kinds of limit only by their English."""

    def key(english: str) -> str:
        return "_".join(re.findall(r"[a-z\d]+", english.lower()))

    def limit(text: str) -> Words:
        if text == "Locally, it did no better than the model that was then in use.":
            return NOT_BETTER
        if (rest := text.removeprefix("From the original study: ")) != text:
            return message("card_note.inherited", limit=rest)
        return message("local_limit.as_written", text=text) if text.startswith("Locally, ") else text

    findings = card["findings"]
    for measure in findings["measures"]:
        measure["key"] = key(measure.pop("name"))
    for part in (*findings["tables"], *findings["figures"]):
        if (known := f"card.{key(part['title'])}") in phrases(ENGLISH):
            part["title"] = Message(known)
    card["limits"] = [limit(text) for text in card["limits"]]
