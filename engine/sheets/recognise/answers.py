"""Columns of answers, which may be in words or in codes."""

import re
from dataclasses import replace
from itertools import islice, permutations

import numpy as np

from engine.sheets.headers import CONFIRMED, Meaning
from engine.sheets.recognise.conditions import condition_in, mentions_diabetes
from engine.sheets.recognise.doubts import Doubt, Reading
from engine.sheets.recognise.unit_evidence import BULK, ENOUGH
from engine.text.messages import Listing, message, verbatim
from engine.variables.catalogue import Variable
from engine.variables.cells import Cells, read_answers
from engine.variables.cohort import Fault
from engine.variables.words import answer_in, is_blank, is_no, key

_MOST_LEGENDS = 6
_STRAY_CODES = 0.1
"""The share of codes that may be slips, before the codes as a whole are in doubt."""


def read_answer_column(header: str, meaning: Meaning, variable: Variable, cells: Cells) -> Reading:
    if meaning.name == "diabetes_detail":
        return Reading(header, (read_answers(variable, cells.rewritten(_any_entry)),))
    legend = {key(code): label for code, label in meaning.codes}
    about_codes = _doubt_about_codes(header, meaning, variable, cells, legend)
    if doubt := about_codes or _doubt_about_m(header, meaning, variable, cells):
        return Reading(header, doubts=(doubt,))
    if "ever" in legend.get("2", "").split() and {"1", "3"} <= legend.keys():
        legend["2"] = "former"  # "Ever smoker", between current and never.

    def decoded(text: str) -> str:
        code = _code(text)
        if code and legend and code not in legend and (set(legend) != {"1"} or variable.kind != "yes_no"):
            return f"{text}?"
        return condition_in(legend.get(code or key(text), text), variable)

    column = read_answers(variable, cells.rewritten(decoded))
    if variable.name == "family_history" and any(map(mentions_diabetes, cells.sample())):
        # The column lists the family's illnesses, and the others are no concern here.
        column = replace(column, faults=np.zeros_like(column.faults), cells=None)
    unread = int(np.count_nonzero(column.faults))
    if meaning.loose and not np.isfinite(column.values).any():
        return Reading(header)
    if (
        variable.group not in ("person", "safety")
        and unread >= ENOUGH
        and unread > BULK * np.count_nonzero(~column.blank)
    ):
        note = message("column_left_out.answers", header=header, answers=", ".join(variable.answers))
        return Reading(header, note=note)
    if unread:
        texts = np.where(column.faults == Fault.NONE, "", cells.texts())
        column = replace(column, cells=texts)
    return Reading(header, (column,))


def _any_entry(text: str) -> str:
    """For a column such as "Years with diabetes", which is filled only for those who have it."""
    return "no" if is_no(text) else "" if is_blank(text) else "yes"


def _code(text: str) -> str:
    code = re.fullmatch(r"0?(\d{1,2})([.,]0+)?", text)
    return code[1] if code else ""


def _codes_in(cells: Cells) -> dict[str, int]:
    """How often each numeric code occurs, if most answers are codes."""
    counts: dict[str, int] = {}
    words = 0
    for text, count in zip(cells.distinct.tolist(), cells.counts.tolist(), strict=True):
        if code := _code(text):
            counts[code] = counts.get(code, 0) + count
        elif not is_blank(text):
            words += count
    return counts if sum(counts.values()) >= words else {}


def _doubt_about_codes(
    header: str, meaning: Meaning, variable: Variable, cells: Cells, legend: dict[str, str]
) -> Doubt | None:
    counts = _codes_in(cells)
    takes_yes = variable.kind == "yes_no" or variable.name == "smoking"
    understood = set(legend) | ({"0", "1"} if takes_yes and set(legend) <= {"1"} else set())
    if takes_yes and not legend and "0" not in counts and "2" in counts:
        understood = set()  # Where no is 2, yes may be 1 or not.
    only_ones = set(counts) == {"1"} and not legend
    if only_ones and (
        variable.name == "smoking" or (counts["1"] == len(cells) > 2 and variable.kind == "yes_no")
    ):
        understood = set()  # Nothing shows that 1 is yes, and many surveys count from "never".
    strays = sum(count for code, count in counts.items() if code not in understood)
    one_slip = strays == 1 and len(counts) > 2 and not _is_being_told(meaning)
    if (
        not strays
        or one_slip
        or strays < _STRAY_CODES * sum(counts.values()) * (not _is_being_told(meaning))
        or meaning.loose
    ):
        return None
    codes = sorted(counts, key=int)
    if sum(int(code) > 9 for code in codes) > 3 and variable.group not in ("person", "safety"):
        return None  # Amounts, such as minutes of exercise, which are no answer at all.
    held = Listing(tuple(map(verbatim, codes)))
    if (legends := legends_for(variable, cells)) and not _is_being_told(meaning):
        question = message("doubt.other_codes" if legend else "doubt.codes", header=header, codes=held)
        return Doubt.about(
            header, variable.name, question, {f"{variable.name} ({each})": verbatim(each) for each in legends}
        )
    # There are too many possible legends to offer, so the codes are asked about one by one.
    code = next(code for code in codes if code not in legend)
    told = "".join(f"{each} = {label}, " for each, label in legend.items())
    choices = {
        f"{variable.name} ({told}{code} = {answer}, {CONFIRMED})": verbatim(answer.replace("_", " "))
        for answer in (*variable.answers, "unknown")
    }
    return Doubt.about(
        header, variable.name, message("doubt.one_code", header=header, codes=held, code=code), choices
    )


def _is_being_told(meaning: Meaning) -> bool:
    """Whether the legend is the user's own, which is complete only when it has every code."""
    return meaning.confirmed and bool(meaning.codes)


def legends_for(variable: Variable, cells: Cells) -> list[str]:
    """Every way in which a column's codes could stand for the answers, if those are few."""
    codes, answers = sorted(_codes_in(cells), key=int), variable.answers[::-1]
    if not codes or len(codes) > len(answers):
        return []
    orders = list(islice(permutations(answers, len(codes)), _MOST_LEGENDS + 1))
    if variable.name == "general_health" and set(codes) <= set("12345"):
        codes, orders = list("12345"), [variable.answers, answers]
    elif len(orders) > _MOST_LEGENDS:
        return []
    if variable.kind == "yes_no" and codes[0] == "0":
        orders.reverse()
    if len(codes) == 2:
        orders += {
            "smoking": [("yes", "no"), ("no", "yes")],
            "known_diabetes": [("yes", "yes")] * (codes[0] != "0"),
        }.get(variable.name, [])
    return [", ".join(map(" = ".join, zip(codes, order, strict=True))) for order in orders]


def _doubt_about_m(header: str, meaning: Meaning, variable: Variable, cells: Cells) -> Doubt | None:
    """In Spanish, M is "masculino" beside F and "mujer" beside H. Alone, it could be either."""
    if meaning.codes or not re.search("sexo|genero", key(header)):
        return None
    if {key(text) for text in cells.distinct.tolist() if answer_in(text, variable)} != {"m"}:
        return None
    choices = {
        "sex (M = male)": message("resolution.masculino"),
        "sex (M = female)": message("resolution.mujer"),
    }
    return Doubt.about(header, "sex", message("doubt.only_m", header=header), choices)
