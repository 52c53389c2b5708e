"""The few words that a ruling is made of."""

from enum import StrEnum

from engine.text.messages import Message


class _Coded(StrEnum):
    @property
    def code(self) -> int:
        """How a cohort's arrays hold it: its position."""
        return list(type(self)).index(self)

    @property
    def words(self) -> Message:
        return Message(f"{type(self).__name__.lower()}.{self}")


class Status(_Coded):
    """In order of precedence."""

    URGENT = "urgent"
    NOT_ELIGIBLE = "not_eligible"
    DIABETES_RANGE = "diabetes_range"
    NEEDS_REVIEW = "needs_review"
    ASSESSED = "assessed"


class Band(_Coded):
    LOW = "low"
    RAISED = "raised"
    HIGH = "high"


NO_BAND = -1


class Step(_Coded):
    """What happens next. A guideline says when each applies."""

    SEE_TODAY = "see_today"
    DEAD = "dead"
    KNOWN_DIABETES = "known_diabetes"
    PREGNANT = "pregnant"
    UNDER_18 = "under_18"
    REVIEW_FOR_DIAGNOSIS = "review_for_diagnosis"
    REVIEW_DISAGREEMENT = "review_disagreement"
    REVIEW_IN_PREGNANCY = "review_in_pregnancy"
    CONFIRM = "confirm"
    CORRECT_ENTRIES = "correct_entries"
    TEST_FASTING = "test_fasting"
    TEST_NOT_HBA1C = "test_not_hba1c"
    TEST_OVERDUE = "test_overdue"
    TEST_OVERDUE_PREDIABETES = "test_overdue_prediabetes"
    TEST = "test"
    RETEST_UNCONFIRMED = "retest_unconfirmed"
    RETEST_PREDIABETES = "retest_prediabetes"
    RETEST = "retest"
    SCREEN_LATER = "screen_later"
    # Only stored assessments have these two.
    TEST_AFTER_RANDOM = "test_after_random"
    TEST_GLUCOSE = "test_glucose"

    @property
    def is_test_first(self) -> bool:
        return self.startswith("test")
