"""What the questions and the parts of a card are called."""

from collections.abc import Iterable

from PySide6.QtCore import QCoreApplication

from engine.models.card import CardTable, Words, measures_table
from engine.models.links import Question
from engine.models.model import Model
from engine.models.saved import SavedModel
from engine.text.languages import say


def question_names() -> dict[Question, str]:
    return {
        Question.FUTURE: QCoreApplication.translate("models", "Future risk"),
        Question.UNDIAGNOSED: QCoreApplication.translate("models", "Undiagnosed diabetes"),
        Question.GLUCOSE: QCoreApplication.translate("models", "Glucose estimate"),
        Question.QUESTIONNAIRE: QCoreApplication.translate("models", "Questionnaire"),
    }


def identity(model: SavedModel) -> str:
    manifest = model.manifest
    text = QCoreApplication.translate("models", "{question}. Version {version}, made {day}.")
    return text.format(
        question=question_names()[manifest.question], version=model.version, day=manifest.created
    )


def sections(model: SavedModel) -> dict[str, str]:
    """The card's text under the headings of TRIPOD+AI."""
    card = model.manifest.card
    size = (
        QCoreApplication.translate("models", "{:,} patients, with {:,} cases.")
        if card.cases
        else QCoreApplication.translate("models", "{:,} patients.")
    )
    labels = ", ".join(each.label for each in Model(model).variables.values())
    parts = {
        QCoreApplication.translate("models", "Purpose"): card.purpose,
        QCoreApplication.translate("models", "Population"): card.population,
        QCoreApplication.translate("models", "Limits"): bulleted(card.limits),
        QCoreApplication.translate("models", "Data"): f"{card.data} {size.format(card.patients, card.cases)}",
        QCoreApplication.translate("models", "How the data were read"): bulleted(card.reading),
        QCoreApplication.translate("models", "Outcome"): card.outcome,
        QCoreApplication.translate("models", "Predictors"): f"{labels}.",
        QCoreApplication.translate("models", "Method"): card.method,
        QCoreApplication.translate("models", "Missing data"): card.missing_data,
        QCoreApplication.translate("models", "Validation"): card.validation,
        QCoreApplication.translate("models", "Comparator"): say(card.comparator),
    }
    return {heading: text for heading, text in parts.items() if text}


def bulleted(sentences: Iterable[Words]) -> str:
    return "\n".join(f"• {say(each)}" for each in sentences)


def tables(model: SavedModel) -> list[CardTable]:
    card = model.manifest.card
    counts = tuple((f"{name[:1].upper()}{name[1:]}", count) for name, count in card.counts.items())
    used = CardTable(
        QCoreApplication.translate("models", "What the recipe used"),
        (QCoreApplication.translate("models", "Part"), QCoreApplication.translate("models", "Count")),
        counts,
    )
    return [table for table in (measures_table(card.findings), *card.findings.tables, used) if table.rows]
