"""The models that a workstation has, and which one answers each question."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path

from engine.models.links import Question
from engine.models.model import Model
from engine.models.saved import MANIFEST, SavedModel, read_model
from engine.variables.catalogue import Variable

BUNDLED = Path(str(files("trained_models")))
"""A question's default is the folder of that name; its second opinions are `question-recipe`."""


@cache
def bundled(name: str) -> SavedModel:
    return read_model(BUNDLED / name)


def second_opinions(question: Question) -> list[SavedModel]:
    return [bundled(path.parent.name) for path in sorted(BUNDLED.glob(f"{question}-*/{MANIFEST}"))]


@dataclass(frozen=True)
class ActiveModels:
    """The model for each question, loaded when it is first asked for."""

    population: str | None
    replacements: Mapping[Question, SavedModel] = field(default_factory=dict)
    _loaded: dict[Question, Model] = field(default_factory=dict, compare=False, repr=False)

    def __getitem__(self, question: Question) -> Model:
        if question not in self._loaded:
            saved = self.replacements.get(question) or bundled(question)
            self._loaded[question] = Model(saved, self.population)
        return self._loaded[question]

    @property
    def extra_variables(self) -> tuple[Variable, ...]:
        """The clinic's own inputs that these models read."""
        own = (variable for each in self.replacements.values() for variable in each.manifest.extra_variables)
        return tuple({variable.name: variable for variable in own}.values())

    def replaced_by(self, models: Iterable[SavedModel]) -> "ActiveModels":
        chosen = {model.manifest.question: model for model in models}
        return ActiveModels(self.population, {**self.replacements, **chosen})
