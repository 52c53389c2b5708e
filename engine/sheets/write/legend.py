"""The columns of a results file, and what a workbook's legend says of them."""

from engine.assessment.answers import model_used, within_words
from engine.assessment.assessment import Assessment, band_limits
from engine.assessment.codes import Band, Status
from engine.models.links import YEARS, Question
from engine.sheets.write.table import ColumnHeading
from engine.variables.catalogue import Variable
from engine.variables.wording import Wording

_RED, _AMBER, _GREEN, _GREY = "#F8D7D1", "#FCEBC8", "#D8F0E7", "#E6E9EE"
_WORDS = 60
_NAME = 24

RESULTS = (
    ColumnHeading("patient_id", meaning="The id as it was typed.", width=16),
    ColumnHeading(
        "status",
        meaning=(
            "urgent: a clinician should see this today.\n"
            "not_eligible: under 18, pregnant, or already diagnosed.\n"
            "diabetes_range: a result is in the diabetes range. Confirm it with a second test.\n"
            "needs_review: an entry is missing, impossible or unreadable. The notes name it.\n"
            "assessed: the risks apply. No other status has any."
        ),
        width=16,
        tints={
            Status.URGENT: _RED,
            Status.DIABETES_RANGE: _RED,
            Status.NEEDS_REVIEW: _AMBER,
            Status.NOT_ELIGIBLE: _GREY,
        },
    ),
    ColumnHeading(
        "next_step", meaning="What the guideline asks for. A low risk never cancels a test.", width=_WORDS
    ),
    ColumnHeading("next_test_due", "date", "When the next blood test is due, counted from the last one."),
    ColumnHeading(
        "notes", meaning="What decided the status, and what to know about the figures.", width=_WORDS
    ),
    *(
        ColumnHeading(
            f"risk_{year}y",
            "probability",
            f"The chance of developing diabetes by the end of year {year}, from 0 to 1: 0.18 is 18 in 100.",
        )
        for year in YEARS
    ),
    ColumnHeading(
        "risk_band",
        meaning="low, raised or high. Prediabetes and past gestational diabetes are never low.",
        tints={Band.LOW: _GREEN, Band.RAISED: _AMBER, Band.HIGH: _RED},
    ),
    ColumnHeading(
        "undiagnosed_risk",
        "probability",
        "The chance of having diabetes now. Blank for people with a recent fasting glucose, OGTT or HbA1c.",
    ),
    ColumnHeading(
        "questionnaire_risk",
        "probability",
        "How common diagnosed diabetes is among people who answer alike. It needs general health.",
    ),
    ColumnHeading(
        "glucose_estimate",
        "number",
        "What a fasting glucose might show, in mmol/L, from other blood results. It is not a test result.",
    ),
    ColumnHeading("glucose_low", "number", "The lower end of the estimate's 90% interval."),
    ColumnHeading("glucose_high", "number", "The upper end of the estimate's 90% interval."),
    ColumnHeading("drivers", meaning="The main reasons for the risk.", width=_WORDS),
    ColumnHeading("suggestion", meaning="The first change that would lower the risk.", width=_WORDS // 2),
    ColumnHeading("suggested_risk_5y", "probability", "The five-year risk with that change."),
)


def input_heading(variable: Variable) -> ColumnHeading:
    if variable.kind == "text":
        return ColumnHeading(variable.header, meaning=f"{variable.label}, as it was typed.", width=_NAME)
    meaning = f"{variable.label}, as it was understood. Blank if unknown or unusable."
    if variable.answers:
        return ColumnHeading(variable.header, meaning=meaning)
    return ColumnHeading(variable.header, "date" if variable.kind == "date" else "number", meaning)


def population(assessment: Assessment) -> str:
    return Wording()(model_used(assessment.models[Question.FUTURE]).population)


def about(assessment: Assessment) -> list[tuple[str, str]]:
    clinic = assessment.clinic
    models = {each: assessment.models[each] for each in Question if (assessment.figures(each) > 0).any()}
    raised, high = (100 * band_limits(clinic, assessment.horizon)).round(2)
    within = Wording()(within_words(assessment.horizon))
    triage = [
        ("Clinic", clinic.name),
        ("Source", assessment.cohort.source),
        ("Assessed on", assessment.today.isoformat()),
        ("Population", population(assessment)),
        ("Guideline", clinic.guideline.upper()),
        ("Bands", f"raised from {raised:g} in 100, high from {high:g}, {within}"),
        *(
            (f"Model for {question}", f"{model.manifest.name}, version {model.saved.version}")
            for question, model in models.items()
        ),
        ("Blank cells", "An answer that does not apply, or an unknown input. Never zero, and never no."),
        ("Use", "Glycast supports a clinician's decision. It makes no diagnosis."),
    ]
    return [(label, text) for label, text in triage if text]
