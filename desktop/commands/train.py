"""`glycast train`: keep, recalibrate or refit the current model, and write the result."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from desktop.commands.inputs import CommandInput
from desktop.commands.local_samples import checked_study, choice_in, print_section
from desktop.commands.messages import tell
from engine.errors import GlycastError
from engine.training.local.performance import performance_of
from engine.training.local.verdict import TrainingMethod, Verdict
from engine.training.recipes import recipe_named
from engine.training.run import Run


def run(job: CommandInput, arguments: Namespace) -> None:
    choice = replace(choice_in(arguments), own_columns=tuple(arguments.predictor))
    method = TrainingMethod(arguments.recipe, arguments.minutes) if arguments.recipe else None
    output: Path = arguments.output
    if output.is_dir():
        raise GlycastError(f"{output} is a folder. Name a file, such as {output / 'local.glycast'}.")
    if method:
        recipe_named(method.recipe, choice.question)
    study, current = checked_study(job, choice)
    if study.shortfall:
        raise GlycastError(study.shortfall)
    performance = performance_of(current, study)
    print_section("The current model", (performance.headline, *performance.sentences))

    from engine.training.local.training import train

    trained = train(study, current, method, Run(progress=lambda share, doing: tell(f"{share:4.0%} {doing}")))
    trained.model.with_manifest(name=output.stem).write_file(output)
    verdict = "better" if trained.verdict is Verdict.BETTER else "keep"
    print_section(
        f"Verdict: {verdict}", (trained.verdict.headline, *trained.reasons), trained.comparison.tables
    )
    if not trained.is_new:
        tell(f"Wrote {output}, which gives the current model's answers.")
    elif trained.verdict is Verdict.BETTER:
        tell(f"Wrote {output}. Use it with --model, or import it on the Models screen.")
    else:
        tell(f"Wrote {output}, for its card. It is not recommended in place of the current model.")
