"""From a clinic's file to a cohort, with a note on each inference and a question wherever there is doubt."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np

from engine.errors import GlycastError
from engine.sheets.headers import IGNORE
from engine.sheets.mapping import ColumnMapping, load_mapping
from engine.sheets.read.files import files_in
from engine.sheets.read.table import SheetTable, read_table
from engine.sheets.recognise.columns import read_columns
from engine.sheets.recognise.date_order import Calendar
from engine.sheets.recognise.doubts import Doubt, Reading, how_to_settle, quoted
from engine.sheets.recognise.duplicate_columns import joined
from engine.sheets.recognise.lab_export import whose_results
from engine.sheets.recognise.matching import recognised
from engine.sheets.recognise.measurements import Habits
from engine.sheets.stacking import stacked_cohorts, stacked_tables
from engine.text.messages import Message, message, passage
from engine.variables.catalogue import CATALOGUE, Variable, in_group
from engine.variables.cells import Cells, read_column
from engine.variables.cohort import Cohort, Column, Fault
from engine.variables.days import day_number
from engine.variables.derived import with_derived
from engine.variables.words import key

_DECIDING = frozenset(
    (
        *in_group("safety", "glucose", "test_dates"),
        "age",
        "sex",
        "bmi",
        "gestational_diabetes",
        "anemia",
        "hemoglobin",
    )
)
"""What can change a status or a band, whichever inputs the models take."""
_WHO_HAS_DIABETES = frozenset(("known_diabetes", "glucose_lowering_medication"))
_BIRTH_YEAR = Variable(name="birth_year", label="Year of birth", group="person")

DIABETES_UNSAID = message("sheet_note.diabetes_unsaid")


@dataclass(frozen=True)
class Imported:
    cohort: Cohort
    table: SheetTable
    """The file's cells, row for row with the cohort."""
    readings: Mapping[str, Reading]
    """What was made of each recognised column."""
    doubts: tuple[Doubt, ...]
    notes: tuple[Message, ...]
    decimal_mark: str

    @property
    def extras(self) -> Mapping[str, Cells]:
        """The columns that gave no variable."""
        used = {header for header, reading in self.readings.items() if reading.columns}
        return {header: cells for header, cells in self.table.columns.items() if header not in used}

    @property
    def open_doubts(self) -> tuple[Doubt, ...]:
        return tuple(doubt for doubt in self.doubts if not doubt.harmless)

    @property
    def assessable(self) -> bool:
        """Whether any column says more than who the patients are."""
        return any(column.variable.kind not in ("text", "date") for column in self.cohort.columns.values())

    def column(self, header: str, variable: Variable) -> Column:
        """Any column of the file, read as a variable of the caller's own."""
        column = read_column(variable, self.table.columns[header], mark=self.decimal_mark)
        return _trusted(replace(column, header=header), self.table)


def import_files(
    paths: Sequence[Path],
    mapping: Path | None = None,
    *,
    reserved: Collection[str] = (),
    inputs: Collection[str] | None = None,
    own: Sequence[Variable] = (),
    today: date | None = None,
) -> Imported:
    """Import files or folders with nobody to ask: a doubt that could change a result is an error."""
    answers = ColumnMapping() if mapping is None else load_mapping(mapping)
    tables = [read_table(path, answers) for path in files_in(paths)]
    parts = [interpret(table, answers, today or date.today(), reserved, inputs, own) for table in tables]
    return settled(parts[0] if len(parts) == 1 else _stacked(parts))


def import_file(
    path: Path,
    mapping: Path | None = None,
    *,
    reserved: Collection[str] = (),
    inputs: Collection[str] | None = None,
    own: Sequence[Variable] = (),
    today: date | None = None,
) -> Imported:
    return import_files([path], mapping, reserved=reserved, inputs=inputs, own=own, today=today)


def _stacked(parts: Sequence[Imported]) -> Imported:
    cohort = stacked_cohorts([part.cohort for part in parts])
    notes = [note for part in parts for note in part.notes if note != DIABETES_UNSAID]
    return Imported(
        cohort,
        stacked_tables([part.table for part in parts]),
        {header: reading for part in parts for header, reading in part.readings.items()},
        tuple(doubt for part in parts for doubt in part.doubts),
        (*notes, *[DIABETES_UNSAID] * cohort.may_hold_diabetes),
        parts[0].decimal_mark,
    )


def settled(imported: Imported) -> Imported:
    """The same import, if it leaves nothing to ask."""
    if imported.open_doubts:
        raise GlycastError(how_to_settle(imported.table.name, imported.doubts))
    if not imported.assessable:
        raise GlycastError("sheet_error.nothing_to_assess", name=imported.table.name)
    return imported


def interpret(
    table: SheetTable,
    mapping: ColumnMapping,
    today: date,
    reserved: Collection[str] = (),
    inputs: Collection[str] | None = None,
    own: Sequence[Variable] = (),
) -> Imported:
    """Make what can be made of a table. A column in doubt is left out of the cohort.

    `reserved` headers, such as an outcome's, are never read as variables. `inputs` are the variables that
    models use; without it, every one is taken to matter. `own` are the clinic's own predictors, each
    labelled with the header that it was learned from.
    """
    as_read, table = table, recognised(table, mapping, reserved)
    habits, calendar = Habits.of(table), Calendar(table, today)
    found = {each.header: each for each in (*read_columns(table, habits, today), *calendar.readings())}
    found |= _own_readings(table, found, own, habits.mark)
    readings = {header: found[header] for header in table.columns if header in found}
    cohort, doubts = _assembled(table, list(readings.values()))
    unsettled = frozenset(name for doubt in doubts for name in doubt.variables)
    ages = _ages_in_either_order(cohort, table, calendar, today)
    if calendar.in_doubt and ages is not None:
        # The dates are left out, so the ages have to stand as if they had been entered.
        cohort = cohort.with_columns([replace(ages, derived=None)] if not ages.blank.all() else [])
    elif not calendar.in_doubt:
        cohort = _with_birth_years(cohort, table, today)
    for place, doubt in enumerate(doubts):
        matters = (
            ages is None if doubt.headers == calendar.in_doubt else _matters(doubt, cohort, table, inputs)
        )
        doubts[place] = replace(doubt, harmless=not matters)
    unsaid = _WHO_HAS_DIABETES.isdisjoint({*cohort.columns, *unsettled})
    cohort = replace(cohort, unsettled=unsettled, may_hold_diabetes=unsaid and not mapping.diabetes_removed)
    imported = Imported(with_derived(cohort, today), table, readings, tuple(doubts), (), habits.mark)
    absent = mapping.absent_from([*as_read.columns, *table.columns])
    return replace(imported, notes=tuple(_notes(imported, mapping, reserved, absent, own)))


def _own_readings(
    table: SheetTable, found: Mapping[str, Reading], own: Sequence[Variable], mark: str
) -> dict[str, Reading]:
    taken = {
        *table.headed(IGNORE),
        *(header for header, each in found.items() if each.columns or each.doubts),
    }
    spare = {key(header): header for header in reversed(list(table.columns)) if header not in taken}
    return {
        header: Reading(header, (read_column(variable, table.columns[header], mark=mark),))
        for variable in own
        if (header := spare.get(key(variable.label)) or spare.get(key(variable.header)))
    }


def _trusted(column: Column, table: SheetTable) -> Column:
    if column.variable.kind == "text":
        return column
    return column.faulted(table.shifted & ~column.blank, Fault.SHIFTED)


def _assembled(table: SheetTable, readings: Sequence[Reading]) -> tuple[Cohort, list[Doubt]]:
    sources = defaultdict(list)
    for reading in readings:
        for column in reading.columns:
            sources[column.variable.name].append(replace(column, header=reading.header))
    lists = table.headed("diagnoses", "medicines")
    results = [
        joined(sources[name], any(each.header in lists for each in sources[name]))
        for name in dict.fromkeys([*CATALOGUE, *sources])
        if name in sources
    ]
    cohort = Cohort(len(table), source=table.name, source_rows=table.rows, path=table.path)
    columns = (_trusted(result, table) for result in results if isinstance(result, Column))
    doubts = whose_results(table) + [doubt for reading in readings for doubt in reading.doubts]
    return cohort.with_columns(columns), doubts + [result for result in results if isinstance(result, Doubt)]


def _ages_in_either_order(
    cohort: Cohort, table: SheetTable, calendar: Calendar, today: date
) -> Column | None:
    """The ages, if neither they nor any status depend on whether the dates in doubt are day first."""
    if not calendar.in_doubt:
        return None
    doubted = {table.meanings[header].name for header in calendar.in_doubt}
    if doubted != {"birth_date"} and not {*doubted, *cohort.columns}.isdisjoint(in_group("test_dates")):
        return None  # A result's age decides whether it counts.
    ages = []
    for day_first in (True, False):
        supposed = cohort.with_columns(calendar.supposing(day_first).values())
        supposed = with_derived(_with_birth_years(supposed, table, today), today)
        if any(supposed.columns[name].faults.any() for name in doubted):
            return None
        ages.append(supposed.column(CATALOGUE["age"]))
    return ages[0] if np.array_equal(ages[0].values, ages[1].values, equal_nan=True) else None


def _with_birth_years(cohort: Cohort, table: SheetTable, today: date) -> Cohort:
    """Where only the year of birth is known, the age of someone born in the middle of it."""
    for header in table.headed("birth_year")[:1]:
        born = read_column(_BIRTH_YEAR, table.columns[header]).values
        seen = 1970 + np.nan_to_num(cohort.values("visit_date"), nan=day_number(today)) / 365.2425
        age = cohort.column(CATALOGUE["age"])
        from_year = Column.of(age.variable, np.floor(seen - born - 0.5))
        cohort = cohort.with_columns([age.overlaid(age.blank & ~cohort.known("birth_date"), from_year)])
    return cohort


def _matters(doubt: Doubt, cohort: Cohort, table: SheetTable, inputs: Collection[str] | None) -> bool:
    name = doubt.variables[0]
    if name in ("height", "weight"):
        lacks_bmi = cohort.column(CATALOGUE["bmi"]).blank
        needed = any((lacks_bmi & table.columns[header].filled).any() for header in doubt.headers)
        return needed or name in (inputs or ())
    if CATALOGUE[name].kind in ("date", "text"):
        return True
    if name == "contact_status":
        return False
    return inputs is None or name in inputs or name in _DECIDING


def _notes(
    imported: Imported,
    mapping: ColumnMapping,
    reserved: Collection[str],
    absent: Sequence[str],
    own: Sequence[Variable],
) -> Iterator[Message]:
    table, readings = imported.table, imported.readings.values()
    if table.other_sheets and not mapping.sheet:
        yield message("sheet_note.other_sheets", sheet=table.sheet, others=quoted(table.other_sheets))
    yield from table.notes
    if absent:
        yield message("sheet_note.absent", headers=quoted(absent))
    if lacking := [variable.label for variable in own if variable.name not in imported.cohort.columns]:
        yield message("sheet_note.lacking", headers=quoted(lacking))
    if inferred := [each for each in readings if each.inferred]:
        units = (message("sheet_note.inferred_unit", header=each.header, unit=each.unit) for each in inferred)
        yield message("sheet_note.inferred", units=passage(units, ", "))
    yield from (reading.note for reading in readings if reading.note)
    for header in table.headed("birth_year")[:1]:
        yield message("sheet_note.birth_year", header=header)
    for doubt in imported.doubts:
        if doubt.harmless:
            yield message("sheet_note.harmless", question=doubt.question)
    explained = {
        *reserved,
        *table.headed(IGNORE, "birth_year"),
        *(each.header for each in readings if each.note),
    }
    explained |= {header for doubt in imported.doubts for header in doubt.headers}
    if unknown := [header for header in imported.extras if header not in explained]:
        yield message("sheet_note.unrecognised", headers=quoted(unknown))
    if imported.cohort.may_hold_diabetes:
        yield DIABETES_UNSAID
