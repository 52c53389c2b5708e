from datetime import date

import numpy as np
import pytest

from engine.assessment.codes import NO_BAND, Band, Status, Step
from engine.assessment.rules.history import History
from engine.variables.cohort import Cohort
from engine.variables.wording import Wording

say = Wording()
YOUNG = {"age": 28, "bmi": 21}


def mg(value):
    return (value, "mg/dL")


@pytest.mark.parametrize(
    ("entries", "status"),
    [
        ({"symptoms": "yes", "known_diabetes": "yes"}, "urgent"),
        ({"fasting_glucose": 16.7}, "urgent"),
        ({"fasting_glucose": 16.6}, "diabetes_range"),
        ({"random_glucose": mg(300)}, "urgent"),
        ({"random_glucose": mg(299)}, "diabetes_range"),
        ({"ogtt_glucose": 1.0}, "urgent"),
        ({"fasting_glucose": 2.9}, "urgent"),
        ({"fasting_glucose": 3.0}, "assessed"),
        ({"fasting_glucose": mg(53)}, "urgent"),
        ({"fasting_glucose": mg(54)}, "assessed"),
        ({"fasting_glucose": 0.9}, "needs_review"),
        ({"fasting_glucose": 95}, "needs_review"),
        ({"hba1c": 6.5, "pregnant": "yes"}, "urgent"),
        ({"hba1c": 6.5, "age": 17}, "urgent"),
        ({"hba1c": 6.5, "age": 18}, "diabetes_range"),
        ({"hba1c": 6.5, "age": 170}, "diabetes_range"),
        ({"age": 17.9, "bmi": None}, "not_eligible"),
        ({"pregnant": "yes", "fasting_glucose": 6.9}, "not_eligible"),
        ({"known_diabetes": "yes", "hba1c": 8, "glucose_lowering_medication": "yes"}, "not_eligible"),
        ({"fasting_glucose": mg(126)}, "diabetes_range"),
        ({"fasting_glucose": mg(125)}, "assessed"),
        ({"fasting_glucose": (1.26, "g/L")}, "diabetes_range"),
        ({"fasting_glucose": 6.99}, "assessed"),
        ({"hba1c": (48, "mmol/mol")}, "diabetes_range"),
        ({"hba1c": (47, "mmol/mol")}, "assessed"),
        ({"ogtt_glucose": mg(200), "age": None, "sex": None, "bmi": None}, "diabetes_range"),
        ({"random_glucose": 11.1, "platelets": "clotted"}, "diabetes_range"),
        ({"platelets": "lots"}, "needs_review"),
        ({"sex": None}, "needs_review"),
        ({"bmi": 284}, "needs_review"),
        ({"bmi": None, "height": 165, "weight": 70}, "assessed"),
        ({"glucose_lowering_medication": "yes"}, "needs_review"),
        ({"symptoms": "no", "pregnant": "no", "known_diabetes": "no"}, "assessed"),
    ],
)
def test_the_first_rule_that_fits_decides_and_only_the_assessed_get_figures(assessed, typed, entries, status):
    result = assessed(typed(**entries))
    one = result.patient(0)
    assert one.status == status
    given = status == "assessed"
    assert (one.future is not None, np.isfinite(result.risks).any(), result.bands[0] != NO_BAND) == (
        given,
    ) * 3
    assert given or (not one.plans and result.drivers[0] == result.suggestion[0] == "" and result.notes[0])


def test_a_threshold_holds_in_single_precision(assessed):
    result = assessed(Cohort.of(age=50, sex=0, bmi=24, fasting_glucose=np.float32(5.6)))
    assert result.prediabetes[0]


@pytest.mark.parametrize(
    ("entries", "ada", "who"),
    [
        ({"fasting_glucose": 5.5}, False, False),
        ({"fasting_glucose": 5.6}, True, False),
        ({"fasting_glucose": mg(100)}, True, False),
        ({"fasting_glucose": mg(109)}, True, False),
        ({"fasting_glucose": mg(110)}, True, True),
        ({"hba1c": (38, "mmol/mol")}, False, False),
        ({"hba1c": (39, "mmol/mol")}, True, False),
        ({"hba1c": (42, "mmol/mol")}, True, True),
        ({"hba1c": 5.9}, True, False),
        ({"ogtt_glucose": mg(140), "fasting_glucose": 4.5}, True, True),
        ({"ogtt_glucose": mg(139)}, False, False),
    ],
)
def test_prediabetes_follows_the_guideline_and_is_never_low(assessed, typed, entries, ada, who):
    for guideline, expected in (("ada", ada), ("who", who)):
        one = assessed(typed(age=20, bmi=19, **entries), guideline=guideline).patient(0)
        assert (
            one.prediabetes == expected == ("Prediabetes" in say(one.headline)) == (one.referral is not None)
        )
        assert one.next_test_due == date(2028 if expected else 2030, 1, 2)
        assert not expected or one.future.band is not Band.LOW


@pytest.mark.parametrize(
    ("entries", "step", "due"),
    [
        ({"age": 35, "bmi": 19}, Step.TEST, "2027-01-02"),
        (YOUNG, Step.SCREEN_LATER, "2034-01-02"),
        ({"age": None, "bmi": 21, "birth_date": "1998-06-30"}, Step.SCREEN_LATER, "2033-06-30"),
        ({"age": 34, "bmi": 21, "visit_date": "2025-06-01"}, Step.TEST, "2026-06-01"),
        ({"age": 28, "bmi": 25}, Step.SCREEN_LATER, "2034-01-02"),
        ({"age": 28, "bmi": 25, "family_history": "yes"}, Step.TEST, "2027-01-02"),
        ({"age": 28, "bmi": 24.9, "family_history": "yes"}, Step.SCREEN_LATER, "2034-01-02"),
        ({"age": 28, "bmi": 23, "ethnicity": "asian"}, Step.TEST, "2027-01-02"),
        ({"age": 28, "bmi": 26, "hdl": mg(34)}, Step.TEST, "2027-01-02"),
        ({"age": 34, "bmi": 38}, Step.TEST, "2027-01-02"),
        (YOUNG | {"gestational_diabetes": "yes"}, Step.TEST, "2027-01-02"),
        (YOUNG | {"random_glucose": 7.8}, Step.TEST_AFTER_RANDOM, "2027-01-02"),
        ({"random_glucose": 5.0}, Step.TEST, "2027-01-02"),
        ({"random_glucose": mg(140), "hba1c": 5.2}, Step.RETEST, "2030-01-02"),
        (
            {"random_glucose": 9, "hba1c": 5.2, "hba1c_date": "2026-09-01"},
            Step.TEST_AFTER_RANDOM,
            "2027-01-02",
        ),
        ({"hba1c": 5.2, "anemia": "yes"}, Step.TEST_GLUCOSE, "2027-01-02"),
        ({"hba1c": 5.2, "hemoglobin": (11.9, "g/dL")}, Step.TEST_GLUCOSE, "2027-01-02"),
        ({"hba1c": 5.2, "hemoglobin": 125}, Step.RETEST, "2030-01-02"),
        ({"hba1c": 5.2, "hemoglobin": 125, "sex": "male"}, Step.TEST_GLUCOSE, "2027-01-02"),
        ({"hba1c": 5.2, "anemia": "yes", "fasting_glucose": 5}, Step.RETEST, "2030-01-02"),
        ({"hba1c": 5.8, "test_date": "2026-08-31"}, Step.RETEST_PREDIABETES, "2027-08-31"),
        ({"hba1c": 5.8, "visit_date": "2026-03-15"}, Step.RETEST_PREDIABETES, "2027-03-15"),
        ({"hba1c": 5.8, "visit_date": "2024-02-29"}, Step.TEST_OVERDUE_PREDIABETES, "2025-02-28"),
        ({"hba1c": 5.2, "test_date": "2025-03-01"}, Step.RETEST, "2028-03-01"),
        ({"hba1c": 5.2, "test_date": "2023-03-01"}, Step.TEST_OVERDUE, "2026-03-01"),
        ({"hba1c": 6.6, "test_date": "2023-03-01"}, Step.CONFIRM, "2023-03-01"),
        ({"hba1c": 6.6, "fasting_glucose": 7.2}, Step.REVIEW_FOR_DIAGNOSIS, "2027-01-02"),
    ],
)
def test_the_next_step_is_counted_from_the_date_of_the_test(patient, entries, step, due):
    one = patient(**entries)
    assert (one.step, one.next_test_due) == (step, date.fromisoformat(due))
    assert say(one.next_step).startswith(say(one.headline))


def test_a_low_risk_and_a_normal_estimate_never_cancel_a_test(patient):
    one = patient(age=36, bmi=19, alt=12)
    assert one.future.band is Band.LOW
    assert one.answers[2].figure < 5
    assert say(one.headline) == "Blood test first"


def test_a_due_date_is_not_counted_from_today_when_the_visit_date_is_in_doubt(assessed, typed):
    cohort = typed(hba1c=5.8)
    one = assessed(Cohort(1, cohort.columns, unsettled=frozenset({"visit_date"}))).patient(0)
    assert (one.step, one.next_test_due) == (Step.RETEST_PREDIABETES, None)


@pytest.mark.parametrize(
    ("entries", "prompted"),
    [
        ({"fasting_glucose": mg(110)}, True),
        ({"fasting_glucose": mg(109)}, False),
        ({"fasting_glucose": 5.7, "bmi": 35}, True),
        ({"hba1c": 6.0, "age": 59}, True),
        ({"hba1c": 6.0, "age": 60}, False),
        ({"hba1c": 6.0, "age": 24}, False),
        ({"hba1c": 5.7, "age": 65, "gestational_diabetes": "yes"}, True),
        ({"hba1c": 5.4, "bmi": 40, "gestational_diabetes": "yes"}, False),
    ],
)
def test_metformin_review_is_prompted_in_prediabetes_for_those_likeliest_to_gain(
    assessed, typed, entries, prompted
):
    assert ("metformin" in assessed(typed(**entries)).next_step[0]) == prompted


def test_a_result_over_twelve_months_old_no_longer_feeds_the_risk(patient):
    fresh, old = (patient(fasting_glucose=6.5, test_date=day) for day in ("2026-01-02", "2026-01-01"))
    assert fresh.future.figure == patient(fasting_glucose=6.5).future.figure
    assert old.future.figure == patient().future.figure
    assert old.future.band is Band.RAISED
    assert "not counted in this figure" in say(old.future.caveats[0])
    assert [each.used for each in old.inputs if each.name == "fasting_glucose"] == [False]


def test_staleness_is_counted_from_the_visit_and_not_from_today(patient):
    then = patient(fasting_glucose=6.5, test_date="2020-01-01", visit_date="2020-02-01")
    assert then.future.figure == patient(fasting_glucose=6.5).future.figure


@pytest.mark.parametrize(
    ("entries", "questions"),
    [
        ({}, "future undiagnosed"),
        ({"random_glucose": 6}, "future undiagnosed"),
        ({"wbc": 6}, "future undiagnosed glucose"),
        ({"hdl": 1.2, "ogtt_glucose": 6}, "future"),
        ({"hba1c": 5.3, "general_health": "fair"}, "future questionnaire"),
        ({"hba1c": 5.3, "hdl": 1.2, "test_date": "2025-01-01"}, "future undiagnosed"),
    ],
)
def test_each_question_is_answered_only_where_it_applies(assessed, typed, entries, questions):
    result = assessed(typed(**entries))
    answers = result.patient(0).answers
    assert " ".join(answer.question for answer in answers) == questions
    figures = [result.risk[0], result.undiagnosed_risk[0], result.glucose[0, 0], result.questionnaire_risk[0]]
    assert [each for each in figures if not np.isnan(each)] == pytest.approx(
        [each.figure for each in answers]
    )


def test_past_gestational_diabetes_is_never_low_and_reads_higher_than_the_figure(patient):
    future = patient(**YOUNG, gestational_diabetes="yes", fasting_glucose=4.5).future
    assert future.figure < 0.01
    assert future.band is Band.RAISED
    assert "higher than this figure" in say(future.caveats[0])


def test_a_clinic_sets_its_own_bands(assessed, typed):
    risk = float(assessed(typed()).risk[0])
    limits = [(risk * 1.01, 0.5), (risk, 0.5), (risk / 2, risk)]
    bands = [assessed(typed(), raised_from=raised, high_from=high).bands[0] for raised, high in limits]
    assert bands == [band.code for band in Band]


@pytest.mark.parametrize(
    ("entries", "ranged"),
    [
        ({"bmi": 35, "age": 79, "hba1c": 6.2}, False),
        ({"bmi": 35.1}, True),
        ({"age": 80}, True),
        ({"hba1c": 6.3}, True),
    ],
)
def test_a_range_is_shown_and_explained_where_few_were_studied(assessed, typed, entries, ranged):
    result = assessed(typed(fasting_glucose=5.5, **entries))
    future = result.patient(0).future
    assert (" to " in say(future.short), "Few similar people" in result.notes[0]) == (ranged, ranged)
    if ranged:
        assert future.range[0] < future.figure < future.range[1]
        assert future.range == pytest.approx([end[0] for end in result.risk_range])


def test_another_population_gets_the_range_of_the_three(assessed, typed):
    cohort = typed(fasting_glucose=6.2)
    three = [assessed(cohort, population=each).risk[0] for each in ("china", "japan", "us")]
    future = assessed(cohort, population="other").patient(0).future
    assert (future.figure, *future.range) == pytest.approx((three[0], min(three), max(three)))
    assert "validate it locally" in say(future.caveats[0])


def test_a_local_model_claims_nothing_past_its_horizon(assessed, typed, future_model):
    cohort = typed(fasting_glucose=6.0, bmi=29)
    result = assessed(cohort, future_model(horizon=3.4, local=True), population="other")
    future = result.patient(0).future
    assert np.isnan(result.risks[0]).tolist() == [False, False, False, True, True]
    assert (future.curve.years[-1], say(future.within), future.range) == (3, "within 3 years", None)
    assert future.figure < 0.15
    assert future.band is assessed(cohort).patient(0).future.band is Band.HIGH
    assert result.suggested_risk[0] < future.figure
    assert np.isnan(result.suggested_risk_5y[0])


@pytest.mark.parametrize(
    ("hba1c", "unresolved", "dismissed", "confirmed", "step"),
    [
        (5.2, 1, False, False, Step.CONFIRM),
        (6.8, 1, False, False, Step.REVIEW_FOR_DIAGNOSIS),
        (6.8, 0, True, False, Step.RETEST_UNCONFIRMED),
        (6.8, 0, False, True, Step.KNOWN_DIABETES),
    ],
)
def test_a_diabetes_range_result_stands_until_it_is_resolved(
    assessed, typed, hba1c, unresolved, dismissed, confirmed, step
):
    history = History(np.array([unresolved]), np.array([dismissed]), np.array([confirmed]))
    one = assessed(typed(hba1c=hba1c), history=history).patient(0)
    assert one.step is step
    if one.status is Status.ASSESSED:
        assert ("hba1c" in one.values, one.future.band, one.next_test_due) == (
            False,
            Band.RAISED,
            date(2027, 7, 2),
        )


@pytest.mark.parametrize(
    ("glucose", "status"),
    [
        ("<3.0", Status.URGENT),
        (mg("<54"), Status.URGENT),
        ("3.0", Status.ASSESSED),
        ("2.9999999", Status.ASSESSED),
    ],
)
def test_a_glucose_reported_as_under_the_urgent_limit_is_urgent(patient, glucose, status):
    assert patient(fasting_glucose=glucose).status is status
