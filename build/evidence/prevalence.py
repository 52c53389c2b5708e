"""Setting `undiagnosed` to the published prevalence of each population that has one."""

from dataclasses import dataclass

import numpy as np

from build.cohorts import load
from build.evidence.stand_ins import resembling
from engine.models.active import bundled
from engine.models.levels import Prevalence
from engine.models.model import Model
from engine.populations import POPULATIONS
from engine.training.calibration import shift_to_mean
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort

_ASIAN = {"ethnicity": float(CATALOGUE["ethnicity"].choices.index("asian"))}


@dataclass(frozen=True)
class Survey:
    source: str
    diabetes: float
    unaware: float
    """The share of those with diabetes who had no diagnosis."""
    youngest: int
    mean_age: float
    """Roughly, of the adults without a diagnosis."""
    found_without_ogtt: float = 1.0

    @property
    def undiagnosed(self) -> float:
        """Among those with no diagnosis, by fasting glucose or HbA1c."""
        return (
            self.diabetes * self.unaware * self.found_without_ogtt / (1 - self.diabetes * (1 - self.unaware))
        )


SURVEYS = {
    # China's survey also gave an OGTT, which in NHANES finds about a quarter of the cases by itself.
    "china": Survey("Wang 2021, JAMA 326:2498", 0.124, 0.633, 18, 45, found_without_ogtt=0.75),
    "korea": Survey("Jung 2021, Diabetes Fact Sheets in Korea 2020", 0.138, 0.35, 30, 52),
    "other": Survey("Beagley 2014, Diabetes Res Clin Pract 103:150", 0.083, 0.458, 20, 43),
}
_SOUTH_ASIAN_OVER_ASIAN = 3.4 / 2.58


def fit_prevalence() -> dict[str, Prevalence]:
    """Japan and India have no survey here, and take what ethnicity alone suggests."""
    fitted = {key: _fitted(key, survey) for key, survey in SURVEYS.items()}
    by_ethnicity = {"japan": 0.0, "india": round(float(np.log(_SOUTH_ASIAN_OVER_ASIAN)), 3)}
    return fitted | {key: Prevalence(shift, _ASIAN) for key, shift in by_ethnicity.items()}


def _fitted(key: str, survey: Survey) -> Prevalence:
    adults, model, usual = (
        load("nhanes_undiagnosed"),
        Model(bundled("undiagnosed")),
        {} if key == "other" else _ASIAN,
    )
    adults = adults.take((adults.cohort.values("age") >= survey.youngest) & adults.cohort.known("bmi"))
    adults = resembling(adults, age=survey.mean_age, bmi=POPULATIONS[key].usual_bmi)
    cohort = Cohort.of(**{name: adults.cohort.values(name) for name in ("age", "sex", "bmi")}, **usual)
    shift = shift_to_mean(
        model.calibration.link.figure, model.score(cohort), survey.undiagnosed, adults.weight
    )
    return Prevalence(round(shift, 3), usual)
