"""Rebuild trained_models/ from the public cohorts: python -m build.models [NAME ...]"""

import argparse
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec

from build.cohorts import load
from build.comparisons import comparisons
from engine.models.active import BUNDLED
from engine.text.languages import say
from engine.text.messages import Message
from engine.training.recipes import RECIPES
from engine.training.run import Run

SEED = 0
CACHE = Path(__file__).parents[1] / ".cache" / "models"


@dataclass(frozen=True)
class Bundled:
    recipe: str
    cohort: str
    others: tuple[str, ...] = ()


_POPULATIONS = ("nagala", "nhanes_future")
MODELS = {
    "future": Bundled("default", "rich_healthcare", _POPULATIONS),
    "undiagnosed": Bundled("default", "nhanes_undiagnosed"),
    "glucose": Bundled("default", "nhanes_glucose"),
    "questionnaire": Bundled("default", "brfss"),
    "future-progression": Bundled("progression", "rich_healthcare", _POPULATIONS),
    "future-reliability": Bundled("reliability", "rich_healthcare", _POPULATIONS),
    "undiagnosed-stacking": Bundled("stacking", "nhanes_undiagnosed_as_studied", ("nhanes_any_diabetes",)),
    "questionnaire-early_warning": Bundled("early_warning", "brfss"),
    "questionnaire-tabnet": Bundled("tabnet", "brfss"),
    "glucose-gadmp": Bundled("gadmp", "nhanes_glucose_as_studied", ("tianchi",)),
}


def build(name: str, fresh: bool) -> None:
    bundled, started = MODELS[name], time.monotonic()
    if fresh:
        shutil.rmtree(CACHE / name, ignore_errors=True)

    def progress(share: float | None = None, doing: Message | None = None, /) -> None:
        print(f"{name} {time.monotonic() - started:5.0f} s {share:4.0%} {say(doing or '')}")

    run = Run(
        seed=SEED,
        progress=progress,
        cache=CACHE / name,
        others={other: load(other) for other in bundled.others},
    )
    sample = load(bundled.cohort)
    saved = RECIPES[bundled.recipe].train(sample, run)
    if bundled.recipe == "default":
        card = saved.manifest.card
        findings = card.findings + comparisons(saved, sample, run)
        saved = saved.with_manifest(card=msgspec.structs.replace(card, findings=findings))
    saved.write_folder(BUNDLED / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all, or some of: {', '.join(MODELS)}")
    parser.add_argument(
        "--fresh", action="store_true", help="start again, and do not resume from finished steps"
    )
    arguments = parser.parse_args()
    for name in arguments.names or MODELS:
        build(name, arguments.fresh)


if __name__ == "__main__":
    main()
