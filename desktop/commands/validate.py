"""`glycast validate`: how the current model does on a clinic's own patients."""

from argparse import Namespace

from desktop.commands.inputs import CommandInput
from desktop.commands.local_samples import (
    check_outputs,
    checked_sample,
    choice_in,
    print_section,
    write_document,
    write_sheet,
)
from desktop.commands.messages import tell
from engine.errors import GlycastError
from engine.models.card import measures_table
from engine.text.messages import message
from engine.training.exports import predictions_for_export, tables_for_export
from engine.training.local.check import described
from engine.training.local.performance import performance_of
from engine.training.local.shown import predict_shown


def run(job: CommandInput, arguments: Namespace) -> None:
    check_outputs(job, arguments, arguments.output)
    local, current = checked_sample(job, choice_in(arguments))
    if local.shortfall and not local.can_be_measured and not arguments.output:
        raise GlycastError(local.shortfall)
    predictions = predict_shown(current, local.sample)
    performance = performance_of(current, local, predictions)
    tables = [
        each for each in (measures_table(performance.findings), *performance.findings.tables) if each.rows
    ]
    print_section(
        message("training.current_named", name=current.manifest.name, version=current.saved.version),
        (performance.headline, *performance.sentences),
        tables,
    )
    if local.shortfall:
        tell(message("training.too_uncertain", shortfall=local.shortfall))
    if arguments.output:
        from desktop.models.documents import validation_report

        write_document(
            job, lambda: validation_report(local, current, performance, job.today), arguments.output
        )
    if arguments.tables:
        write_sheet(
            tables_for_export([*described(local, current).tables, *tables], local.reading), arguments.tables
        )
    if arguments.predictions:
        write_sheet(predictions_for_export(local, [predictions]), arguments.predictions)
