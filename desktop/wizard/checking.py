"""The third and fourth steps: the data, and how the current model does on them."""

from PySide6.QtCore import QCoreApplication

from desktop.models.findings import TableView
from desktop.ui.jobs import JobBar, Jobs
from desktop.ui.theme import Tone
from desktop.ui.widgets import Banner
from desktop.wizard.page import Retraining, WizardPage, paragraphs, words_and_chart
from desktop.wizard.sources import Examined, examine
from engine.models.card import measures_table
from engine.text.languages import say


class CheckStep(WizardPage):
    def __init__(self, work: Retraining) -> None:
        super().__init__(work, 3, QCoreApplication.translate("wizard", "Check the data"))
        self.jobs = Jobs(self)
        progress = JobBar(self.jobs)
        progress.cancel.hide()
        self.pin(progress)
        self.pin(self.banner)

    def initializePage(self) -> None:
        work, workspace = self.work, self.work.workspace
        source, choice, clinic, today = work.source, work.choice, workspace.clinic, workspace.today
        assert source is not None
        work.examined = work.trained = None
        self.banner.say("")
        self.fill()
        self.jobs.start(
            lambda _progress: examine(source, choice, workspace.models[choice.question], clinic, today),
            self._show,
            self.tr("Checking"),
            self._failed,
        )

    def cleanupPage(self) -> None:
        self.jobs.cancel()

    def isComplete(self) -> bool:
        return self.work.examined is not None and self.work.examined.performance is not None

    def _show(self, examined: Examined) -> None:
        self.work.examined, check = examined, examined.check
        first, *others = check.sentences
        if shortfall := examined.local.shortfall:
            self.banner.say(say(shortfall), Tone.ALERT, "warning")
            others.insert(0, first)
        else:
            self.banner.say(say(first), Tone.GOOD)
        warnings = (Banner(say(warning), Tone.CAUTION) for warning in check.warnings)
        self.fill(*warnings, paragraphs(others), *map(TableView, check.tables))
        self.completeChanged.emit()


class CurrentStep(WizardPage):
    def __init__(self, work: Retraining) -> None:
        super().__init__(work, 4, QCoreApplication.translate("wizard", "How the current model does"))
        self.pin(self.banner)

    def initializePage(self) -> None:
        assert self.work.examined is not None and self.work.examined.performance is not None
        performance = self.work.examined.performance
        self.banner.say(say(performance.headline), Tone.GOOD if performance.fits else Tone.CAUTION)
        reading = self.tr(
            "Each dot is a group of patients. Where the model is right, the dots lie on the line."
        )
        tables = (measures_table(performance.findings), *performance.findings.tables[:2])
        self.fill(
            words_and_chart((*performance.sentences, reading), performance.calibration),
            *map(TableView, tables),
        )
