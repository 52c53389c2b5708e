"""How a report is to be printed, and the parts that both of its pages share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from desktop.charts.text import Face
from desktop.report.blocks import Block, rule, stack, words
from desktop.report.letterhead import Letterhead
from desktop.report.pages import Page, Sheet, dealt, height_of
from desktop.theme import Tone
from engine.assessment.patient import PatientAssessment
from engine.assessment.wording import Day, Value, Wording, message
from engine.clinic import Clinic

_REDUCTIONS = (1.0, 0.95, 0.9, 0.85, 0.8, 0.75)
"""A full record is set smaller, as far as is legible, before it may run onto another page."""
_FOOTNOTE = Face(10)


@dataclass(frozen=True)
class ReportOptions:
    clinic: Clinic
    """Its name, logo, units, paper and the report's language."""
    clinician_page: bool = False
    demo: bool = False

    @cached_property
    def say(self) -> Wording:
        return Wording(self.clinic.report_language, self.clinic.units)

    @cached_property
    def letterhead(self) -> Letterhead:
        return Letterhead(self.clinic, self.say, self.demo)

    @property
    def sheet(self) -> Sheet:
        return Sheet(self.clinic.paper)

    def text(self, key: str, /, **values: Value) -> str:
        return self.say(message(f"report.{key}", **values))

    def pages(self, patient: PatientAssessment, title: str, body: Sequence[Block]) -> list[Page]:
        """The body under the letterhead and the patient's name, on one page if at all possible."""
        head = stack(
            self.letterhead.block(title, self.say(Day(patient.visit_date))), self._identity(patient), gap=12
        )
        sheet, footer = self.sheet, self._footer(patient)
        room = sheet.room_above(footer)
        for scale in _REDUCTIONS:
            boxes = [block(sheet.width / scale) for block in (head, *body)]
            if height_of(boxes) * scale <= room:
                return [Page(sheet, boxes, footer, scale)]
        # Each page names the patient, in case it strays from the others.
        parts = dealt(boxes[1:], room / scale - boxes[0].height)
        return [Page(sheet, [boxes[0], *part], footer, scale) for part in parts]

    def _identity(self, patient: PatientAssessment) -> Block:
        facts = (
            patient.patient_id and self.text("id", id=patient.patient_id),
            patient.birth_date and self.text("born", day=Day(patient.birth_date)),
            patient.age is not None and self.text("age", years=patient.age),
            patient.sex and self.say(patient.sex).capitalize(),
        )
        details = "  ·  ".join(fact for fact in facts if fact)
        return stack(words(patient.name, Face(21, bold=True)), words(details, Face(13), Tone.MUTED))

    def _footer(self, patient: PatientAssessment) -> Block:
        population = self.text("population", population=patient.population)
        lines = (
            f"{population} {self.text('guideline', guideline=patient.guideline)}\n{self.text('disclaimer')}"
        )
        return stack(rule(), words(lines, _FOOTNOTE, Tone.MUTED), gap=6)
