"""A clinic's records, open to the person who is signed in. Any thread may call any method."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from typing import Self

import msgspec

from engine.assessment.patient import PatientAssessment
from engine.assessment.rules.history import History
from engine.errors import GlycastError
from engine.progress import Progress, unwatched
from engine.records.patients import erasure, index
from engine.records.patients.adding import VisitOrigin, last_number
from engine.records.patients.assessor import Assessor
from engine.records.patients.follow_up import FollowUp
from engine.records.patients.imports import Imports, recalled_for
from engine.records.patients.outcomes import StoredOutcomes
from engine.records.patients.packing import Terms
from engine.records.patients.results import in_diabetes_range
from engine.records.patients.timeline import DatedResult, VisitRows
from engine.records.patients.visits import PatientRecord, Saved, save_visit, saved_report
from engine.records.vault import restoring
from engine.records.vault.accounts import Accounts, checked
from engine.records.vault.archive import Archive
from engine.records.vault.audit import AuditLog
from engine.records.vault.audit_references import patient_reference
from engine.records.vault.backups import Backups
from engine.records.vault.errors import WrongPassword
from engine.records.vault.keys import (
    RECOVERY,
    Keyring,
    Login,
    Role,
    Secret,
    Slot,
    new_recovery_code,
    new_token,
)
from engine.records.vault.store import Store, now
from engine.variables.cohort import Cohort
from engine.variables.entries import visit_of
from engine.variables.visit import Visit


class Records:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.accounts = Accounts(store)
        self.backups = Backups(store)
        self.imports = Imports(store)
        self.log = AuditLog(store)

    # Opening and closing

    @classmethod
    def create(cls, path: Path, administrator: Login) -> tuple[Self, str]:
        """New records, and their recovery code, which is kept nowhere."""
        administrator, code, secret = checked(administrator), new_recovery_code(), Secret.new()
        slots = (
            Slot.new(administrator, Role.ADMINISTRATOR, secret),
            Slot.new(Login(RECOVERY, code), Role.RECOVERY, secret),
        )
        store = Store.create(path, Keyring(new_token(), new_token(), slots), secret, administrator.name)
        with cls._entering(store) as records:
            records.audit("changed", f"account {store.user}: added as the first administrator")
        return records, code

    @classmethod
    def open(cls, path: Path, login: Login, progress: Progress = unwatched) -> Self:
        with cls._entering(Store.open(path, login, progress)) as records:
            return records

    @classmethod
    def recover(cls, path: Path, code: str, administrator: Login) -> Self:
        """Open with the recovery code, and make this name and password an administrator's."""
        checked(administrator)
        with cls._entering(Store.open(path, Login(RECOVERY, code))) as records:
            records.store.user = records.accounts.recover(administrator)
        return records

    @classmethod
    def restore(
        cls,
        path: Path,
        archive: Archive,
        login: Login,
        administrator: Login | None = None,
        progress: Progress = unwatched,
    ) -> Self:
        """Where no records open. With the recovery code as `login`, give the `administrator` to be."""
        administrator = administrator and checked(administrator)
        with cls._entering(restoring.restore_into(path, archive, login, progress)) as records:
            if administrator:
                records.store.user = records.accounts.recover(administrator)
        return records

    @classmethod
    @contextmanager
    def _entering(cls, store: Store) -> Iterator[Self]:
        with ExitStack() as on_failure:
            on_failure.callback(store.close)
            records = cls(store)
            yield records
            records.audit("signed in", "")
            on_failure.pop_all()

    def unlock(self, login: Login) -> None:
        """Carry on as this person, who need not be the one who locked the window."""
        try:
            name = self.accounts.verify(login)
        except WrongPassword:
            self.audit("signed in", f"refused: a wrong password for {login.name or 'the recovery code'}")
            raise
        self.store.user = name
        self.audit("signed in", "")

    def unlock_by_code(self, code: str, administrator: Login) -> None:
        checked(administrator)
        before = self.store.user
        self.unlock(Login(RECOVERY, code))
        try:
            before = self.accounts.recover(administrator)
        finally:
            self.store.user = before

    def close(self) -> None:
        self.store.close()

    @property
    def user(self) -> str:
        return self.store.user

    @property
    def may_administer(self) -> bool:
        return self.store.may_administer

    @property
    def revision(self) -> int:
        return self.store.revision

    def audit(self, action: str, subject: str) -> None:
        self.log.add(action, subject)

    # One patient

    def search(self, text: str, today: date, most: int = 50) -> list[index.Match]:
        with self.store.database.reading() as sql:
            return index.search(sql, text, today, most)

    def find(self, patient_id: str) -> PatientRecord | None:
        with self.store.database.reading() as sql:
            return PatientRecord.read(sql, patient_id)

    def patient(self, patient_id: str) -> PatientRecord:
        if record := self.find(patient_id):
            return record
        raise GlycastError("records.patient_gone")

    def latest_visit(self, patient_id: str) -> Visit:
        record = self.patient(patient_id)
        return record.visit(record.latest)

    def report(self, number: int) -> PatientAssessment:
        with self.store.database.reading() as sql:
            return saved_report(sql, number)

    def save(
        self, visit: Visit, assessor: Assessor, *, corrects: int | None = None, same_person: bool = False
    ) -> Saved:
        """`same_person` accepts a name or date of birth other than the one stored under this id."""
        with self.store.changing() as sql:
            origin = VisitOrigin(self.store.who, corrects=corrects)
            saved = save_visit(sql, visit, assessor, origin, same_person=same_person)
            what = "new visit" if corrects is None else "visit corrected"
            self.store.note(sql, "changed", f"{patient_reference(saved.patient_id)}: {what}")
        return saved

    def correct_latest(self, patient_id: str, edited: Visit, assessor: Assessor) -> Saved:
        """`edited` is the patient's row of the worklist. Only what was changed in it goes into the visit."""
        record = self.patient(patient_id)
        with self.store.database.reading() as sql:
            shown = visit_of(index.read_standings(sql, patient_id).cohort, 0)
        changed = {name for name in {*shown, *edited} if shown.get(name) != edited.get(name)}
        if "patient_id" in changed:
            raise GlycastError("records.id_changed")
        own = record.visit(record.latest)
        visit = {name: entry for name, entry in own.items() if name not in changed}
        visit |= {name: edited[name] for name in changed if name in edited}
        return self.save(visit, assessor, corrects=record.latest, same_person=True)

    def delete_visit(self, patient_id: str, number: int) -> None:
        """With all its versions, as when it was saved under the wrong patient."""
        self.store.require_administrator()
        with self.store.changing() as sql:
            sql.execute(
                "DELETE FROM visits WHERE patient_id = ? AND coalesce(original, number) = ?",
                (patient_id, number),
            )
            index.refresh(sql, Terms(sql), {patient_id})
            self.store.note(sql, "deleted", f"{patient_reference(patient_id)}: one visit")

    def erase(self, patient_id: str, progress: Progress = unwatched) -> None:
        erasure.erase(self.store, patient_id, progress)

    # Many patients

    def follow_up(self, patient_ids: Collection[str], outcome: FollowUp) -> None:
        with self.store.changing() as sql:
            terms, last_visit = Terms(sql), last_number(sql)
            timeline = VisitRows.read(sql, terms, set(patient_ids))
            resolved: dict[str, list[DatedResult]] = {patient_id: [] for patient_id in timeline.patient_ids}
            if len(resolved) < len(set(patient_ids)):
                raise GlycastError("records.follow_up_unstored")
            for row, result in in_diabetes_range(timeline) if outcome.resolves else ():
                resolved[timeline.patient_ids[row]].append(result)
            for patient_id, results in resolved.items():
                sql.execute(
                    "INSERT INTO follow_ups (patient_id, outcome, at, who, last_visit, results) "
                    "VALUES (?, ?, ?, ?, ?, ?)",
                    (patient_id, outcome.value, now(), self.user, last_visit, msgspec.json.encode(results)),
                )
                self.store.note(sql, "changed", f"{patient_reference(patient_id)}: follow-up closed")
            index.refresh(sql, terms, resolved)

    def worklist(self) -> index.StoredPatients:
        with self.store.database.reading() as sql:
            return index.read_standings(sql)

    def recalled(self, sheet: Cohort, today: date) -> tuple[Cohort, History]:
        """A sheet as it is to be assessed: each row about a stored patient, in the light of their visits."""
        with self.store.database.reading() as sql:
            return recalled_for(sql, sheet, today)

    def count(self) -> int:
        with self.store.database.reading() as sql:
            return int(sql.execute("SELECT count(*) FROM patients").fetchone()[0])

    def visits(self) -> Cohort:
        """Every visit as it was entered, by patient and date."""
        return self._everything().entries

    def outcomes(self) -> StoredOutcomes:
        return StoredOutcomes.of(self._everything())

    def _everything(self) -> VisitRows:
        with self.store.database.reading() as sql:
            return VisitRows.read(sql, Terms(sql))
