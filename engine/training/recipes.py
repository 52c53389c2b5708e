"""The recipes on offer. Listing them loads no training library."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from engine.errors import GlycastError
from engine.models.links import Question
from engine.models.saved import SavedModel
from engine.training.onnx.export import export
from engine.training.run import Run
from engine.training.sample import Sample


@dataclass(frozen=True)
class Recipe:
    name: str
    module: str
    """Under `engine.training`. It has `fit(sample: Sample, run: Run) -> ModelDraft`."""
    title: str
    questions: tuple[Question, ...]
    full_minutes: float
    """Roughly how long it takes at full effort on two cores."""
    neural: bool = False

    @property
    def unavailable(self) -> str:
        """Why it cannot run here and how to get it, or "" if it can."""
        if self.neural and find_spec("torch") is None:
            return (
                f'The recipe "{self.name}" trains neural networks. Use the neural edition of Glycast or, '
                'in a checkout, run: pip install ".[neural]"'
            )
        return ""

    def check_for(self, question: Question) -> None:
        if question not in self.questions:
            raise GlycastError(f'The recipe "{self.name}" answers only: {", ".join(self.questions)}.')
        if self.unavailable:
            raise GlycastError(self.unavailable)

    def train(self, sample: Sample, run: Run) -> SavedModel:
        self.check_for(sample.question)
        draft = import_module(f"engine.training.{self.module}").fit(sample, run)
        return export(draft, sample, self.name, run)


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("default", "default.recipe", "Smooth curves with shallow monotone trees", tuple(Question), 5),
        Recipe(
            "progression",
            "studies.progression.recipe",
            "Survival models (progression study)",
            (Question.FUTURE,),
            15,
        ),
        Recipe(
            "reliability",
            "studies.reliability.recipe",
            "Tuned LightGBM (reliability study)",
            (Question.FUTURE,),
            5,
        ),
        Recipe(
            "stacking",
            "studies.stacking.recipe",
            "Stack with FT-Transformer (stacking study)",
            (Question.UNDIAGNOSED,),
            15,
            True,
        ),
        Recipe(
            "early_warning",
            "studies.early_warning.recipe",
            "Causal-guided stack (early-warning study)",
            (Question.QUESTIONNAIRE,),
            15,
        ),
        Recipe(
            "tabnet",
            "studies.early_warning.tabnet_recipe",
            "TabNet (early-warning study)",
            (Question.QUESTIONNAIRE,),
            5,
            True,
        ),
        Recipe(
            "gadmp",
            "studies.gadmp.recipe",
            "Group-informed TabNet (GADMP study)",
            (Question.GLUCOSE,),
            10,
            True,
        ),
    )
}


def recipe_named(name: str, question: Question) -> Recipe:
    """A recipe that can run here, for that question."""
    if name not in RECIPES:
        names = ", ".join(each.name for each in RECIPES.values() if question in each.questions)
        raise GlycastError(f'There is no recipe "{name}". For this question there are: {names}.')
    RECIPES[name].check_for(question)
    return RECIPES[name]
