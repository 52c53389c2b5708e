"""Who has diabetes or takes medicine for it, from lists of diagnoses and medicines."""

import math
import re
from datetime import date
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from engine.sheets.recognise.doubts import Reading
from engine.variables.catalogue import CATALOGUE, Variable
from engine.variables.cells import Cells, column_from
from engine.variables.dates import read_date
from engine.variables.words import answer_in, folded, is_blank

_UNCERTAIN, _DENIED = "uncertain", "denied"

_YES_OR_NO = Variable(name="answer", label="Answer", group="history", kind="yes_no")


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    listed = msgspec.toml.decode(
        (files("resources") / "conditions.toml").read_bytes(), type=dict[str, list[str]]
    )
    return {name: re.compile("|".join(patterns)) for name, patterns in listed.items()}


def _holds(item: str, kind: str) -> bool:
    return _patterns()[kind].search(item) is not None


def _findings(text: str) -> set[str]:
    """The variables that a list of diagnoses answers with yes, and whether it denies or suspects diabetes."""
    # A Chinese denial runs on over the list that follows it, and an index puts the kind after a comma.
    said = re.sub("(否认|无)[^,;。]*", lambda denial: denial[0].replace("、", " "), folded(text))
    said = re.sub(
        r"(diabetes|mellitus),\s*(gestational|borderline|family history)(?! diab| of)", r"\1 \2", said
    )
    found = set()
    for clause in re.split(r"[;|\n。]| but |[\s,/]+(?=[a-z]\d\d)", said):
        runs_on = False
        for item in map(str.strip, re.split("[,、]", clause)):
            if _holds(item, "diabetes") or _holds(item, "implied"):
                found.add(_finding(item, runs_on))
                runs_on = False
            else:
                runs_on = runs_on or _holds(item, "runs_on")
    return found


def _finding(item: str, runs_on: bool) -> str:
    if _holds(item, "distant") or (_holds(item, "not_diabetes") and not _holds(item, "implied")):
        return _DENIED
    if _holds(item, "family"):
        return "family_history"
    if _holds(item, "gestational"):
        return "gestational_diabetes"
    return _UNCERTAIN if runs_on or _holds(item, "uncertain") else "known_diabetes"


def _only_yes_or_no(cells: Cells) -> bool:
    """Such a column does not say which diagnosis or medicine it means."""
    return all(answer_in(text, _YES_OR_NO) or (text.isdecimal() and len(text) < 3) for text in cells.sample())


def mentions_diabetes(text: str) -> bool:
    return bool(_findings(text))


def _lowers_glucose(text: str) -> bool:
    return _holds(folded(text), "glucose_lowering")


def read_diagnoses(header: str, cells: Cells) -> Reading:
    if _only_yes_or_no(cells):
        return Reading(header)
    texts = cells.distinct.tolist()
    findings = [_findings(text) for text in texts]
    known = list(map(_has_diabetes, texts, findings))
    columns = [column_from(CATALOGUE["known_diabetes"], cells, known)]
    # These go unrecorded too often for their absence to mean no.
    others = {
        name: [name in found for found in findings] for name in ("gestational_diabetes", "family_history")
    }
    others["pregnant"] = [_holds(folded(text), "pregnant") for text in texts]
    for name, listed in others.items():
        if any(listed):
            columns.append(column_from(CATALOGUE[name], cells, np.where(listed, 1.0, np.nan)))
    return Reading(header, tuple(columns))


def _has_diabetes(text: str, found: set[str]) -> float | None:
    """As `column_from` takes it, so that a suspected diagnosis needs review."""
    if "known_diabetes" in found:
        return 1.0
    if _UNCERTAIN in found:
        return None
    return math.nan if is_blank(text) else 0.0


def read_medicines(header: str, cells: Cells) -> Reading:
    if _only_yes_or_no(cells):
        return Reading(header)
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
    if variable.name in ("family_history", "gestational_diabetes"):
        if found & {variable.name, "known_diabetes"}:
            return "yes"
        if found == {_DENIED}:
            return "no"
    diagnosed = variable.name == "known_diabetes" or variable.group == "history"
    dated = re.fullmatch(r"(19|20)\d\d", text) or (
        not text.isdecimal() and not np.isnan(read_date(text, date.max)).all()
    )
    return "yes" if diagnosed and dated else text
