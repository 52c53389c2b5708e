"""The evidence on paper: a model's dossier, and the report of a validation."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication

from desktop.models.words import bulleted, identity, sections, tables
from desktop.report.document import Document, Heading, Paragraph
from desktop.report.letterhead import Letterhead
from desktop.report.output import feed_of, to_pdf
from desktop.report.pages import Page, PaperSheet
from engine.clinic import Clinic
from engine.models.card import CardTable, Figure, is_local_limit, key_of, measures_table
from engine.models.model import Model
from engine.models.saved import SavedModel
from engine.text.languages import say
from engine.text.messages import Message
from engine.training.local_models import origin_of
from engine.variables.wording import Wording

if TYPE_CHECKING:
    from engine.training.local.performance import Performance
    from engine.training.local.sample import LocalSample

Blocks = Iterator[Heading | Paragraph | CardTable | Figure]
_OF_THE_PATIENTS = (
    "who_was_counted",
    "baseline_by_outcome",
    "how_these_patients_differ",
    "predictors_left_out",
)


def card_document(model: SavedModel) -> Document:
    findings = _findings(tables(model), model.manifest.card.findings.figures)
    blocks = [*_prose(sections(model)), *findings, *(_signatures() if model.manifest.local else ())]
    return Document(model.manifest.name, blocks, identity(model), has_patients=False)


def validation_report(
    local: "LocalSample", current: Model, performance: "Performance", today: date
) -> Document:
    """At any sample size. What the patients are too few for is left out, and the limits say so."""
    from engine.training.local.check import described

    inherited = (each for each in current.manifest.card.limits if not is_local_limit(each))
    limits = (*filter(None, [local.shortfall]), *local.sample.provenance.limits, *inherited)
    counted = Message(f"usable.{local.sample.question}", {"patients": local.patients, "cases": local.cases})
    prose = {
        QCoreApplication.translate("models", "Conclusion"): "\n".join(
            map(say, (performance.headline, counted, *performance.sentences))
        ),
        QCoreApplication.translate(
            "models", "The model"
        ): f"{say(origin_of(current))}. {current.manifest.card.purpose}",
        QCoreApplication.translate("models", "How the data were read"): bulleted(local.reading),
        QCoreApplication.translate("models", "Limits"): bulleted(limits),
    }
    found = (
        *described(local, current).tables,
        measures_table(performance.findings),
        *performance.findings.tables,
    )
    blocks = [*_prose(prose), *_findings(found, performance.findings.figures), *_signatures()]
    subtitle = QCoreApplication.translate("models", "{model} Checked {day}.")
    return Document(
        QCoreApplication.translate("models", "Validation report"),
        blocks,
        subtitle.format(model=identity(current.saved), day=today.isoformat()),
        has_patients=False,
    )


def write_pdf(document: Document, clinic: Clinic, path: Path) -> None:
    def feed() -> Generator[Page | float | None, None, None]:
        yield from feed_of((yield from document.pages(clinic.paper, Letterhead(clinic, Wording()))))

    for _ in to_pdf(feed(), PaperSheet(clinic.paper, document.landscape), path, document.title):
        pass


def _prose(parts: Mapping[str, str]) -> Blocks:
    for heading, text in parts.items():
        yield from (Heading(heading), Paragraph(text)) if text else ()


def _findings(found: Iterable[CardTable], figures: Sequence[Figure]) -> Blocks:
    found = [each for each in found if each.rows]
    patients = [each for each in found if key_of(each.title) in _OF_THE_PATIENTS]
    for heading, parts in (
        (QCoreApplication.translate("models", "Participants"), patients),
        (QCoreApplication.translate("models", "Results"), [each for each in found if each not in patients]),
        (QCoreApplication.translate("models", "Charts"), figures),
    ):
        if parts:
            yield Heading(heading)
            yield from parts


def _signatures() -> Blocks:
    roles = (
        QCoreApplication.translate("models", "Analysed by"),
        QCoreApplication.translate("models", "Reviewed by"),
        QCoreApplication.translate("models", "Approved by"),
    )
    columns = (
        QCoreApplication.translate("models", "Role"),
        QCoreApplication.translate("models", "Name"),
        QCoreApplication.translate("models", "Signature"),
        QCoreApplication.translate("models", "Date"),
    )
    yield Heading(QCoreApplication.translate("models", "Sign-off"))
    yield CardTable("", columns, tuple((role, None, None, None) for role in roles))
