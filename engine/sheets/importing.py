"""From a clinic's file to a cohort, with a note on each inference and a question wherever there is doubt."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np

from engine.errors import GlycastError
from engine.sheets.columns import read_columns
from engine.sheets.date_order import Calendar
from engine.sheets.doubts import Doubt, Reading, how_to_settle, quoted
from engine.sheets.headers import IGNORE
from engine.sheets.mapping import ColumnMapping, load_mapping
from engine.sheets.measurements import Habits
from engine.sheets.recognition import recognised
from engine.sheets.table import Table, read_table
from engine.sheets.twins import joined
from engine.variables.catalogue import CATALOGUE, Variable, in_group
from engine.variables.cells import Cells, read_column
from engine.variables.cohort import Cohort, Column, Fault, day_number
from engine.variables.derived import with_derived

_ALWAYS_MATTER = frozenset(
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
"""What the rules that come before any model look at."""
_NEVER_MATTER = ("contact_status",)


@dataclass(frozen=True)
class Imported:
    cohort: Cohort
    table: Table
    """The file's cells, row for row with the cohort."""
    readings: Mapping[str, Reading]
    """What was made of each recognised column."""
    doubts: tuple[Doubt, ...]
    notes: tuple[str, ...]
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
    def says_who_has_diabetes(self) -> bool:
        named = {*self.cohort.columns, *(name for doubt in self.doubts for name in doubt.variables)}
        return not named.isdisjoint(("known_diabetes", "glucose_lowering_medication"))

    def column(self, header: str, variable: Variable) -> Column:
        """Any column of the file, read as a variable of the caller's own."""
        column = read_column(variable, self.table.columns[header], mark=self.decimal_mark)
        return _trusted(replace(column, header=header), self.table)


def import_file(
    path: Path,
    mapping: Path | None = None,
    *,
    reserved: Collection[str] = (),
    inputs: Collection[str] | None = None,
    today: date | None = None,
) -> Imported:
    """Import a file with nobody to ask: a doubt that could change a result is an error."""
    answers = ColumnMapping() if mapping is None else load_mapping(mapping)
    imported = interpret(read_table(path, answers), answers, today or date.today(), reserved, inputs)
    if imported.open_doubts:
        raise GlycastError(how_to_settle(path.name, imported.doubts))
    if all(column.variable.kind in ("text", "date") for column in imported.cohort.columns.values()):
        raise GlycastError(
            f"No column of {path.name} holds anything that Glycast can assess. The first row should name the "
            "columns, such as age, sex and bmi. Add or rename the headers, or explain them with --mapping."
        )
    return imported


def interpret(
    table: Table,
    mapping: ColumnMapping,
    today: date,
    reserved: Collection[str] = (),
    inputs: Collection[str] | None = None,
) -> Imported:
    """Make what can be made of a table. A column in doubt is left out of the cohort.

    `reserved` headers, such as an outcome's, are never read as variables. `inputs` are the variables that
    models use; without it, every one is taken to matter.
    """
    absent = mapping.absent_from(table.columns)
    table = recognised(table, mapping, reserved)
    habits, calendar = Habits.of(table), Calendar(table, today)
    found = {
        reading.header: reading for reading in (*read_columns(table, habits, today), *calendar.readings())
    }
    readings = {header: found[header] for header in table.columns if header in found}
    cohort, doubts = _assembled(table, list(readings.values()))
    cohort, dates_matter = _with_ages(cohort, table, calendar, today)
    doubts = [
        replace(
            doubt,
            harmless=not (
                dates_matter if doubt.headers == calendar.in_doubt else _matters(doubt, cohort, table, inputs)
            ),
        )
        for doubt in (*(doubt for reading in readings.values() for doubt in reading.doubts), *doubts)
    ]
    unsettled = frozenset(name for doubt in doubts for name in doubt.variables) - set(cohort.columns)
    cohort = replace(with_derived(cohort, today), unsettled=unsettled)
    imported = Imported(cohort, table, readings, tuple(doubts), (), habits.mark)
    absent = [header for header in absent if header in mapping.absent_from(table.columns)]
    return replace(imported, notes=tuple(_notes(imported, mapping, reserved, absent)))


def _trusted(column: Column, table: Table) -> Column:
    return (
        column
        if column.variable.kind == "text"
        else column.faulted(table.shifted & ~column.blank, Fault.SHIFTED)
    )


def _assembled(table: Table, readings: Sequence[Reading]) -> tuple[Cohort, list[Doubt]]:
    sources = defaultdict(list)
    for reading in readings:
        for column in reading.columns:
            sources[column.variable.name].append(replace(column, header=reading.header))
    lists = table.headed("diagnoses", "medicines")
    results = [
        joined(sources[name], any(each.header in lists for each in sources[name]))
        for name in CATALOGUE
        if name in sources
    ]
    cohort = Cohort(len(table), source=table.name, source_rows=table.rows, path=table.path)
    columns = (_trusted(result, table) for result in results if isinstance(result, Column))
    return cohort.with_columns(columns), [result for result in results if isinstance(result, Doubt)]


def _with_ages(cohort: Cohort, table: Table, calendar: Calendar, today: date) -> tuple[Cohort, bool]:
    """Work out ages that dates in doubt, or years of birth, still settle. Also, whether the doubt matters."""
    one, other = (
        (
            _with_birth_years(
                with_derived(cohort.with_columns(calendar.supposing(order).values()), today), table, today
            )
            for order in (True, False)
        )
        if calendar.in_doubt
        else (_with_birth_years(cohort, table, today),) * 2
    )
    if not calendar.in_doubt:
        return one, False
    doubted = [table.meanings[header].name for header in calendar.in_doubt]
    faulty = any(each.columns[name].faults.any() for each in (one, other) for name in doubted)
    dated_tests = any(name in one.columns for name in in_group("test_dates")) and doubted != ["birth_date"]
    if faulty or dated_tests or not np.array_equal(one.values("age"), other.values("age"), equal_nan=True):
        return cohort.without("birth_date"), True
    if "age" not in one.columns:
        return cohort, False
    # The dates are left out, so the age has to stand as if it had been entered.
    return cohort.with_columns([replace(one.columns["age"], derived=None)]), False


def _with_birth_years(cohort: Cohort, table: Table, today: date) -> Cohort:
    for header in table.headed("birth_year")[:1]:
        born = read_column(
            Variable(name="birth_year", label="Year of birth", group="person"), table.columns[header]
        )
        seen = np.nan_to_num(cohort.values("visit_date"), nan=day_number(today))
        # Someone born in the middle of the year.
        years = np.floor(1970 + seen / 365.2425 - born.values - 0.5)
        age = (
            replace(cohort.column(CATALOGUE["age"]), header=header)
            if "age" not in cohort.columns
            else cohort.columns["age"]
        )
        rows = age.blank & ~cohort.known("birth_date")
        cohort = cohort.with_columns([age.overlaid(rows, Column.of(age.variable, years))])
    return cohort


def _matters(doubt: Doubt, cohort: Cohort, table: Table, inputs: Collection[str] | None) -> bool:
    name = doubt.variables[0]
    if name in ("height", "weight"):
        lacks_bmi = cohort.column(CATALOGUE["bmi"]).blank
        needed = any((lacks_bmi & table.columns[header].filled).any() for header in doubt.headers)
        return needed or name in (inputs or ())
    if CATALOGUE[name].kind == "date":
        return True
    return name not in _NEVER_MATTER and (inputs is None or name in inputs or name in _ALWAYS_MATTER)


def _notes(
    imported: Imported, mapping: ColumnMapping, reserved: Collection[str], absent: Sequence[str]
) -> Iterator[str]:
    table, readings = imported.table, imported.readings.values()
    if table.other_sheets and not mapping.sheet:
        yield f'The sheet "{table.sheet}" was read. {quoted(table.other_sheets)} may hold patients too, and was not.'
    yield from table.notes
    if absent:
        yield f"The mapping names columns that the file does not have: {quoted(absent)}."
    if inferred := [f'"{each.header}" as {each.unit}' for each in readings if each.inferred]:
        yield f"Inferred from the values: {', '.join(inferred)}."
    yield from (reading.note for reading in readings if reading.note)
    for header in table.headed("birth_year")[:1]:
        yield f'Ages from "{header}" may be out by a year.'
    for doubt in imported.doubts:
        if doubt.harmless:
            yield f"Left out, since no risk or status depends on the answer: {doubt.question}"
    explained = {
        *reserved,
        *table.headed(IGNORE, "birth_year"),
        *(each.header for each in readings if each.note),
    }
    explained |= {header for doubt in imported.doubts for header in doubt.headers}
    if unknown := [header for header in imported.extras if header not in explained]:
        yield f"Not recognised, and left out: {quoted(unknown)}."
    if not imported.says_who_has_diabetes and not mapping.diabetes_removed:
        yield "No column says who already has diabetes. The results do not apply to anyone who has."
