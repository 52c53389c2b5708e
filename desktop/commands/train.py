"""`glycast train`: keep, recalibrate or refit the current model, and write the result."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from desktop.commands.inputs import CommandInput
from desktop.commands.local_samples import checked_sample, choice_in, print_section
from desktop.commands.messages import tell
from engine.errors import GlycastError
from engine.text.languages import say
from engine.text.messages import Message, message
from engine.training.local.performance import performance_of
from engine.training.local.verdict import TrainingMethod, Verdict
from engine.training.recipes import recipe_named
from engine.training.run import Run


def run(job: CommandInput, arguments: Namespace) -> None:
    choice = replace(choice_in(arguments), own_columns=tuple(arguments.predictor))
    method = TrainingMethod(arguments.recipe, arguments.minutes) if arguments.recipe else None
    output: Path = arguments.output
    if output.is_dir():
        raise GlycastError(
            "training.output_is_folder", folder=str(output), example=str(output / "local.glycast")
        )
    if method:
        recipe_named(method.recipe, choice.question)
    local, current = checked_sample(job, choice)
    if local.shortfall:
        raise GlycastError(local.shortfall)
    performance = performance_of(current, local)
    print_section(Message("training.current"), (performance.headline, *performance.sentences))

    from engine.training.local.training import train

    trained = train(local, current, method, Run(progress=_tell_progress))
    trained.model.with_manifest(name=output.stem).write_file(output)
    verdict = "better" if trained.verdict is Verdict.BETTER else "keep"
    print_section(
        message("training.verdict", verdict=verdict),
        (trained.verdict.headline, *trained.reasons),
        trained.comparison.tables,
    )
    tell(message(f"training.wrote_{verdict if trained.is_new else 'unchanged'}", file=str(output)))


def _tell_progress(share: float | None = None, doing: Message | None = None, /) -> None:
    tell(f"{share:4.0%} {say(doing or '')}")
