"""Each population's level of risk, as `python -m build.evidence` fitted it to published figures."""

from functools import cache
from importlib.resources import files

import msgspec
import numpy as np
from msgspec.structs import replace

from engine.models.adjustment import Adjustment
from engine.models.links import CurveLink
from engine.models.manifest import Calibration, Reference

LEVELS_FILE = files("resources") / "evidence" / "levels.json"
_PIVOT = -3.0
"""The log-odds, a risk of about 5 in 100, that a slope leaves where it is."""


class Incidence(msgspec.Struct, frozen=True, kw_only=True):
    """For `future`."""

    level: float
    slope: float
    """Both act on the log-odds at 5 years, so that no level makes diabetes certain."""
    adjustment: Adjustment
    spread: float = 0.0
    """The standard deviation of the log of published over predicted, for a study that was left out."""
    inputs: tuple[str, ...] = ()
    """Those of the model that the next two were worked out for."""
    reference: Reference | None = None
    usual_contributions: tuple[tuple[float, ...], ...] = ()

    def applied_to(self, base: Calibration, inputs: tuple[str, ...]) -> Calibration:
        """Published figures are rates, so the hazard is steady over the years."""
        assert isinstance(base.link, CurveLink)
        years = np.array(base.link.years)
        hazards = np.exp(np.array(base.link.log_hazard)[:, -1]) * 5 / years[-1]
        log_odds = _PIVOT + self.level + self.slope * (np.log(np.expm1(hazards)) - _PIVOT)
        table = np.log(np.logaddexp(0, log_odds)[:, None] * years / 5)
        is_same = inputs == self.inputs
        return Calibration(
            link=CurveLink(base.link.scores, base.link.years, tuple(map(tuple, table.tolist()))),
            adjustment=replace(self.adjustment, intercepts=base.intercepts, slopes=base.slopes),
            reference=self.reference if is_same else None,
            usual_contributions=self.usual_contributions if is_same else (),
        )


class Prevalence(msgspec.Struct, frozen=True):
    """For `undiagnosed`."""

    log_odds: float
    usual: dict[str, float] = {}

    def applied_to(self, base: Calibration) -> Calibration:
        intercepts = tuple(each + self.log_odds for each in base.intercepts)
        return replace(base, intercepts=intercepts, adjustment=Adjustment(usual=self.usual))


class Levels(msgspec.Struct, frozen=True):
    incidence: dict[str, Incidence] = {}
    prevalence: dict[str, Prevalence] = {}


@cache
def levels() -> Levels:
    return msgspec.json.decode(LEVELS_FILE.read_bytes(), type=Levels)
