"""Columns of numbers: which unit they are in, and whether they are what their header says."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags
from engine.sheets.headers import CONFIRMED, Meaning
from engine.sheets.read.sheet_table import SheetTable
from engine.sheets.recognise.doubts import Doubt, Reading
from engine.sheets.recognise.other_units import in_catalogue_unit
from engine.sheets.recognise.unit_evidence import BULK, ENOUGH, UnitEvidence
from engine.text.messages import Message, message, passage, verbatim
from engine.variables.catalogue import Unit, Variable, in_group
from engine.variables.cells import Cells, Numbers
from engine.variables.cohort import Cohort, Column, Fault
from engine.variables.units import unit_named
from engine.variables.wording import label_of
from engine.variables.words import key

ZEROS_MEAN_BLANK = 3
"""With this many impossible zeros in one column, the sheet writes zero for "not measured"."""

_NINES = (999, 999.9, 9999, 99999, -9, -99, -999, -9999)


@dataclass(frozen=True)
class Habits:
    """How a whole sheet writes its numbers."""

    mark: str
    zero_is_blank: bool

    @classmethod
    def of(cls, table: SheetTable) -> "Habits":
        measured = [
            (variable, table.columns[header])
            for header, meaning in table.meanings.items()
            if (variable := meaning.variable) and variable.kind == "number"
        ]
        zeros = (_zeros(cells) for variable, cells in measured if _never_zero(variable))
        # A workbook's own numbers arrive with a point, whatever its text cells use.
        mark = decimal_mark((cells for _, cells in measured), table.separator) if table.separator else "."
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


def read_measurement(
    header: str, meaning: Meaning, variable: Variable, cells: Cells, habits: Habits, so_far: Cohort
) -> Reading:
    """Read a column of numbers. `so_far` holds the columns already read, which may settle its unit."""
    if variable.name in ("bmi", "age") and np.strings.startswith(cells.distinct, "=").any():
        # Formulas with no stored value, for what Glycast works out itself.
        cells = cells.rewritten(lambda text: "" if text.startswith("=") else text)
    converted = in_catalogue_unit(header, meaning, cells, so_far)
    if isinstance(converted, Doubt):
        return Reading(header, doubts=(converted,))
    meaning, cells, conversion = converted
    units, stated = units_for(meaning, variable), _stated_unit(meaning, variable)
    numbers = Numbers.read(variable, cells, stated, "." if conversion else habits.mark)
    if variable.name == "age" and meaning.unit:
        return Reading(header, note=message("column_left_out.age_unit", header=header))
    if variable.name == "age":
        return Reading(header, (numbers.in_unit(variable.unit()),), note=conversion)
    numbers, note = _as_meant(header, meaning, numbers, habits, stated)
    evidence = UnitEvidence(numbers, units, so_far)
    if reason := _why_not_this_variable(meaning, numbers, evidence, stated, so_far):
        note = message(
            f"column_left_out.{reason}", header=header, variable=label_of(variable), unit=meaning.unit
        )
        return Reading(header, note=note)
    if meaning.unit and stated is None:
        question = message("doubt.unknown_unit", header=header, variable=label_of(variable))
        return _asking(header, meaning, variable, question, units)
    if stated and not meaning.confirmed and (rivals := evidence.contradicting(stated)):
        question = message("doubt.other_unit", header=header, stated=stated.symbol, rival=rivals[0].symbol)
        return _asking(header, meaning, variable, question, [*rivals, stated])
    unit, *others = [stated] if stated else evidence.allowed(key(header) == key(variable.name))
    if others:
        either = verbatim(unit.symbol)
        for other in others:
            either = message("sheet.either", first=either, second=other.symbol)
        question = message("doubt.unit", header=header, units=either)
        return _asking(header, meaning, variable, question, [unit, *others])
    column = _unconverted(numbers.in_unit(unit))
    inferred = stated is None and len(units) > 1 and evidence.possible(unit) > 0
    if inferred:
        column = column.faulted(evidence.strays(unit), Fault.OTHER_UNIT)
    shown = unit if evidence.count or stated else variable.units[max(numbers.units.max(), 0)]
    return Reading(header, (column,), shown.symbol, inferred, note or conversion)


def _as_meant(
    header: str, meaning: Meaning, numbers: Numbers, habits: Habits, stated: Unit | None
) -> tuple[Numbers, Message | None]:
    """The numbers with the sheet's shorthand undone, and a note that says so."""
    variable, typed, units, notes = numbers.variable, numbers.numbers, numbers.units, []
    if meaning.name == "bun":
        urea, nitrogen = (variable.units.index(variable.unit(each)) for each in ("mg/dL", "mg/dL BUN"))
        units = np.where(units == urea, np.int8(nitrogen), units)
    if habits.zero_is_blank and _never_zero(variable) and (typed == 0).any():
        typed = np.where(typed == 0, np.nan, typed)
        notes.append(message("sheet_note.zero", header=header))
    if (nines := _nines(numbers)).any():
        typed = np.where(nines, np.nan, typed)
        notes.append(message("sheet_note.nines", header=header, code=numbers.cells.distinct[nines][0]))
    if (fractions := _fractions(numbers, stated)).any():
        typed = np.where(fractions, np.round(typed * 100, 10), typed)
        notes.append(message("sheet_note.fractions", header=header))
    return replace(numbers, numbers=typed, units=units), passage(notes) if notes else None


def _unconverted(column: Column) -> Column:
    """Undo a conversion, so that 126 mg/dL written as 6.99378 mmol/L stays in the diabetes range."""
    if column.variable.group != "glucose":
        return column
    converted = np.abs(column.typed - column.typed.round(3)) > 1e-9
    for position, unit in enumerate(column.variable.units):
        typed = unit.from_held(column.values)
        original = typed.round(unit.decimals)
        rows = converted & (np.abs(typed - original) < 2e-6 * original)
        if rows.any() and not unit.rare:
            column = column.overlaid(rows, Column.of(column.variable, original, position))
    return column


def units_for(meaning: Meaning, variable: Variable) -> list[Unit]:
    """BUN and urea are one variable, but a milligram of one is not a milligram of the other."""
    excluded = {"bun": "mg/dL", "urea": "mg/dL BUN"}.get(meaning.name)
    return [unit for unit in variable.units if unit.symbol != excluded]


def _stated_unit(meaning: Meaning, variable: Variable) -> Unit | None:
    if not meaning.unit:
        return None
    return unit_named(
        variable, "mg/dL BUN" if (meaning.name, meaning.unit) == ("bun", "mg/dL") else meaning.unit
    )


def _asking(
    header: str, meaning: Meaning, variable: Variable, question: Message, units: Sequence[Unit]
) -> Reading:
    stated = _stated_unit(meaning, variable)
    choices = {}
    for unit in units:
        says = ", ".join(filter(None, (unit.symbol, CONFIRMED if unit == stated or not unit.symbol else "")))
        label = verbatim(unit.symbol) if unit.symbol else message("resolution.usual_unit")
        choices[f"{meaning.name} ({says})"] = label
    return Reading(header, doubts=(Doubt.about(header, variable.name, question, choices),))


def _nines(numbers: Numbers) -> Flags:
    """A study's code for no result, known by recurring. A glucose of 999 may be a meter's limit."""
    nines = numbers.bare & np.isin(numbers.numbers, _NINES)
    if numbers.variable.group == "glucose":
        nines &= numbers.numbers < 0
    return nines & bool(numbers.cells.counts[nines].sum() >= max(ZEROS_MEAN_BLANK, len(numbers.cells) / 200))


def _fractions(numbers: Numbers, stated: Unit | None) -> Flags:
    """The percentages that a spreadsheet has turned into fractions, as it does with a typed "5.9%"."""
    variable = numbers.variable
    low, high = variable.usual or (0, 0)
    if variable.unit().symbol != "%" or stated not in (None, variable.unit()) or low < 4:
        return np.zeros_like(numbers.bare)
    fractions = numbers.bare & (numbers.numbers >= low / 200) & (numbers.numbers <= min(high / 70, 1))
    if stated is None and unit_named(variable, "L/L"):
        return np.zeros_like(fractions)  # For a haematocrit, the fraction is a unit in its own right.
    counts = numbers.cells.counts
    return fractions & bool(counts[fractions].sum() > BULK * counts[numbers.bare].sum())


def _why_not_this_variable(
    meaning: Meaning, numbers: Numbers, evidence: UnitEvidence, stated: Unit | None, so_far: Cohort
) -> str:
    """A key under `column_left_out`, or nothing."""
    variable = numbers.variable
    if meaning.confirmed:
        return ""
    if meaning.unit and stated is None:
        unit_is_a_slip = variable.group in ("glucose", "body", "lipids")
        return "" if unit_is_a_slip else "unit"
    known = ~np.isnan(numbers.numbers)
    wordy = numbers.cells.counts[numbers.faults != Fault.NONE].sum()
    if not known.any():
        return "words" if wordy >= ENOUGH and variable.group != "glucose" else ""
    grades = set(numbers.cells.sample())
    coded = len(grades) > 1 and grades <= set("0123") and len(numbers.cells) >= 2 * ENOUGH
    if coded and not stated and variable.usual and variable.group != "differential":
        return "codes"
    if stated or not evidence.count or evidence.usual(variable.unit()) >= BULK:
        return ""
    if variable.group == "differential":
        # A few low values prove nothing beside other percentages.
        by_chance = evidence.count < ENOUGH and not so_far.columns.keys().isdisjoint(in_group("differential"))
        return "" if by_chance else "cell_count"
    if meaning.loose and evidence.count and not any(map(evidence.possible, variable.units)):
        return "impossible"
    if evidence.impossible and variable.is_lab and variable.group != "glucose":
        return "impossible"
    return "width" if variable.name == "rdw" else ""
