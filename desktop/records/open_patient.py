"""The patient in the form, beside their stored record: what is recalled for them, and how they are saved."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from desktop.shell.workspace import Opening, Workspace
from desktop.ui.failures import reported
from desktop.ui.messages import choose, confirm
from desktop.ui.theme import Tone
from desktop.ui.widgets import Banner, Button
from engine.records.vault.audit_references import patient_reference
from engine.text.languages import say
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort
from engine.variables.entries import cohort_of, visit_of
from engine.variables.visit import Entry, Visit

if TYPE_CHECKING:
    from engine.assessment.rules.history import History
    from engine.records.patients.recall import Recalled
    from engine.records.patients.visits import PatientRecord

_MOST_NAMED = 5


def id_in(visit: Visit) -> str:
    return visit.get("patient_id", Entry("")).text.strip()


class OpenPatient(QObject):
    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.new_visit = Button(self.tr("New visit"), self._start_new_visit, icon="add", kind="quiet")
        self.banner = Banner("", Tone.ACCENT, self.new_visit)
        self._record: PatientRecord | None = None
        self._read_for: object = None
        self._editing: int | None = None
        """The stored visit that the form began as."""
        self._began_as: Visit = {}
        self._opening: Visit | None = None
        """What is on its way into the form. It never arrives if the user stays with unsaved work."""
        self._logged_id = ""
        workspace.opening_requested.connect(self._note_opening)
        self._user = ""
        workspace.records_changed.connect(self._follow_user)

    def recall(self, visit: Visit) -> "tuple[Cohort, History | None]":
        from engine.records.patients.identity import identities_of

        workspace = self._workspace
        entries = cohort_of([visit], workspace.models.extra_variables)
        record = self._follow(visit)
        if record is None:
            self.banner.say("")
            return entries, None
        if record.patient_id != self._logged_id:
            # Typing an id shows as much as opening the patient does.
            self._logged_id = record.patient_id
            with reported(self.banner, self.tr("The audit log was not written")):
                workspace.audit("viewed", patient_reference(record.patient_id))
        if self._editing is None and record.identity.contradicts(identities_of(entries)[0]):
            self.new_visit.hide()
            words = self.tr("This id belongs to {}. Their earlier visits are not used here.")
            self.banner.say(words.format(record.identity), Tone.CAUTION)
            return entries, None
        corrects = self._editing if self._keeps_its_date(visit) else None
        recalled = record.recalled(entries, workspace.today, corrects)
        self._describe(record, recalled, corrects)
        return recalled.cohort, recalled.history

    def save(self, visit: Visit, parent: QWidget) -> Visit | None:
        """The entries as they were stored, or None if the user thought better of it."""
        from engine.records.patients.identity import AnotherPatient

        workspace, record = self._workspace, self._follow(visit)
        records, corrects = workspace.records, self._editing
        assert records is not None
        if record and corrects is not None:
            if visit == self._began_as:
                return visit
            if record.day(corrects) != workspace.today or not self._keeps_its_date(visit):
                answer = self._ask_if_new(parent, record, corrects)
                if answer is None:
                    return None
                if answer:
                    visit, corrects = self._as_new_visit(record, visit), None
        assessor = workspace.assessor
        try:
            saved = records.save(visit, assessor, corrects=corrects)
        except AnotherPatient as other:
            text = self.tr("It is stored for {}. If this is the same person, their details are updated.")
            title = self.tr("Is the id {} right?").format(id_in(visit))
            if not confirm(
                parent, title, text.format(say(other.stored.words)), self.tr("Same person"), danger=True
            ):
                return None
            saved = records.save(visit, assessor, corrects=corrects, same_person=True)
        self._logged_id = saved.patient_id
        self._follow(saved.visit)
        self._editing, self._began_as = saved.number, saved.visit
        return saved.visit

    def _follow(self, visit: Visit) -> "PatientRecord | None":
        """The record under the form's id. It is read again only when the id or the records change."""
        records, patient_id = self._workspace.records, id_in(visit)
        wanted = (records, records and records.revision, patient_id)
        if wanted != self._read_for:
            self._record = records.find(patient_id) if records and patient_id else None
            self._read_for = wanted
        record = self._record
        if record is None or self._editing not in record.timeline.numbers.tolist():
            self._editing = None
        if record and visit == self._opening:
            self._editing, self._began_as, self._opening = record.number_of(visit), visit, None
        return record

    def _keeps_its_date(self, visit: Visit) -> bool:
        return visit.get("visit_date") == self._began_as.get("visit_date")

    def _ask_if_new(self, parent: QWidget, record: "PatientRecord", corrects: int) -> bool | None:
        new, correct = self.tr("Save as a new visit"), self.tr("Correct that visit")
        text = self.tr(
            "These entries began as the visit of {}. A new visit takes only what you changed, and the "
            "answers that last. A correction keeps the earlier version in the history."
        )
        title = self.tr("A new visit, or a correction?")
        answer = choose(parent, title, text.format(record.day(corrects)), new, correct)
        return answer == new if answer else None

    def _as_new_visit(self, record: "PatientRecord", visit: Visit) -> Visit:
        changed = {name: entry for name, entry in visit.items() if entry != self._began_as.get(name)}
        return {**record.next_visit(self._workspace.today), **changed}

    def _describe(self, record: "PatientRecord", recalled: "Recalled", corrects: int | None) -> None:
        from engine.records.patients.recall import DATES

        is_past = corrects is not None and record.day(corrects) != self._workspace.today
        if corrects is None:
            sentences = [self.tr("New visit for {}.").format(record.identity.name or record.patient_id)]
        else:
            sentences = [self.tr("Stored visit of {}.").format(record.day(corrects))] if is_past else []
        if corrects is not None and record.latest != corrects:
            sentences.append(self.tr("There are later visits."))
        earlier = recalled.earlier.without(*DATES, "name", "phone", "patient_id")
        named = [
            self._named(recalled.earlier, name) for name in sorted(visit_of(earlier, 0), key=_importance)
        ]
        if len(named) > _MOST_NAMED:
            named[_MOST_NAMED - 1 :] = [self.tr("{} more").format(len(named) - _MOST_NAMED + 1)]
        if named:
            sentences.append(self.tr("Blanks are filled from earlier visits: {}.").format(", ".join(named)))
        self.new_visit.setVisible(is_past)
        self.banner.say(" ".join(sentences), Tone.ACCENT, "history")

    def _named(self, earlier: Cohort, name: str) -> str:
        column = earlier.columns[name]
        unit = column.variable.units[column.units[0]].symbol
        value = column.variable.show(column.values[0], unit) if earlier.known(name)[0] else column.said(0)
        words = f"{column.variable.label} {column.plain(0) if column.variable.kind == 'date' else value}"
        dated = earlier.columns.get(f"{name}_date")
        return f"{words} ({dated.plain(0)})" if dated else words

    def _start_new_visit(self) -> None:
        if self._record:
            self._workspace.open_visit(self._record.next_visit(self._workspace.today))

    def _note_opening(self, opening: Opening) -> None:
        self._opening = opening.visit
        # The window logs this one itself.
        self._logged_id = id_in(opening.visit)

    def _follow_user(self) -> None:
        records = self._workspace.records
        if (user := records.user if records else "") != self._user:
            self._user, self._logged_id = user, ""
        if records is None:
            self._record = self._read_for = self._editing = None
            self.banner.say("")


def _importance(name: str) -> int:
    """The results and answers that move the figure most are named first."""
    first = (*(each.name for each in CATALOGUE.values() if each.decides_status), "weight", "bmi")
    return first.index(name) if name in first else len(first)
