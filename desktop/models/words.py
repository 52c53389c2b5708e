"""What the questions and the parts of a card are called."""

from PySide6.QtCore import QCoreApplication

from engine.models.card import CardTable, measures_table
from engine.models.links import Question
from engine.models.model import Model
from engine.models.saved import SavedModel


def question_names() -> dict[Question, str]:
    tr = QCoreApplication.translate
    return {
        Question.FUTURE: tr("models", "Future risk"),
        Question.UNDIAGNOSED: tr("models", "Undiagnosed diabetes"),
        Question.GLUCOSE: tr("models", "Glucose estimate"),
        Question.QUESTIONNAIRE: tr("models", "Questionnaire"),
    }


def identity(model: SavedModel) -> str:
    manifest = model.manifest
    text = QCoreApplication.translate("models", "{question}. Version {version}, made {day}.")
    return text.format(
        question=question_names()[manifest.question], version=model.version, day=manifest.created
    )


def sections(model: SavedModel) -> dict[str, str]:
    """The card's text under the headings of TRIPOD+AI."""
    tr, card = QCoreApplication.translate, model.manifest.card
    size = tr("models", "{:,} patients, with {:,} cases.") if card.cases else tr("models", "{:,} patients.")
    labels = ", ".join(each.label for each in Model(model).variables.values())
    parts = {
        tr("models", "Purpose"): card.purpose,
        tr("models", "Population"): card.population,
        tr("models", "Limits"): "\n".join(f"• {limit}" for limit in card.limits),
        tr("models", "Data"): f"{card.data} {size.format(card.patients, card.cases)}",
        tr("models", "Outcome"): card.outcome,
        tr("models", "Predictors"): f"{labels}.",
        tr("models", "Method"): card.method,
        tr("models", "Missing data"): card.missing_data,
        tr("models", "Validation"): card.validation,
    }
    return {heading: text for heading, text in parts.items() if text}


def tables(model: SavedModel) -> list[CardTable]:
    tr, card = QCoreApplication.translate, model.manifest.card
    counts = tuple((f"{name[:1].upper()}{name[1:]}", count) for name, count in card.counts.items())
    used = CardTable(
        tr("models", "What the recipe used"), (tr("models", "Part"), tr("models", "Count")), counts
    )
    return [table for table in (measures_table(card.findings), *card.findings.tables, used) if table.rows]
