"""The recipes on offer. Listing them loads no training library."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from engine.errors import GlycastError
from engine.models.links import Question
from engine.models.saved import SavedModel
from engine.text.messages import Message, message
from engine.training.onnx.export import export
from engine.training.run import Run
from engine.training.sample import Sample


@dataclass(frozen=True)
class Recipe:
    name: str
    module: str
    """Under `engine.training`. It has `fit(sample: Sample, run: Run) -> ModelDraft`."""
    questions: tuple[Question, ...]
    full_minutes: float
    """Roughly how long it takes at full effort on two cores."""
    neural: bool = False

    @property
    def title(self) -> Message:
        return Message(f"recipe_title.{self.name}")

    @property
    def unavailable(self) -> Message | None:
        """Why it cannot run here, and how to get it."""
        return message("recipe.neural", name=self.name) if self.neural and not find_spec("torch") else None

    def check_for(self, question: Question) -> None:
        if question not in self.questions:
            raise GlycastError("recipe.other_question", name=self.name, questions=", ".join(self.questions))
        if self.unavailable:
            raise GlycastError(self.unavailable)

    def train(self, sample: Sample, run: Run) -> SavedModel:
        self.check_for(sample.question)
        draft = import_module(f"engine.training.{self.module}").fit(sample, run)
        return export(draft, sample, self.name, run)


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("default", "default.recipe", tuple(Question), 5),
        Recipe("progression", "studies.progression.recipe", (Question.FUTURE,), 15),
        Recipe("reliability", "studies.reliability.recipe", (Question.FUTURE,), 5),
        Recipe("stacking", "studies.stacking.recipe", (Question.UNDIAGNOSED,), 15, neural=True),
        Recipe("early_warning", "studies.early_warning.recipe", (Question.QUESTIONNAIRE,), 15),
        Recipe("tabnet", "studies.early_warning.tabnet_recipe", (Question.QUESTIONNAIRE,), 5, neural=True),
        Recipe("gadmp", "studies.gadmp.recipe", (Question.GLUCOSE,), 10, neural=True),
    )
}


def recipe_named(name: str, question: Question) -> Recipe:
    """A recipe that can run here, for that question."""
    if name not in RECIPES:
        names = ", ".join(each.name for each in RECIPES.values() if question in each.questions)
        raise GlycastError("recipe.unknown", name=name, names=names)
    RECIPES[name].check_for(question)
    return RECIPES[name]
