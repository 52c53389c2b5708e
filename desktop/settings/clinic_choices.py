"""The three choices that a clinic makes first: its population, its guideline and its units."""

from typing import Literal

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from desktop.ui.choices import DropDown, SettingRows
from desktop.ui.theme import Tone, Type
from desktop.ui.widgets import Label
from engine.clinic import Clinic, Population
from engine.variables.catalogue import CATALOGUE

UNIT_SYSTEMS: dict[str, dict[str, str]] = {
    "si": {},
    "ifcc": {"hba1c": "mmol/mol"},
    "us": {name: variable.us for name, variable in CATALOGUE.items() if variable.us},
}


class ClinicChoices(QWidget):
    changed = Signal()

    def __init__(self, clinic: Clinic) -> None:
        super().__init__()
        self.population = DropDown(
            {
                Population.CHINA: self.tr("China"),
                Population.JAPAN: self.tr("Japan"),
                Population.US: self.tr("United States"),
                Population.OTHER: self.tr("Another country"),
            }
        )
        self.population.setPlaceholderText(self.tr("Choose…"))
        self.guideline = DropDown[Literal["ada", "who"]](
            {
                "ada": self.tr("American Diabetes Association (ADA)"),
                "who": self.tr("World Health Organization (WHO)"),
            }
        )
        self.units = DropDown(
            {
                "si": self.tr("kg, cm, mmol/L, HbA1c in %"),
                "ifcc": self.tr("kg, cm, mmol/L, HbA1c in mmol/mol"),
                "us": self.tr("lb, inches, mg/dL, HbA1c in %"),
            }
        )
        self.units.setPlaceholderText(self.tr("Chosen one by one"))
        self._meaning = Label("", Type.CAPTION, Tone.MUTED, wrap=True)
        rows = SettingRows()
        rows.add(self.tr("Population"), self.population, self._meaning)
        rows.add(
            self.tr("Guideline"),
            self.guideline,
            self.tr("Decides where prediabetes starts, and when the next test is due."),
        )
        rows.add(self.tr("Units"), self.units)
        self.setLayout(rows)
        self.population.currentIndexChanged.connect(self._explain)
        self.show_clinic(clinic)
        for choice in (self.population, self.guideline, self.units):
            choice.activated.connect(self.changed)

    def show_clinic(self, clinic: Clinic) -> None:
        self.population.set_value(clinic.population)
        self.guideline.set_value(clinic.guideline)
        self.units.set_value(next((key for key, each in UNIT_SYSTEMS.items() if each == clinic.units), None))
        self._explain()

    def applied_to(self, clinic: Clinic) -> Clinic:
        system = self.units.value()
        return replace(
            clinic,
            population=self.population.value(),
            guideline=self.guideline.value(),
            units=UNIT_SYSTEMS[system] if system else clinic.units,
        )

    def _explain(self) -> None:
        meanings = {
            None: self.tr("The same results mean a different risk in different countries."),
            Population.CHINA: self.tr("Risks are as they were found in Chinese adults."),
            Population.JAPAN: self.tr("Risks are set to the level found in Japanese adults."),
            Population.US: self.tr("Risks are scaled to a plausible US level. That level is an assumption."),
            Population.OTHER: self.tr(
                "Risks are shown as a range over China, Japan and the US. "
                "Check them against your own patients under Models."
            ),
        }
        self._meaning.setText(meanings[self.population.value()])
