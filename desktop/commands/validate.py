"""`glycast validate`: how the current model does on a clinic's own patients."""

from argparse import Namespace

from desktop.commands.inputs import CommandInput
from desktop.commands.local_samples import checked_study, choice_in, print_section
from desktop.commands.messages import tell
from engine.errors import GlycastError
from engine.models.card import measures_table
from engine.training.local.performance import performance_of


def run(job: CommandInput, arguments: Namespace) -> None:
    study, current = checked_study(job, choice_in(arguments))
    if not study.can_be_measured:
        raise GlycastError(study.shortfall)
    performance = performance_of(current, study)
    print_section(
        f"The current model: {current.manifest.name} ({current.saved.version})",
        (performance.headline, *performance.sentences),
        (measures_table(performance.findings), *performance.findings.tables),
    )
    if study.shortfall:
        tell(f"These figures are too uncertain to act on. {study.shortfall}")
