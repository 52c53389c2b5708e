"""The grammar of `train` and `validate`. It loads nothing heavy, so that the window starts at once."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

QUESTIONS = ("future", "undiagnosed", "glucose", "questionnaire")


def add_training_commands(command: Callable[[str, str, str], ArgumentParser]) -> None:
    """`command` adds one by its name, its summary and more about it."""
    train = command(
        "train",
        "fit a model to your own patients",
        "It needs 100 cases. It keeps, recalibrates or refits the current model, as far as the data justify.",
    )
    _add_outcome(train)
    train.add_argument("--recipe", metavar="NAME", help="train with this study's method instead")
    train.add_argument("--minutes", type=float, metavar="N", help="roughly how long the recipe may take")
    train.add_argument(
        "--predictor",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column of your own that a refit may learn from; once for each",
    )
    train.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="MODEL",
        help="the model file to write, for --model or the window's Models screen",
    )

    validate = command(
        "validate", "measure a model on your own patients", "Nothing is trained, changed or written."
    )
    _add_outcome(validate)


def training_mistake(arguments: Namespace) -> str | None:
    """What is wrong with a combination of options, if anything."""
    if arguments.onset and arguments.years is None:
        return "--onset says what --years means, so give --years COLUMN too"
    if getattr(arguments, "minutes", None) is not None and not (arguments.recipe and arguments.minutes > 0):
        return "--minutes is a recipe's time budget, so give --recipe NAME and a number above 0"
    return None


def _add_outcome(command: ArgumentParser) -> None:
    command.add_argument(
        "--question", required=True, choices=QUESTIONS, metavar="Q", help="one of: %(choices)s"
    )
    command.add_argument(
        "--outcome", required=True, metavar="COLUMN", help="the header of the column that says what happened"
    )
    command.add_argument("--years", metavar="COLUMN", help="the header of the time of the last check")
    command.add_argument("--onset", action="store_true", help="for a case, --years is the time of diagnosis")
