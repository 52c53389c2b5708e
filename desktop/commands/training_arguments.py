"""The grammar of `train` and `validate`. It loads nothing heavy, so that the window starts at once."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

QUESTIONS = ("future", "undiagnosed", "glucose", "questionnaire")
_OF_OUTCOMES = (
    "outcome",
    "years",
    "onset",
    "prevalence",
    "recipe",
    "minutes",
    "predictor",
    "subgroup",
    "predictions",
)


def add_training_commands(command: Callable[[str, str, str], ArgumentParser]) -> None:
    """`command` adds one by its name, its summary and more about it."""
    train = command(
        "train",
        "fit a model to your own patients",
        "It needs 20 cases. It keeps, recalibrates or extends the current model, as far as the data justify.",
    )
    _add_outcome(train)
    train.add_argument(
        "--no-outcomes",
        action="store_true",
        help="correct future risk for your laboratory alone, from a whole check-up population",
    )
    train.add_argument("--recipe", metavar="NAME", help="train with this study's method instead")
    train.add_argument("--minutes", type=float, metavar="N", help="roughly how long the recipe may take")
    train.add_argument(
        "--predictor",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column of your own that the model may be extended with; once for each",
    )
    train.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="MODEL",
        help="the model file to write, for --model or the window's Models screen",
    )

    train.add_argument(
        "--dossier", type=Path, metavar="FILE.pdf", help="also write the model's card, to sign"
    )

    validate = command("validate", "measure a model on your own patients", "Nothing is trained or changed.")
    _add_outcome(validate)
    validate.add_argument(
        "-o", "--output", type=Path, metavar="REPORT.pdf", help="write the validation report"
    )


def training_mistake(arguments: Namespace) -> str | None:
    """What is wrong with a combination of options, if anything."""
    given = {name for name, value in vars(arguments).items() if value is not None and value != []}
    time = "onset" if arguments.onset else "last-check"
    if getattr(arguments, "no_outcomes", False):
        if extra := [name for name in _OF_OUTCOMES if name in given]:
            return f"--no-outcomes takes no --{time if extra[0] == 'onset' else extra[0]}"
        if arguments.sampling == "case-control":
            return "--no-outcomes needs a whole check-up population, and not a case-control sample"
        return None if arguments.question in (None, "future") else "--no-outcomes is for --question future"
    if missing := [f"--{name}" for name in ("question", "outcome") if name not in given]:
        return f"the following arguments are required: {', '.join(missing)}"
    if "onset" in given and "years" not in given:
        return f"--{time} says what --years means, so give --years COLUMN too"
    if "minutes" in given and not (arguments.recipe and arguments.minutes > 0):
        return "--minutes is a recipe's time budget, so give --recipe NAME and a number above 0"
    if (arguments.sampling == "case-control") != ("prevalence" in given):
        return "--sampling case-control and --prevalence, the share of cases among all patients, go together"
    if "prevalence" in given and arguments.question == "glucose":
        return "--sampling case-control is for a question that has cases, and glucose has none"
    return None


def _add_outcome(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--question", choices=QUESTIONS, metavar="Q", help="one of: %(choices)s")
    add("--outcome", metavar="COLUMN", help="the header of the column that says what happened")
    add("--years", metavar="COLUMN", help="the header of the time of the last check")
    time = command.add_mutually_exclusive_group().add_argument
    time("--onset", action="store_const", const=True, help="for a case, --years is the time of diagnosis")
    time(
        "--last-check",
        dest="onset",
        action="store_const",
        const=False,
        help="--years is only the last check (the default, unless the sheet casts doubt on it)",
    )
    add(
        "--sampling",
        choices=("everyone", "case-control"),
        help="who is in the sheet (default: everyone, unless the sheet casts doubt on it)",
    )
    add("--prevalence", type=_share, metavar="SHARE", help="of cases among all patients, as 0.02 or 2%%")
    add("--subgroup", action="append", default=[], metavar="COLUMN", help="report by this column too")
    add("--tables", type=Path, metavar="FILE", help="write every table to a .csv or .xlsx")
    add("--predictions", type=Path, metavar="FILE", help="write each patient's held-out risks there")


def _share(text: str) -> float:
    with suppress(ValueError):
        share = float(text.replace(",", ".").removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 < share < 1:
            return share
    raise ArgumentTypeError(f"{text} is not a share between 0 and 1: write it as 0.02 or 2%")
