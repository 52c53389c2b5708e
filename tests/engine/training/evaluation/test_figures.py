from dataclasses import replace

import numpy as np
import pytest

from build.made_up_clinics import MadeUpClinic
from engine.clinic import Clinic
from engine.models.active import bundled
from engine.training.evaluation import predict
from engine.training.evaluation.outcomes import decision_year, outcomes_for_decisions
from engine.training.local.sample import local_sample_of
from tests.conftest import TODAY


def test_a_decision_does_not_depend_on_when_the_patient_was_last_seen():
    clinic = MadeUpClinic()
    sample = local_sample_of(clinic.patients(2000)[0], clinic.model, Clinic(), TODAY).sample
    year = decision_year(sample, predict(clinic.model, sample))
    later = replace(sample, years=sample.years + 0.3)
    first, second = (
        outcomes_for_decisions(each, predict(clinic.model, each), year) for each in (sample, later)
    )
    assert np.array_equal(first.risk, second.risk)
    assert first.risk == pytest.approx(clinic.model.curve(sample.cohort, [year])[:, 0])
    assert np.abs(sample.years[first.weight > 0] - year).max() <= 0.5


def test_the_main_models_calibration_chart_has_points_where_decisions_are_made():
    (chart,) = bundled("future").manifest.card.findings.figures_of("calibration")
    assert np.histogram(chart.series[0].x, [0, 0.03, 0.15, 1])[0].min() >= 2
