"""A saved model, ready to answer for one population."""

from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.arrays import Floats, Integers
from engine.errors import GlycastError
from engine.models.additive import Additive
from engine.models.graph import Graph
from engine.models.links import AmountLink, CurveLink
from engine.models.manifest import OWN_POPULATION, Calibration, patterns_of
from engine.models.sampled import sampled_contributions
from engine.models.saved import ARRAYS, REFIT_YEARS, REFITS_GRAPH, SCORE_GRAPH, SavedModel
from engine.populations import POPULATIONS
from engine.variables.catalogue import CATALOGUE, Variable
from engine.variables.cohort import Cohort

_NORMAL_95 = 1.96


@dataclass(frozen=True)
class Contributions:
    """On the score's scale, `typical` plus a row of `values` is that patient's score."""

    inputs: tuple[str, ...]
    typical: Floats
    """The mean score in the model's population, for each patient's set of key tests."""
    values: Floats


class Model:
    """Every method takes a cohort with its derived values filled in, and gives one row a patient."""

    def __init__(self, saved: SavedModel, population: str | None = None) -> None:
        self.saved = saved
        self.manifest = saved.manifest
        self.inputs = saved.manifest.inputs
        self.population = None if OWN_POPULATION in saved.manifest.calibrations else population
        """None for a model that carries its own."""

    @cached_property
    def calibration(self) -> Calibration:
        calibrations, population = self.manifest.calibrations, POPULATIONS.get(self.population or "")
        if OWN_POPULATION in calibrations:
            return calibrations[OWN_POPULATION]
        if population is None or population.calibration not in calibrations:
            raise GlycastError("settings.no_population", choices=", ".join(POPULATIONS))
        calibration = calibrations[population.calibration]
        if isinstance(calibration.link, CurveLink):
            return msgspec.structs.replace(calibration, link=calibration.link.times(population.hazard_ratio))
        return calibration

    @cached_property
    def variables(self) -> dict[str, Variable]:
        known = CATALOGUE | {variable.name: variable for variable in self.manifest.extra_variables}
        return {name: known[name] for name in self.inputs}

    def raw_score(self, cohort: Cohort) -> Floats:
        """The graph's output, before calibration."""
        return self._graph.run("score", cohort.matrix(self.inputs))[:, 0]

    def patterns(self, cohort: Cohort) -> Integers:
        keys = self.manifest.key_inputs
        return patterns_of(cohort.matrix(keys), keys, keys)

    def score(self, cohort: Cohort) -> Floats:
        return self.calibration.apply(self.raw_score(cohort), self.patterns(cohort))

    def figure(self, cohort: Cohort) -> Floats:
        """The one number that answers the question: a probability, mmol/L, or the risk at the horizon."""
        return self.calibration.link.figure(self.score(cohort))

    # The `future` question

    @property
    def curve_link(self) -> CurveLink:
        link = self.calibration.link
        assert isinstance(link, CurveLink)
        return link

    def curve(self, cohort: Cohort, years: ArrayLike) -> Floats:
        """Risk by each of `years`, one column a year; NaN past the years followed."""
        return self.curve_link.risk(self.score(cohort)[:, None], years)

    def curve_interval(self, cohort: Cohort, years: ArrayLike) -> tuple[Floats, Floats] | None:
        """A 95% interval from the spread of the bootstrap refits' log cumulative hazards."""
        if self._refits is None:
            return None
        refits = self._refits.run("log_hazard", cohort.matrix(self.inputs))
        yearly = refits.reshape(len(cohort), -1, len(REFIT_YEARS)).std(axis=1, ddof=1)
        shares = np.array(
            [np.interp(np.ravel(years), REFIT_YEARS, corner) for corner in np.eye(len(REFIT_YEARS))]
        )
        spread = np.hypot(yearly @ shares, self.calibration.level_error)
        with np.errstate(divide="ignore"):
            hazard = -np.log1p(-self.curve(cohort, years))
        factor = np.exp(_NORMAL_95 * spread)
        return -np.expm1(-hazard / factor), -np.expm1(-hazard * factor)

    @property
    def is_shown_as_range(self) -> bool:
        return self.population is not None and POPULATIONS[self.population].shown_as_range

    def population_range(self, cohort: Cohort, years: ArrayLike) -> tuple[Floats, Floats]:
        """The lowest and highest curve over the model's populations."""
        raw, patterns = self.raw_score(cohort), self.patterns(cohort)
        curves = [
            each.link.risk(each.apply(raw, patterns)[:, None], years)
            for each in self.manifest.calibrations.values()
            if isinstance(each.link, CurveLink)
        ]
        return np.min(curves, axis=0), np.max(curves, axis=0)

    def percentile(self, cohort: Cohort) -> Integers | None:
        """How many in 100 adults of the population have a lower risk, from 0 to 99."""
        reference = self.calibration.reference
        return None if reference is None else np.searchsorted(reference.percentiles, self.score(cohort))

    def peer_curve(self, cohort: Cohort, years: ArrayLike) -> Floats | None:
        """The average curve of people of the same age and sex."""
        reference = self.calibration.reference
        if reference is None:
            return None
        women, men = (np.interp(cohort.values("age"), reference.ages, each) for each in reference.by_sex)
        return self.curve_link.risk(np.where(cohort.values("sex") == 1, men, women)[:, None], years)

    # The `glucose` question

    def spread(self, cohort: Cohort) -> Floats:
        """What an estimate's interval is tabulated against: the graph's `spread`, or else its score."""
        output = "spread" if "spread" in self._graph.outputs else "score"
        return self._graph.run(output, cohort.matrix(self.inputs))[:, 0]

    def estimate_interval(self, cohort: Cohort) -> tuple[Floats, Floats]:
        link = self.calibration.link
        assert isinstance(link, AmountLink)
        return link.interval(self.score(cohort), self.spread(cohort))

    # Reasons

    @property
    def explains_exactly(self) -> bool:
        """If not, `contributions` loads shap and takes about a second a patient."""
        return "centres" not in self._arrays

    def contributions(self, cohort: Cohort) -> Contributions:
        matrix, patterns = cohort.matrix(self.inputs), self.patterns(cohort)
        if self.explains_exactly:
            typical, values = self._additive.contributions(matrix)
        else:
            typical, values = sampled_contributions(self._graph, self._arrays["centres"], matrix)
        if self.calibration.usual_contributions:
            usual = np.array(self.calibration.usual_contributions)[patterns] * ~np.isnan(matrix)
            typical, values = typical + usual.sum(axis=1), values - usual
        slopes = self.calibration.slope(patterns)[:, None]
        return Contributions(self.inputs, self.calibration.apply(typical, patterns), values * slopes)

    @property
    def has_attention(self) -> bool:
        return "attention" in self._graph.outputs

    def attention(self, cohort: Cohort) -> Floats:
        """The share of a TabNet's attention that went to each of `inputs`."""
        return self._graph.run("attention", cohort.matrix(self.inputs))

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self.saved.files[SCORE_GRAPH])

    @cached_property
    def _refits(self) -> Graph | None:
        return Graph(self.saved.files[REFITS_GRAPH]) if REFITS_GRAPH in self.saved.files else None

    @cached_property
    def _arrays(self) -> dict[str, NDArray[Any]]:
        return dict(np.load(BytesIO(self.saved.files[ARRAYS]), allow_pickle=False))

    @cached_property
    def _additive(self) -> Additive:
        return Additive.from_arrays(self._arrays)
