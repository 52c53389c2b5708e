"""Reading a guideline's file, and checking every name in it."""

from functools import cache
from typing import Any

import msgspec

from engine.assessment.rules.guidelines import Guideline
from engine.assessment.rules.triage import CONDITIONS
from engine.clinic import GUIDELINES
from engine.errors import GlycastError
from engine.variables.catalogue import CATALOGUE


@cache
def guideline_named(key: str) -> Guideline:
    try:
        guideline = msgspec.convert(_sections(key) | {"key": key}, Guideline)
    except (OSError, msgspec.DecodeError) as error:
        raise GlycastError("guideline_file.unreadable", name=key, cause=str(error)) from error
    if unknown := _unknown_names(guideline):
        raise GlycastError("guideline_file.unknown", name=key, unknown=", ".join(sorted(unknown)))
    if guideline.steps[-1].when:
        raise GlycastError("guideline_file.no_last_step", name=key)
    return guideline


def reference_guideline() -> Guideline:
    """Its limits define the models' outcomes and the studies' patients, whichever one a clinic follows."""
    return guideline_named("ada")


def _sections(key: str) -> dict[str, Any]:
    own: dict[str, Any] = msgspec.toml.decode((GUIDELINES / f"{key}.toml").read_bytes())
    return _sections(own["based_on"]) | own if "based_on" in own else own


def _unknown_names(guideline: Guideline) -> set[str]:
    unknown = {
        name for rules in (guideline.steps, guideline.alerts) for rule in rules for name in rule.when
    } - CONDITIONS
    unknown |= guideline.variables - CATALOGUE.keys()
    unknown |= set(guideline.screening.risk_ethnicities) - set(CATALOGUE["ethnicity"].choices)
    for name, limit in guideline.limits:
        symbols = [unit.symbol for unit in CATALOGUE[name].units] if name in CATALOGUE else []
        if symbols and not {symbols[0]} <= limit.keys() <= set(symbols):
            unknown.add(f"{name} in {', '.join(limit)}")
    return unknown
