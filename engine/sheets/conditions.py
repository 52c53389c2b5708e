"""Who has diabetes or takes medicine for it, from lists of diagnoses and medicines."""

import math
import re
from datetime import date
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from engine.sheets.doubts import Reading
from engine.variables.catalogue import CATALOGUE, Variable
from engine.variables.cells import Cells, column_from
from engine.variables.dates import read_date
from engine.variables.words import answer_in, folded, is_blank

_UNCERTAIN = "uncertain"


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    listed = msgspec.toml.decode(
        (files("resources") / "conditions.toml").read_bytes(), type=dict[str, list[str]]
    )
    return {name: re.compile("|".join(patterns)) for name, patterns in listed.items()}


def _holds(item: str, kind: str) -> bool:
    return _patterns()[kind].search(item) is not None


def _findings(text: str) -> set[str]:
    """The variables that a list of diagnoses answers with yes."""
    found = set()
    # A Chinese denial runs on over the list that follows it.
    said = re.sub("(否认|无)[^,;。]*", lambda denial: denial[0].replace("、", " "), folded(text))
    for item in map(str.strip, re.split(r"[,;|\n、。]", said)):
        if not (_holds(item, "diabetes") or _holds(item, "implied")):
            continue
        if _holds(item, "family"):
            found |= set() if _holds(item, "not_diabetes") else {"family_history"}
        elif _holds(item, "not_diabetes"):
            found.add("denied")
        elif _holds(item, "gestational"):
            found.add("gestational_diabetes")
        else:
            found.add(_UNCERTAIN if _holds(item, "uncertain") else "known_diabetes")
    return found


def _lowers_glucose(text: str) -> bool:
    return _holds(folded(text), "glucose_lowering")


def read_diagnoses(header: str, cells: Cells) -> Reading:
    texts = cells.distinct.tolist()
    findings = [_findings(text) for text in texts]
    known = [
        1.0
        if "known_diabetes" in found
        else None
        if _UNCERTAIN in found
        else math.nan
        if is_blank(text)
        else 0.0
        for text, found in zip(texts, findings, strict=True)
    ]
    columns = [column_from(CATALOGUE["known_diabetes"], cells, known)]
    for name in ("gestational_diabetes", "family_history"):
        # These go unrecorded too often for their absence to mean no.
        if (listed := np.array([name in found for found in findings])).any():
            columns.append(column_from(CATALOGUE[name], cells, np.where(listed, 1.0, np.nan)))
    return Reading(header, tuple(columns))


def read_medicines(header: str, cells: Cells) -> Reading:
    variable = CATALOGUE["glucose_lowering_medication"]
    texts = cells.distinct.tolist()
    # A bare "yes" does not say which medicine.
    taken = [
        math.nan if is_blank(text) or answer_in(text, variable) == "yes" else float(_lowers_glucose(text))
        for text in texts
    ]
    return Reading(header, (column_from(variable, cells, taken),))


def condition_in(text: str, variable: Variable) -> str:
    """Yes or no, for a cell that answers such a question with a diagnosis, its date or a medicine."""
    if variable.kind != "yes_no" or is_blank(text) or answer_in(text, variable):
        return text
    if variable.name == "glucose_lowering_medication":
        return "yes" if _lowers_glucose(text) else text
    found = _findings(text)
    if variable.name == "known_diabetes" and found and _UNCERTAIN not in found:
        return "yes" if "known_diabetes" in found else "no"
    if variable.name in ("family_history", "gestational_diabetes") and found & {
        variable.name,
        "known_diabetes",
    }:
        return "yes"
    diagnosed = variable.name == "known_diabetes" or variable.group == "history"
    dated = re.fullmatch(r"(19|20)\d\d", text) or (
        not text.isdecimal() and not np.isnan(read_date(text, date.max)).all()
    )
    return "yes" if diagnosed and dated else text
