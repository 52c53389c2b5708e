"""What the checks share: the demo's made-up patients, and a way to fail."""

from datetime import date
from functools import cache

from desktop.shell.demo import DEMO_SHEET
from engine.assessment.assessment import Assessment, assess
from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.sheets.importing import import_file

CLINIC = Clinic(population="china")
MODELS = ActiveModels(CLINIC.population)


class Unmet(Exception):
    pass


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Unmet(otherwise)


@cache
def demo() -> Assessment:
    """The first patient has prediabetes, and something that would help."""
    return assess(import_file(DEMO_SHEET).cohort, CLINIC, MODELS, date.today())
