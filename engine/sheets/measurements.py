"""Columns of numbers: which unit they are in, and whether they are what their header says."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats
from engine.sheets.doubts import Doubt, Reading
from engine.sheets.headers import AGE_BANDS, CONFIRMED, Meaning
from engine.sheets.table import Table
from engine.variables.catalogue import CATALOGUE, Unit, Variable
from engine.variables.cells import NO_UNIT, Cells, Numbers
from engine.variables.cohort import Cohort, Column, Fault
from engine.variables.derived import BMI_TOLERANCE, body_mass_index
from engine.variables.units import unit_named

BULK = 0.5
"""The share of a column that speaks for all of it."""
ENOUGH = 5
"""Fewer values than this may all be odd by chance, so they neither overrule a header nor prove a rare unit."""
ZEROS_MEAN_BLANK = 3
"""With this many impossible zeros in one column, the sheet writes zero for "not measured"."""

_BAND_AGES = (21, 27, 32, 37, 42, 47, 52, 57, 62, 67, 72, 77, 82)
"""The middle of each BRFSS age band: 18 to 24, then five years each, then 80 and over."""


@dataclass(frozen=True)
class Habits:
    """How a whole sheet writes its numbers."""

    mark: str
    zero_is_blank: bool

    @classmethod
    def of(cls, table: Table) -> "Habits":
        measured = [
            (variable, table.columns[header])
            for header, meaning in table.meanings.items()
            if (variable := meaning.variable) and variable.kind == "number"
        ]
        zeros = (_zeros(cells) for variable, cells in measured if _never_zero(variable))
        mark = decimal_mark((cells for _, cells in measured), table.separator)
        return cls(mark, any(count >= ZEROS_MEAN_BLANK for count in zeros))


def decimal_mark(columns: Iterable[Cells], separator: str) -> str:
    """The mark that most of the sheet's unmistakable decimals use."""
    texts = "\n".join(text for cells in columns for text in cells.distinct[:200].tolist())
    points, commas = (
        len(re.findall(rf"\b0{mark}\d|\d{mark}(?!\d{{3}}\b)\d", texts)) for mark in (r"\.", ",")
    )
    return "," if commas > points or (commas == points and separator == ";") else "."


def _zeros(cells: Cells) -> int:
    starting = np.flatnonzero(np.strings.startswith(cells.distinct, "0"))
    return int(cells.counts[starting[np.strings.strip(cells.distinct[starting], "0.,") == ""]].sum())


def _never_zero(variable: Variable) -> bool:
    return variable.possible is not None and variable.possible[0] > 0


def read_measurement(header: str, meaning: Meaning, cells: Cells, habits: Habits, so_far: Cohort) -> Reading:
    """Read a column of numbers. `so_far` holds the columns already read, which may settle its unit."""
    variable = meaning.variable
    assert variable is not None
    units = _units_for(meaning, variable)
    stated = _stated_unit(meaning, variable)
    numbers = Numbers.read(variable, cells, stated, habits.mark)
    if meaning.name == "bun":
        as_nitrogen = variable.units.index(variable.unit("mg/dL BUN"))
        as_urea = variable.units.index(variable.unit("mg/dL"))
        numbers = replace(
            numbers, units=np.where(numbers.units == as_urea, np.int8(as_nitrogen), numbers.units)
        )
    if variable.name == "age":
        return _read_age(header, meaning, numbers, so_far)
    notes = []
    if habits.zero_is_blank and _never_zero(variable) and (zeros := numbers.numbers == 0).any():
        numbers = replace(numbers, numbers=np.where(zeros, np.nan, numbers.numbers))
        notes.append(f'"{header}": a zero is read as not measured.')
    if (fractions := _fractions(numbers, stated)).any():
        numbers = replace(
            numbers, numbers=np.where(fractions, np.round(numbers.numbers * 100, 10), numbers.numbers)
        )
        notes.append(f'"{header}": a fraction such as 0.05 is read as 5%.')

    evidence = _Evidence(numbers, so_far)
    if reason := _why_not_this_variable(meaning, evidence, stated):
        return Reading(header, note=f'"{header}" is left out: {reason}.')
    if meaning.unit and stated is None:
        question = f'"{header}" names a unit that is not used for {variable.label}. Which unit is it in?'
        return _asking(header, meaning, question, units)
    if stated:
        rivals = [] if meaning.confirmed else evidence.contradicting(stated, units)
        if rivals:
            question = f'"{header}" says {stated.symbol}, but its values look like {rivals[0].symbol}. Which is right?'
            return _asking(header, meaning, question, [*rivals, stated])
        unit = stated
    else:
        allowed = evidence.allowed(units)
        if len(allowed) > 1:
            question = f'Is "{header}" in {" or ".join(each.symbol for each in allowed)}?'
            return _asking(header, meaning, question, allowed)
        unit = allowed[0]
    column = numbers.in_unit(unit)
    inferred = stated is None and len(units) > 1 and bool(numbers.bare.any())
    if inferred and (strays := evidence.strays(unit, units)).any():
        column = column.faulted(strays[cells.codes], Fault.IMPOSSIBLE)
    shown = unit if numbers.bare.any() or stated else variable.units[max(numbers.units.max(), 0)]
    return Reading(header, (column,), shown.symbol, inferred, " ".join(notes))


def _units_for(meaning: Meaning, variable: Variable) -> list[Unit]:
    """BUN and urea are one variable, but a milligram of one is not a milligram of the other."""
    excluded = {"bun": "mg/dL", "urea": "mg/dL BUN"}.get(meaning.name)
    return [unit for unit in variable.units if unit.symbol != excluded]


def _stated_unit(meaning: Meaning, variable: Variable) -> Unit | None:
    if not meaning.unit:
        return None
    return unit_named(
        variable, "mg/dL BUN" if (meaning.name, meaning.unit) == ("bun", "mg/dL") else meaning.unit
    )


def _asking(header: str, meaning: Meaning, question: str, units: Sequence[Unit]) -> Reading:
    assert meaning.variable is not None
    stated = _stated_unit(meaning, meaning.variable)
    choices = []
    for unit in units:
        says = ", ".join(filter(None, (unit.symbol, CONFIRMED if unit == stated or not unit.symbol else "")))
        choices.append((unit.symbol or "The usual unit", f"{meaning.name} ({says})"))
    return Reading(header, doubts=(Doubt.about(header, meaning.variable.name, question, choices),))


def _fractions(numbers: Numbers, stated: Unit | None) -> Flags:
    """The percentages that a spreadsheet has turned into fractions, as it does with a typed "5.9%"."""
    variable = numbers.variable
    low, high = variable.usual or (0, 0)
    if variable.unit().symbol != "%" or stated not in (None, variable.unit()) or low < 4:
        return np.zeros_like(numbers.bare)
    fractions = numbers.bare & (numbers.numbers >= low / 200) & (numbers.numbers <= min(high / 70, 1))
    counts = numbers.cells.counts
    return fractions & (counts[fractions].sum() > BULK * counts[numbers.bare].sum())


def _why_not_this_variable(meaning: Meaning, evidence: "_Evidence", stated: Unit | None) -> str:
    numbers, variable = evidence.numbers, evidence.numbers.variable
    if meaning.confirmed:
        return ""
    if meaning.unit and stated is None:
        unit_is_a_slip = variable.group in ("glucose", "body", "lipids")
        return "" if unit_is_a_slip else f"{variable.label} is not read in {meaning.unit}"
    known = ~np.isnan(numbers.numbers)
    wordy = numbers.cells.counts[numbers.faults != Fault.NONE].sum()
    if not known.any():
        return "it holds words, not numbers" if wordy >= ENOUGH and variable.group != "glucose" else ""
    grades = set(numbers.numbers[known][:10].tolist())
    coded = len(grades) > 1 and grades <= {0, 1, 2, 3} and evidence.count >= 2 * ENOUGH
    if coded and not stated and variable.usual and variable.group != "differential":
        return "it holds codes, not measurements"
    if (
        variable.group == "differential"
        and not stated
        and evidence.count
        and evidence.usual(variable.unit()) < BULK
    ):
        return "it looks like a count of cells, not a percentage"
    if variable.name == "rdw" and not stated and evidence.count and evidence.usual(variable.unit()) < BULK:
        return "it looks like a width in fL, not a percentage"
    return ""


class _Evidence:
    """How well the numbers that name no unit suit each unit."""

    def __init__(self, numbers: Numbers, so_far: Cohort) -> None:
        self.numbers = numbers
        self._so_far = so_far
        self._counts = np.where(numbers.bare, numbers.cells.counts, 0)
        self.count = int(self._counts.sum())
        # A slip that suits no unit says nothing about which is meant.
        anywhere = np.any([self._possible(unit) for unit in numbers.variable.units], axis=0)
        self._total = max(int(self._counts[anywhere].sum()), 1)

    def _possible(self, unit: Unit) -> Flags:
        return _within(self.numbers.numbers, self.numbers.variable.possible_in(unit))

    def _usual(self, unit: Unit) -> Flags:
        return _within(unit.to_held(self.numbers.numbers), self.numbers.variable.usual)

    def possible(self, unit: Unit) -> float:
        return float(self._counts[self._possible(unit)].sum() / self._total)

    def usual(self, unit: Unit) -> float:
        """The share of values that would be usual in this unit. A weight is judged by the BMI that it gives."""
        numbers, height = self.numbers, self._so_far.values("height")
        if numbers.variable.name == "weight":
            kg = unit.to_held(np.where(numbers.bare, numbers.numbers, np.nan))[numbers.cells.codes]
            bmi = body_mass_index(kg, height)
            gap = np.abs(bmi / self._so_far.values("bmi") - 1)
            if (checked := ~np.isnan(gap)).any():
                return float(np.mean(gap[checked] <= BMI_TOLERANCE))
            if (checked := ~np.isnan(bmi)).any():
                return float(np.mean(_within(bmi[checked], CATALOGUE["bmi"].usual)))
        return float(self._counts[self._usual(unit)].sum() / self._total)

    def allowed(self, units: Sequence[Unit]) -> list[Unit]:
        """The units that the bulk of the column allows: always one at least."""
        if len(units) == 1 or not self.count:
            return list(units[:1])
        usual = [unit for unit in units if self.usual(unit) >= BULK]
        if common := [unit for unit in usual if not self._is_rare(unit)]:
            return common
        if usual and self.count >= ENOUGH:
            return usual
        possible = [
            unit
            for unit in units
            if self.possible(unit) >= BULK and (unit in usual or not self._is_rare(unit))
        ]
        return possible or [unit for unit in units if self.possible(unit) > 0] or list(units[:1])

    def _is_rare(self, unit: Unit) -> bool:
        """A unit is not rare in a sheet whose other results of the same kind are in it."""
        kin = {"lipids": ("fasting_glucose", "total_cholesterol"), "liver": ("alt",)}.get(
            self.numbers.variable.group, ()
        )
        columns = (self._so_far.columns[name] for name in kin if name in self._so_far.columns)
        return unit.rare and not any(_main_unit(column).symbol == unit.symbol for column in columns)

    def contradicting(self, stated: Unit, units: Sequence[Unit]) -> list[Unit]:
        """The units that suit the column far better than the one that its header names."""
        impossible = self.possible(stated) < BULK
        if self.count < ENOUGH:
            return []
        suits = self.usual(stated)
        return [
            unit
            for unit in units
            if (impossible or not unit.rare) and suits < BULK and self.usual(unit) > max(2 * suits, BULK)
        ]

    def strays(self, unit: Unit, units: Sequence[Unit]) -> Flags:
        """The texts that are possible in an inferred unit, but look like another."""
        others = [self._usual(other) for other in units if other != unit and not other.rare]
        low, high = self.numbers.variable.usual or (0, np.inf)
        far_out = ~_within(unit.to_held(self.numbers.numbers), (low / 1.5, high * 1.5))
        strays: Flags = (self.numbers.units == NO_UNIT) & far_out & np.any(others, axis=0)
        return strays


def _within(values: Floats, limits: tuple[float, float] | None) -> Flags:
    low, high = limits or (-np.inf, np.inf)
    return (values >= low) & (values <= high)


def _main_unit(column: Column) -> Unit:
    return column.variable.units[int(np.bincount(column.units).argmax())]


def _read_age(header: str, meaning: Meaning, numbers: Numbers, so_far: Cohort) -> Reading:
    if meaning.unit:
        return Reading(header, note=f'"{header}" is left out: age is read in years.')
    banded = np.isin(numbers.numbers, np.arange(1, len(_BAND_AGES) + 1))
    if meaning.age_bands:
        ages = np.where(
            banded, np.take(_BAND_AGES, np.where(banded, numbers.numbers, 1).astype(int) - 1), np.nan
        )
        unknown = ~banded & ~np.isnan(numbers.numbers)
        numbers = replace(
            numbers, numbers=ages, faults=np.where(unknown, np.int8(Fault.UNREADABLE), numbers.faults)
        )
    elif (
        not meaning.confirmed
        and banded.any()
        and (banded | np.isnan(numbers.numbers)).all()
        and _adults(so_far)
    ):
        question = f'"{header}" runs only from 1 to 13, in what look like adults. Is it years, or age bands?'
        choices = [
            ("Years", f"age ({CONFIRMED})"),
            ("Bands: 1 is 18 to 24, 13 is 80 and over", f"age ({AGE_BANDS})"),
        ]
        return Reading(header, doubts=(Doubt.about(header, "age", question, choices),))
    return Reading(header, (numbers.in_unit(numbers.variable.unit()),))


def _adults(cohort: Cohort) -> bool:
    bmi = cohort.values("bmi")[cohort.known("bmi")]
    return "general_health" in cohort.columns or (len(bmi) >= ENOUGH and float(np.median(bmi)) >= 23)
