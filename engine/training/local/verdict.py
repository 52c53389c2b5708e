"""What training comes to, in words. The window reads this without loading a training library."""

from dataclasses import dataclass
from enum import StrEnum

from engine.models.card import Findings
from engine.models.saved import SavedModel
from engine.text.messages import Message
from engine.training.evaluation import Predictions


class Rung(StrEnum):
    """The ladder of Vergouwe et al. 2017 (Stat Med 36:4529), from the least change to the most."""

    KEEP = "keep"
    LEVEL = "level"
    BASELINE = "baseline"
    SLOPE = "slope"
    EXTEND = "extend"

    @property
    def described(self) -> Message:
        return Message(f"rung.{self}")


class Verdict(StrEnum):
    BETTER = "better"
    KEEP = "keep"
    UNRELATED = "unrelated"


@dataclass(frozen=True)
class TrainingMethod:
    """A study's recipe in place of the ladder."""

    recipe: str
    minutes: float | None = None
    """Roughly how long it may take. Without a limit, the recipe runs at the study's full size."""


@dataclass(frozen=True)
class Trained:
    verdict: Verdict
    reasons: tuple[Message, ...]
    model: SavedModel
    is_new: bool
    """If not, `model` gives the current model's answers."""
    comparison: Findings
    """The two models on patients that neither had seen."""
    held_out: tuple[Predictions, ...] = ()
    """The current model's predictions, and any new one's, each made without that patient; else NaN."""

    @property
    def headline(self) -> Message:
        return Message(
            "verdict.corrected" if self.is_new and not self.held_out else f"verdict.{self.verdict}"
        )
