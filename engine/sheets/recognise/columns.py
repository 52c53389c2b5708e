"""Reading each recognised column in the way that its kind needs."""

from dataclasses import replace
from datetime import date

import numpy as np

from engine.sheets.headers import Meaning
from engine.sheets.read.sheet_table import SheetTable
from engine.sheets.recognise.answers import read_answer_column
from engine.sheets.recognise.conditions import read_list
from engine.sheets.recognise.doubts import Doubt, Reading
from engine.sheets.recognise.matching import DIABETES_OR_OUTCOME
from engine.sheets.recognise.measurements import Habits, read_measurement
from engine.sheets.recognise.pregnancy import read_pregnancy
from engine.text.messages import Message, message
from engine.variables.catalogue import CATALOGUE
from engine.variables.cells import Cells, Dates, read_answers, read_texts
from engine.variables.cohort import Cohort
from engine.variables.words import answer_in

_FIRST = ("general_health", "bmi", "height", "waist", "fasting_glucose", "total_cholesterol", "creatinine")
"""Read before the rest, since they help to settle others: a BMI and a height show the unit of a weight."""
_LISTS_OF = (
    *("known_diabetes", "prediabetes_history", "gestational_diabetes", "glucose_lowering_medication"),
    *("pregnant", "death", "departure"),
)


def read_columns(table: SheetTable, habits: Habits, today: date) -> list[Reading]:
    """Every column but the dates, which are read together."""
    so_far, readings = Cohort(len(table)), []
    # The order is the catalogue's, so that the sheet's own order changes nothing.
    order = {name: place for place, name in enumerate(dict.fromkeys([*_FIRST, *CATALOGUE]))}
    places = {
        header: order.get(meaning.variable.name if meaning.variable else "", len(order))
        for header, meaning in table.meanings.items()
    }
    for header in sorted(places, key=places.__getitem__):
        if reading := _read(header, table, habits, so_far, today):
            so_far = so_far.with_columns(reading.columns)
            readings.append(reading)
    return readings


def _read(header: str, table: SheetTable, habits: Habits, so_far: Cohort, today: date) -> Reading | None:
    meaning, cells = table.meanings[header], table.columns[header]
    variable = meaning.variable
    match meaning.name:
        case "diagnoses" | "medicines":
            return read_list(header, table)
        case "death" | "departure":
            return _read_gone(header, cells, "dead" if meaning.name == "death" else "moved away", today)
        case "delivery_due" | "gestation" | "pregnancy_test":
            return Reading(header, (read_pregnancy(meaning.name, cells, today),))
        case "listed_here":
            return _ask_what_list(header, len(cells))
        case "blood_pressure":
            return _read_pressures(header, meaning, cells, habits, so_far)
        case name if name == DIABETES_OR_OUTCOME:
            return _which_of(header, message("doubt.diabetes", header=header), ["known_diabetes"])
    if variable is None or variable.kind == "date":
        return None
    if variable.kind == "text":
        return Reading(header, (read_texts(variable, cells),))
    if variable.kind == "number":
        reading = read_measurement(header, meaning, variable, cells, habits, so_far)
        return _ask_timing(header, meaning, reading) if meaning.name == "glucose" else reading
    return read_answer_column(header, meaning, variable, cells)


def _ask_timing(header: str, meaning: Meaning, reading: Reading) -> Reading:
    if not reading.doubts and all(column.blank.all() for column in reading.columns):
        return Reading(header, note=reading.note)
    unit = f" ({meaning.unit})" if meaning.unit and not reading.doubts else ""
    timings = ["fasting_glucose", "random_glucose", "ogtt_glucose"]
    asking = _which_of(header, message("doubt.timing", header=header), timings, unit)
    return replace(asking, unit=reading.unit)


def _ask_what_list(header: str, count: int) -> Reading:
    choices = {name: Message(f"listed.{name}") for name in _LISTS_OF}
    doubt = Doubt.about(header, "known_diabetes", message("doubt.listed", count=count), choices)
    return Reading(header, doubts=(doubt,))


def _which_of(header: str, question: Message, variables: list[str], unit: str = "") -> Reading:
    choices = {name + unit: Message(f"resolution.{name}") for name in variables}
    return Reading(header, doubts=(Doubt.about(header, variables[0], question, choices),))


def _read_pressures(header: str, meaning: Meaning, cells: Cells, habits: Habits, so_far: Cohort) -> Reading:
    """Cells such as 138/86. A number alone could be either pressure."""

    def read(name: str, texts: Cells) -> Reading:
        return read_measurement(header, replace(meaning, name=name), CATALOGUE[name], texts, habits, so_far)

    paired = (np.strings.find(cells.distinct, "/") > 0) | (np.strings.find(cells.distinct, "over") > 0)
    systolic = read("systolic_bp", cells)
    if not systolic.columns or systolic.columns[0].blank.all():
        return systolic
    if not paired.any():
        return _which_of(header, message("doubt.pressure", header=header), ["systolic_bp", "diastolic_bp"])
    pairs = Cells(np.where(paired, cells.distinct, ""), cells.codes)
    diastolic = read("diastolic_bp", pairs)
    return replace(systolic, columns=systolic.columns + diastolic.columns)


def _read_gone(header: str, cells: Cells, status: str, today: date) -> Reading:
    """A yes or a date says that the patient has died, or has left."""
    variable = CATALOGUE["contact_status"]
    dates = Dates.read(variable, cells, today)
    dated = set(cells.distinct[~np.isnan(np.fmin(dates.day_first, dates.month_first))].tolist())
    gone = cells.rewritten(
        lambda text: status if text in dated or answer_in(text, variable) in ("yes", status) else ""
    )
    return Reading(header, (read_answers(variable, gone),))
