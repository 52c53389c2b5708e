"""What `train` and `validate` share: a sheet read as a local sample, and findings as text."""

import textwrap
from argparse import Namespace
from collections.abc import Iterable

from desktop.commands.inputs import CommandInput
from desktop.commands.messages import tell
from engine.models.card import CardTable, Words, cell_text
from engine.models.links import Question
from engine.models.model import Model
from engine.sheets.importing import interpret, settled
from engine.sheets.mapping import ColumnMapping, load_mapping
from engine.sheets.read.table import read_table
from engine.text.languages import say
from engine.text.messages import Message
from engine.training.local.check import check
from engine.training.local.outcome import OutcomeChoice
from engine.training.local.sample import LocalSample, local_sample_of_sheet

_WIDTH = 100


def choice_in(arguments: Namespace) -> OutcomeChoice:
    return OutcomeChoice(Question(arguments.question), arguments.outcome, arguments.years, arguments.onset)


def checked_sample(job: CommandInput, choice: OutcomeChoice) -> tuple[LocalSample, Model]:
    """The sample, whose check is printed, and the model that now answers its question."""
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
    local = local_sample_of_sheet(imported, choice, mapping, current, job.clinic, job.today)
    checked = check(local, current)
    print_section(Message("training.data"), (*checked.sentences, *checked.warnings), checked.tables)
    return local, current


def print_section(title: Message, sentences: Iterable[Words], tables: Iterable[CardTable] = ()) -> None:
    print(f"{say(title)}\n{'=' * len(say(title))}")
    for sentence in sentences:
        print(textwrap.fill(say(sentence), _WIDTH))
    for table in tables:
        rows = [[cell_text(cell) for cell in row] for row in (table.columns, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print(f"\n{say(table.title)}")
        for row in rows:
            print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
        if table.note:
            print(textwrap.fill(say(table.note), _WIDTH, initial_indent="  ", subsequent_indent="  "))
    print(flush=True)
