"""A model's card: what it is for, what it learned from and how well it does (TRIPOD+AI)."""

from typing import Literal

import msgspec

LOCALLY = "Locally, "
"""Begins each limit that belongs to one clinic's study, so that the next study can replace them."""
NOT_BETTER = f"{LOCALLY}it did no better than the model that was then in use."
"""Among a card's limits, it makes the window ask before the model is put to use."""


class Measure(msgspec.Struct, frozen=True):
    """One figure, with its 95% interval where it has one."""

    name: str
    value: float
    low: float | None = None
    high: float | None = None


class CardTable(msgspec.Struct, frozen=True):
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str | float | int | None, ...], ...]
    note: str = ""


class Series(msgspec.Struct, frozen=True):
    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    style: Literal["line", "dashed", "steps", "points", "bars"] = "line"
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()


class Figure(msgspec.Struct, frozen=True):
    """A chart as data. Its points summarise groups: none may be one patient."""

    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    categories: tuple[str, ...] = ()
    """Names for x = 0, 1, 2 and so on, when x is not a quantity."""
    log_x: bool = False
    note: str = ""


class Findings(msgspec.Struct, frozen=True):
    """What an evaluation or a recipe's step has to show. Findings add up."""

    measures: tuple[Measure, ...] = ()
    tables: tuple[CardTable, ...] = ()
    figures: tuple[Figure, ...] = ()

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            self.measures + other.measures, self.tables + other.tables, self.figures + other.figures
        )

    def measure(self, name: str) -> Measure:
        return {measure.name: measure for measure in self.measures}[name]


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
    limits: tuple[str, ...] = ()
    patients: int = 0
    cases: int = 0
    counts: dict[str, int] = {}
    """What the recipe really used, such as rows, tuning trials and imputations."""
    profile: dict[str, InputProfile] = {}
    findings: Findings = Findings()


def cell_text(cell: str | float | int | None) -> str:
    """A cell of a card's table, as it is read."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:,.0f}" if isinstance(cell, int) or abs(cell) >= 1000 else f"{cell:z.4g}"


def measures_table(findings: Findings) -> CardTable:
    def line(measure: Measure) -> tuple[str, str, str]:
        decimals = 4 if abs(measure.value) < 0.1 else 3
        ends = (f"{each:z.{decimals}f}" for each in (measure.low, measure.high) if each is not None)
        return measure.name, f"{measure.value:z.{decimals}f}", " to ".join(ends)

    return CardTable("Measures", ("Measure", "Value", "95% interval"), tuple(map(line, findings.measures)))
