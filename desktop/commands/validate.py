"""`glycast validate`: how the current model does on a clinic's own patients."""

from argparse import Namespace

from desktop.commands.inputs import CommandInput
from desktop.commands.local_samples import checked_sample, choice_in, print_section
from desktop.commands.messages import tell
from engine.errors import GlycastError
from engine.models.card import measures_table
from engine.text.messages import message
from engine.training.local.performance import performance_of


def run(job: CommandInput, arguments: Namespace) -> None:
    local, current = checked_sample(job, choice_in(arguments))
    if local.shortfall and not local.can_be_measured:
        raise GlycastError(local.shortfall)
    performance = performance_of(current, local)
    print_section(
        message("training.current_named", name=current.manifest.name, version=current.saved.version),
        (performance.headline, *performance.sentences),
        (measures_table(performance.findings), *performance.findings.tables),
    )
    if local.shortfall:
        tell(message("training.too_uncertain", shortfall=local.shortfall))
