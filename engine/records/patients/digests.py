"""Each patient's digest of facts as bytes, so that the worklist need not read every visit.

A digest owes nothing to the guideline or the clock. It does follow the catalogue, so `layout` names the
catalogue that it was made with, and it is made again from the visits when that changes.
"""

import hashlib
from collections.abc import Sequence
from itertools import chain

import msgspec
import numpy as np

from engine.records.patients.packing import Terms, cut, texts_worth_keeping
from engine.timeline.facts import NONE, Facts, Timeline
from engine.variables.cohort import Column

_RULES = 1
"""Goes up when `Timeline.digest`, or `_FACT`, changes."""
_FACT = np.dtype(
    [
        *(("variable", "<u2"), ("unit", "i1"), ("fault", "i1"), ("marks", "u1"), ("has_text", "?")),
        *(("rank", "<u2"), ("day", "<f4"), ("placed", "<f4"), ("typed", "<f8")),
    ]
)


class Digest(msgspec.Struct, array_like=True, gc=False):
    patient_id: str = ""
    confirmed: bool = False
    facts: bytes = b""
    texts: tuple[str, ...] = ()
    """One for each fact that has one, in their order."""


def layout(terms: Terms) -> str:
    variables = [msgspec.structs.replace(each, label="") for each in terms.variables.values()]
    return hashlib.sha256(msgspec.msgpack.encode((_RULES, variables))).hexdigest()


def digests_of(timeline: Timeline, terms: Terms) -> list[Digest]:
    """For each patient. The id and the follow-up are the caller's to fill in."""
    every = [timeline.facts[name] for name in terms.variables if name in timeline.facts]
    places = {name: place for place, name in enumerate(terms.variables)}
    cells = np.zeros(sum(map(len, every)), dtype=_FACT)
    texts, start = np.full(len(cells), "", dtype=object), 0
    for facts in every:
        column, part = facts.column, cells[start : start + len(facts)]
        part["variable"], part["marks"], part["rank"] = places[facts.variable.name], facts.marks, facts.ranks
        part["unit"], part["fault"], part["typed"] = column.units, column.faults, column.typed
        part["day"], part["placed"] = facts.days, facts.placed
        if column.cells is not None:
            part["has_text"], texts[start : start + len(facts)] = texts_worth_keeping(column), column.cells
        start += len(facts)
    patients = np.concatenate([np.zeros(0, np.int64), *(facts.patients for facts in every)])
    order, has_text = np.argsort(patients, kind="stable"), cells["has_text"].copy()
    packed = cut(cells.take(order).tobytes(), np.bincount(patients, minlength=len(timeline)) * _FACT.itemsize)
    said = cut(tuple(texts[order[has_text[order]]]), np.bincount(patients[has_text], minlength=len(timeline)))
    return [Digest("", *each) for each in zip(timeline.confirmed.tolist(), packed, said, strict=True)]


def timeline_of(digests: Sequence[Digest], terms: Terms) -> Timeline:
    cells = np.frombuffer(b"".join([each.facts for each in digests]), dtype=_FACT)
    lengths = np.array([len(each.facts) for each in digests], dtype=np.int64) // _FACT.itemsize
    patients = np.repeat(np.arange(len(digests), dtype=np.int32), lengths)
    texts = np.array([*chain.from_iterable([each.texts for each in digests]), ""], dtype=object)
    places, text_places = np.ascontiguousarray(cells["variable"]), np.flatnonzero(cells["has_text"])
    order, counts = np.argsort(places, kind="stable"), np.bincount(places, minlength=len(terms.variables))
    found = {}
    for variable, rows in zip(terms.variables.values(), np.split(order, counts.cumsum()), strict=False):
        if not len(rows):
            continue
        part, said = cells.take(rows), None
        if part["has_text"].any():
            said = texts[np.where(part["has_text"], np.searchsorted(text_places, rows), NONE)]
        found[variable.name] = Facts(
            Column(variable, part["typed"].copy(), part["unit"].copy(), part["fault"].copy(), said),
            patients[rows],
            part["day"].astype(np.float64),
            part["placed"].astype(np.float64),
            part["rank"].copy(),
            part["marks"].copy(),
            np.full(len(rows), NONE, dtype=np.int32),
        )
    return Timeline(found, np.array([each.confirmed for each in digests], dtype=bool))
