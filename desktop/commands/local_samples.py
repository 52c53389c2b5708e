"""What `train` and `validate` share: a sheet read as a study, and findings as text."""

import textwrap
from argparse import Namespace
from collections.abc import Iterable

from desktop.commands.inputs import CommandInput
from desktop.commands.messages import tell
from engine.models.card import CardTable, cell_text
from engine.models.links import Question
from engine.models.model import Model
from engine.sheets.importing import interpret, settled
from engine.sheets.mapping import ColumnMapping, load_mapping
from engine.sheets.read.table import read_table
from engine.training.local.check import check
from engine.training.local.outcome import OutcomeChoice
from engine.training.local.sample import LocalSample, local_sample_of_sheet

_WIDTH = 100


def choice_in(arguments: Namespace) -> OutcomeChoice:
    return OutcomeChoice(Question(arguments.question), arguments.outcome, arguments.years, arguments.onset)


def checked_study(job: CommandInput, choice: OutcomeChoice) -> tuple[LocalSample, Model]:
    """The study, whose check is printed, and the model that now answers its question."""
    current = job.models[choice.question]
    # This refuses a missing population now, and not after a long file has been read.
    _ = current.calibration
    mapping = ColumnMapping() if job.mapping is None else load_mapping(job.mapping)
    table = read_table(job.file, mapping)
    choice = choice.among(table.columns)
    own = current.manifest.extra_variables
    imported = settled(interpret(table, mapping, job.today, choice.reserved, current.inputs, own))
    for note in imported.notes:
        tell(note)
    study = local_sample_of_sheet(imported, choice, mapping, current, job.clinic, job.today)
    checked = check(study, current)
    print_section("The data", (*checked.sentences, *checked.warnings), checked.tables)
    return study, current


def print_section(title: str, sentences: Iterable[str], tables: Iterable[CardTable] = ()) -> None:
    print(f"{title}\n{'=' * len(title)}")
    for sentence in sentences:
        print(textwrap.fill(sentence, _WIDTH))
    for table in tables:
        rows = [table.columns, *([cell_text(cell) for cell in row] for row in table.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print(f"\n{table.title}")
        for row in rows:
            print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
        if table.note:
            print(textwrap.fill(table.note, _WIDTH, initial_indent="  ", subsequent_indent="  "))
    print(flush=True)
