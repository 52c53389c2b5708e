"""The public cohorts as samples. The setting GLYCAST_COHORTS names the folder that holds their files."""

from collections.abc import Callable
from functools import cache

from build.cohorts import checkups, nhanes, surveys
from engine.training.sample import Sample

_LOADERS: dict[str, Callable[[], Sample]] = {
    "rich_healthcare": checkups.rich_healthcare,
    "nagala": checkups.nagala,
    "tianchi": checkups.tianchi,
    "brfss": surveys.brfss,
    "nhanes_undiagnosed": lambda: nhanes.with_every_input(nhanes.undiagnosed()),
    "nhanes_undiagnosed_as_studied": nhanes.undiagnosed,
    "nhanes_any_diabetes": nhanes.any_diabetes,
    "nhanes_glucose": lambda: nhanes.with_every_input(nhanes.glucose(), "random_glucose"),
    "nhanes_glucose_as_studied": nhanes.glucose,
    "nhanes_future": nhanes.without_diabetes,
}


@cache
def load(name: str) -> Sample:
    return _LOADERS[name]()
