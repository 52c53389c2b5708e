"""The top of every printout: whose it is, and whether its patients are made up."""

from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage

from desktop.charts.text import CENTRE, RIGHT, Face
from desktop.report.blocks import PAPER, Block, beside, panel, picture, rule, stack, words
from desktop.ui.theme import Tone
from engine.clinic import Clinic
from engine.text.messages import message
from engine.variables.wording import Wording

_LOGO = QSize(150, 44)
_LOGO_DETAIL = 4
"""A logo keeps this many of its pixels to one of the page's, which is about 400 dots an inch."""


@dataclass(frozen=True)
class Letterhead:
    clinic: Clinic
    say: Wording
    demo: bool = False

    @cached_property
    def _logo(self) -> QImage:
        logo, most = QImage.fromData(self.clinic.logo), _LOGO * _LOGO_DETAIL
        if logo.width() <= most.width() and logo.height() <= most.height():
            return logo
        return logo.scaled(
            most, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )

    @property
    def warning(self) -> str:
        return self.say(message("report.demo"))

    def block(self, title: str = "", date: str = "") -> Block:
        owner = words(self.clinic.name or "Glycast", Face(16, bold=True), Tone.ACCENT)
        if not self._logo.isNull():
            width = max(self._logo.size().scaled(_LOGO, Qt.AspectRatioMode.KeepAspectRatio).width(), 1)
            name = owner if self.clinic.name else stack()
            owner = beside(picture(self._logo), name, widths=(width, 0), gap=12, centred=True)
        about = stack(
            words(title, Face(13, bold=True), align=RIGHT), words(date, Face(12), Tone.MUTED, RIGHT)
        )
        parts = [beside(owner, about, widths=(0, 270), gap=16, centred=True), rule(PAPER.accent, 1.5)]
        if self.demo:
            warning = words(self.warning, Face(12, bold=True), Tone.CAUTION, CENTRE)
            parts.append(panel(warning, Tone.CAUTION, 4))
        return stack(*parts, gap=8)
