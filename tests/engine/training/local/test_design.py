import numpy as np
import pytest

from engine.errors import GlycastError
from engine.text.languages import say
from engine.training.evaluation.outcomes import ratio_of
from engine.training.local.outcome import Sampling

IDS = np.repeat(np.arange(4), 3)
DATES = ["2020-01-01", "2021-01-01", "2022-01-01"] * 4


def followed(local):
    sample = local.sample
    return [tuple(row) for row in np.column_stack([sample.target, sample.healthy_at, sample.years]).round(1)]


@pytest.mark.parametrize("order", [1, -1], ids=["earliest first", "latest first"])
@pytest.mark.parametrize(
    ("outcome", "years", "case", "other"),
    [
        ([1, 1, 1], [3, 2, 1], (1, 0, 3), (0, 0, 3)),
        ([1, 1, 1], [2, 1, 0], (1, 0, 2), (0, 0, 2)),
        ([1, 1, 1], [3, 3, 3], (1, 0, 3), (0, 0, 3)),
        ([0, 0, 1], [1, 1, 1], (1, 2, 3), (0, 0, 3)),
        ([0, 0, 1], [0, 1, 2], (1, 1, 2), (0, 0, 2)),
        ([1, 1, 1], [0, 1, 2], (1, 0, 2), (0, 0, 2)),
    ],
    ids=["to the end", "down to the last", "repeated", "to the next visit", "since the first", "ever a case"],
)
def test_a_patient_counts_once_from_their_first_visit(local_sample_with, order, outcome, years, case, other):
    columns = {"patient_id": IDS, "visit_date": DATES, "outcome": outcome * 3 + [0] * 3, "years": years * 4}
    columns["age"] = [50, 51, 52] * 4
    local = local_sample_with({name: each[::order] for name, each in columns.items()}, time="years")
    assert followed(local)[::order] == [case] * 3 + [other]
    assert set(local.sample.cohort.values("age")) == {50}
    assert local.left_out == {"left_out.later_visit": 8}


def test_undated_rows_that_disagree_are_refused(local_sample_with):
    with pytest.raises(GlycastError, match="visit_date"):
        local_sample_with({"patient_id": IDS, "outcome": [0, 0, 1] * 4, "years": [1] * 12}, time="years")


@pytest.mark.parametrize(
    "header", ["time_to_event_years", "Survival time (years)", "yearsToDiagnosis", "years_to_diabetes"]
)
def test_a_header_that_speaks_of_onset_has_to_be_settled(local_sample_with, header):
    columns = {"outcome": [1, 0], header: [3, 4]}
    with pytest.raises(GlycastError, match=r"--onset.*--last-check"):
        local_sample_with(columns, time=header)
    assert followed(local_sample_with(columns, time=header, onset=False))[0] == (1, 0, 3)


def test_the_dead_are_free_of_diabetes_only_as_far_as_is_known(local_sample_with):
    columns = {
        "outcome": ["yes", "died", "no", ""],
        "deceased": ["no", "", "yes", "yes"],
        "years": [2, 3, 4, 2],
    }
    local = local_sample_with(columns, time="years", own_columns=("deceased",))
    assert followed(local) == [(1, 0, 2), (0, 0, 3), (0, 0, 4)]
    assert local.left_out == {"left_out.died": 1} and not any(
        "deceased" in each for each in local.sample.predictors
    )
    assert "2 patients died" in say(local.reading[-1])


def test_a_legend_may_code_deaths_but_an_outcome_may_not_count_them(local_sample_with):
    header = "status (0 = no, 1 = diabetes, 2 = death)"
    local = local_sample_with({header: [0, 1, 2], "years": [2] * 3}, header, "years")
    assert local.sample.target.tolist() == [0, 1, 0] and "1 patients died" in say(local.reading[-1])
    with pytest.raises(GlycastError, match="counts deaths"):
        local_sample_with({"diabetes_or_death": [0, 1], "years": [2, 2]}, "diabetes_or_death", "years")


def test_ages_worked_out_as_of_today_are_refused(local_sample_with):
    columns = {"age": ["", ""], "birth_date": ["1970-03-25"] * 2, "outcome": [1, 0], "years": [5, 5]}
    with pytest.raises(GlycastError, match="today's"):
        local_sample_with(columns, time="years")


def test_controls_stand_for_their_population_and_stay_on_one_side_of_a_fold(local_sample_with):
    columns = {"outcome": np.arange(250) < 50, "years": [3] * 250}
    local = local_sample_with(columns, time="years", sampling=Sampling.CASE_CONTROL, prevalence=0.03)
    sample = local.sample
    assert (local.patients, local.cases) == (250, 50) and sample.target.mean() == pytest.approx(
        0.03, abs=1e-4
    )
    assert not any(
        set(sample.person[learning]) & set(sample.person[testing]) for learning, testing in sample.folds(5, 0)
    )
    with pytest.raises(GlycastError, match="above this sheet's own"):
        local_sample_with(columns, time="years", sampling=Sampling.CASE_CONTROL, prevalence=0.3)


def test_sites_and_periods_are_found_and_no_subgroup_names_a_patient(local_sample_with):
    columns = {
        "outcome": np.arange(120) % 5 == 0,
        "years": [3] * 120,
        "Clinic": ["North", "south", "South"] * 40,
        "visit_date": [f"{2018 + row // 40}-03-{1 + row % 28:02}" for row in range(120)],
        "neck": np.linspace(30, 45, 120).round(1),
    }
    groups = local_sample_with(columns, time="years", subgroups=("neck",)).groups
    assert {say(each.title): [int(rows.sum()) for _, rows in each] for each in groups} == {
        "Site": [40, 80],
        "Period": [40] * 3,
        "neck": [40] * 3,
    }
    with pytest.raises(GlycastError, match="does not divide"):
        local_sample_with(columns, time="years", subgroups=("patient_id",))


def test_an_outcome_headed_event_has_to_be_settled_unless_all_were_followed_alike(local_sample_with):
    with pytest.raises(GlycastError, match="--onset"):
        local_sample_with({"event": [1, 0, 0, 1], "years": [3, 4, 2, 1]}, "event", "years")
    assert len(local_sample_with({"event": [1, 0, 0, 1], "years": [3] * 4}, "event", "years").sample) == 4


def test_the_interval_of_observed_over_expected_allows_for_sampled_controls():
    rng, held = np.random.default_rng(0), []
    risk = rng.beta(0.3, 6, 20_000)
    for _ in range(200):
        is_case = rng.random(len(risk)) < risk
        people = np.append(np.flatnonzero(is_case), rng.choice(np.flatnonzero(~is_case), 100, replace=False))
        rows = np.append(people[:-100], np.repeat(people[-100:], (~is_case).sum() // 100))
        ratio = ratio_of(is_case[rows] * 1.0, risk[rows], rows)
        held.append(ratio.low <= 1 <= ratio.high)
    assert np.mean(held) > 0.9
