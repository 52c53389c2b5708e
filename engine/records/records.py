"""A clinic's records, open to the person who is signed in. Any thread may call any method."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from engine.assessment.patient import PatientAssessment
from engine.assessment.rules.guidelines import Guideline
from engine.clinic import load_clinic
from engine.errors import GlycastError
from engine.programme.activities import Activity
from engine.progress import Progress, unwatched
from engine.records import directory
from engine.records.calling import Calling
from engine.records.copies.merge import MergeOutcome, merge_copy
from engine.records.copies.review import Dispute, MergeReview
from engine.records.patients import erasure, index, merging, migration
from engine.records.patients.assessor import Assessor
from engine.records.patients.digests import timeline_of
from engine.records.patients.follow_up import Closing, FollowUp, results_in
from engine.records.patients.identifiers import (
    StoredPatient,
    identifiers_in,
    owner_of,
    owners_of,
    required_patient,
    resembling,
)
from engine.records.patients.imports import Imports
from engine.records.patients.matching import SheetMatch
from engine.records.patients.outcomes import StoredOutcomes
from engine.records.patients.packing import Terms
from engine.records.patients.reprints import saved_report
from engine.records.patients.stored import (
    ActivityFeed,
    Visits,
    add_events,
    new_keys,
    note_removed,
    read_activities,
    visit_days,
)
from engine.records.patients.visits import PatientRecord, Saved, corrections_to, save_visit
from engine.records.patients.waiting import WaitingRoom
from engine.records.settings import SharedSettings, seed_settings
from engine.records.vault import restoring
from engine.records.vault.accounts import Accounts, checked
from engine.records.vault.archive import Archive
from engine.records.vault.audit import AuditLog
from engine.records.vault.audit_references import patient_reference
from engine.records.vault.backups import Backups, spoil_backups
from engine.records.vault.database import Database, Sql
from engine.records.vault.documents import Documents
from engine.records.vault.errors import WrongPassword
from engine.records.vault.folder import Folder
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
from engine.records.vault.location import DATABASE, is_linked
from engine.records.vault.server.address import Address
from engine.records.vault.server.link import read_link
from engine.records.vault.store import FileStore, Store, now
from engine.timeline.identity import People, comparable, identities_of
from engine.timeline.known import Known
from engine.timeline.sheet import View
from engine.variables.cohort import Cohort
from engine.variables.entries import cohort_of
from engine.variables.visit import Entry, Visit


class Records:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.accounts = Accounts(store)
        self.backups = Backups(store)
        self.documents = Documents(store)
        self.imports = Imports(store)
        self.waiting = WaitingRoom(store)
        self.log = AuditLog(store)
        self.settings = SharedSettings(store)
        self.calling = Calling(store)
        self.review = MergeReview(store)
        self._searchable = directory.ColumnCache[str](store, "patients", "searchable")
        self._digests = directory.ColumnCache[bytes](store, "digests", "content")

    # Opening and closing

    @classmethod
    def create(cls, path: Path, administrator: Login) -> tuple[Self, str]:
        """New records, and their recovery code, which is kept nowhere."""
        administrator, code, secret = checked(administrator), new_recovery_code(), Secret.new()
        slots = (
            Slot.new(administrator, Role.ADMINISTRATOR, secret),
            Slot.new(Login(RECOVERY, code), Role.RECOVERY, secret),
        )
        store = FileStore.create(path, Keyring(new_token(), new_token(), slots), secret, administrator.name)
        with cls._entering(store) as records:
            records.audit("changed", f"account {store.user}: added as the first administrator")
        return records, code

    @classmethod
    def open(cls, path: Path, login: Login, progress: Progress = unwatched) -> Self:
        with cls._entering(_opened(path, login, progress), progress) as records:
            return records

    @classmethod
    def recover(cls, path: Path, code: str, administrator: Login) -> Self:
        """Open with the recovery code, and make this name and password an administrator's."""
        checked(administrator)
        with cls._entering(_opened(path, Login(RECOVERY, code), unwatched)) as records:
            records.accounts.recover(administrator)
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
        server = _emptied_server(path, login)
        store = restoring.restore_into(path, archive, login, _preparation(archive, progress), progress)
        with cls._entering(store, progress) as records:
            if administrator:
                records.accounts.recover(administrator)
            if server and records.may_administer:
                return records.connected(*server, administrator or login, progress)
        return records

    def restore_over(self, archive: Archive, login: Login, progress: Progress = unwatched) -> None:
        """Go back to a backup's patients and settings. Today's accounts and audit log stay."""
        restoring.restore_over(self.store, archive, login, _preparation(archive, progress), progress)

    def merge_backup(
        self, archive: Archive, login: Login, today: date, progress: Progress = unwatched
    ) -> MergeOutcome:
        """Add what another copy holds. `login` is used if either has had a new key since they parted."""
        store = self.store
        store.require_administrator()
        if archive.keys.ring.store != store.ring.store:
            raise GlycastError("backup.other_clinic", file=archive.path.name)
        is_same_key = archive.keys.is_signed_with(store.secret)
        secret = store.secret if is_same_key else archive.keys.unlock(login).secret
        with restoring.unpacked(store.folder, archive, secret, partial(_renew, progress), progress) as copy:
            return merge_copy(store, copy, archive.path.name, today, progress)

    # On a server

    @classmethod
    def join(cls, path: Path, address: Address, password: str, login: Login) -> Self:
        """On a workstation that has no records file. It also mends the link, as after a new password."""
        from engine.records.vault.server.store import ServerStore

        with ExitStack() as on_failure:
            folder = Folder(path)
            on_failure.callback(folder.release)
            if folder.database.exists() and not is_linked(path):
                raise GlycastError("records_folder.occupied", path=str(path))
            with cls._entering(store := ServerStore.join(folder, address, password, login)) as records:
                store.keep_link()
            on_failure.pop_all()
        return records

    @classmethod
    def connect(
        cls, path: Path, address: Address, password: str, login: Login, progress: Progress = unwatched
    ) -> Self:
        """With nobody signed in: as `connected` where there are records to take along, or else as `join`."""
        from engine.records.vault.server.moving import is_empty

        has_own = is_empty(address, password) if is_linked(path) else (path / DATABASE).exists()
        if not has_own:
            return cls.join(path, address, password, login)
        with ExitStack() as on_failure:
            own = on_failure.enter_context(closing(cls.open(path, login, progress)))
            own.settings.adopt(load_clinic())
            shared = own.connected(address, password, login, progress)
            on_failure.pop_all()
        return shared

    def connected(
        self, address: Address, password: str, login: Login, progress: Progress = unwatched
    ) -> Self:
        """Move to an empty database, or join the records in it and add these. These are then closed."""
        from engine.records.vault.server import moving
        from engine.records.vault.server.store import ServerStore

        own = self.store
        own.require_administrator()
        with own.whole, ExitStack() as on_failure:
            if moves := moving.is_empty(address, password):
                own.act_as(self.accounts.verify(login))
                moving.copy_to_server(own, address, password, progress)
            shared = type(self)(store := ServerStore.join(own.folder, address, password, login))
            on_failure.callback(store.database.close)
            shared._bring_up_to_date(progress)
            if not moves and isinstance(own, FileStore) and self.count() + self.waiting.count():
                if own.ring.store != store.ring.store:
                    raise GlycastError("server.other_records")
                store.require_administrator()
                with own.folder.scratch() as path, closing(Database(path, own.secret.database)) as copy:
                    own.database.copy_to(path, own.secret.database, progress)
                    outcome = merge_copy(store, copy, "a workstation that joined", date.today(), progress)
            else:
                outcome = None
            store.keep_link()
            on_failure.pop_all()
            own.database.close()
            moving.retire_file(store)
            shared.backups.upgrade()
        with store.changing(revises=False) as sql:
            if outcome and outcome.left_out:
                spoil_backups(sql)
            store.note(sql, "changed", f"records moved to {address}" if moves else "a workstation joined")
        return shared

    def disconnected(self, progress: Progress = unwatched) -> Self:
        """Go on with a copy in a file on this workstation. These are then closed."""
        from engine.records.vault.server.moving import copy_to_file

        self.store.require_administrator()
        self.audit("exported", "the records, to a workstation that left the server")
        return type(self)(copy_to_file(self.store, progress))

    def refresh(self) -> object:
        """Catch up with other workstations. What it returns is another after any change of theirs."""
        seen = self.store.refresh()
        with self.store.database.reading() as sql:
            self._searchable.read(sql)
        return seen

    def may_hold(self, patient_ids: Iterable[str]) -> bool:
        """Without asking the database: whether, when it was last seen, any of these may have been stored."""
        sought = {word for each in patient_ids for word in comparable(each).split()[-1:]}
        return any(not sought.isdisjoint(line.split()) for line in self._searchable.held.values())

    # Who is signed in

    def _bring_up_to_date(self, progress: Progress) -> None:
        self.backups.upgrade(progress)
        with self.store.database.reading() as sql:
            if not migration.is_pending(sql) and index.digests_are_current(sql, Terms.read(sql)):
                return
        with self.store.changing() as sql:
            _renew(progress, sql)

    @classmethod
    @contextmanager
    def _entering(cls, store: Store, progress: Progress = unwatched) -> Iterator[Self]:
        with ExitStack() as on_failure:
            on_failure.callback(store.close)
            records = cls(store)
            records._bring_up_to_date(progress)
            records.audit("signed in", "")
            yield records
            on_failure.pop_all()

    def unlock(self, login: Login) -> None:
        """Carry on as this person, who need not be the one who locked the window."""
        try:
            access = self.accounts.verify(login)
        except WrongPassword:
            self.audit("signed in", f"refused: a wrong password for {login.name or 'the recovery code'}")
            raise
        self.store.act_as(access)
        self.audit("signed in", "")

    def unlock_by_code(self, code: str, administrator: Login) -> None:
        checked(administrator)
        before = self.store.user
        self.unlock(Login(RECOVERY, code))
        try:
            self.accounts.recover(administrator)
        except BaseException:
            self.store.user = before
            raise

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

    def search(self, text: str, today: date, most: int = 50) -> list[directory.Match]:
        with self.store.database.reading() as sql:
            return directory.search(sql, self._searchable.read(sql), text, today, most)

    def find(self, patient_id: str) -> PatientRecord | None:
        """By any of their ids."""
        with self.store.database.reading() as sql:
            patient = owner_of(sql, patient_id)
            return PatientRecord.read(sql, Terms.read(sql), patient) if patient else None

    def patient(self, patient_id: str) -> PatientRecord:
        if record := self.find(patient_id):
            return record
        raise GlycastError("records.patient_gone")

    def resembling(self, visit: Visit) -> StoredPatient | None:
        """For a visit that would make a new patient, a stored one who may be the same person."""
        entries = cohort_of([visit])
        with self.store.database.reading() as sql:
            owners = owners_of(sql, identifiers_in(entries)[0])
            if entries.text("patient_id")[0] in owners:
                return None
            return (
                next((each for _, each in owners.values()), None)
                or resembling(sql, identities_of(entries))[0]
            )

    def report(self, key: str) -> PatientAssessment:
        with self.store.database.reading() as sql:
            return saved_report(sql, key)

    def save(
        self,
        visit: Visit,
        assessor: Assessor,
        *,
        corrects: str | None = None,
        same_as: str | None = None,
        began_as: Visit | None = None,
    ) -> Saved:
        """`same_as` is the id of the patient whom staff say this is, whatever the visit's name or id.

        Given what a correction `began_as`, it keeps whatever a colleague has corrected since.
        """
        with self.store.changing() as sql:
            owner = (
                owner_of(sql, began_as["patient_id"].text) if began_as and "patient_id" in began_as else None
            )
            if corrects and began_as and owner:
                record = PatientRecord.read(sql, Terms.read(sql), owner)
                if corrects in record:
                    visit = record.with_changes_since(corrects, began_as, visit)
            return self._save(sql, visit, assessor, corrects, same_as)

    def _save(
        self, sql: Sql, visit: Visit, assessor: Assessor, corrects: str | None, same_as: str | None
    ) -> Saved:
        saved = save_visit(sql, visit, assessor, self.store.who, corrects, same_as)
        what = "new visit" if corrects is None else "visit corrected"
        self.store.note(sql, "changed", f"{patient_reference(saved.patient_id)}: {what}")
        return saved

    def correct(
        self, patient_id: str, edited: Visit, assessor: Assessor, began_as: Visit | None = None
    ) -> None:
        """`edited` is the patient's row of the worklist. Each change goes to the entry's own visit."""
        with self.store.changing() as sql:
            record = PatientRecord.read(sql, Terms.read(sql), required_patient(sql, patient_id))
            for key, visit in corrections_to(record, edited, assessor, began_as).items():
                self._save(sql, visit, assessor, key, patient_id)

    def settle(self, dispute: Dispute, entry: Entry | None, assessor: Assessor) -> None:
        """Say what an entry that two copies corrected differently is to be."""
        patient_id, name = dispute.patient.patient_id, dispute.variable
        with self.store.changing() as sql:
            record = PatientRecord.read(sql, Terms.read(sql), required_patient(sql, patient_id))
            if dispute.visit not in record:
                raise GlycastError("records.visit_gone")
            visit = {**record.visit(dispute.visit), name: entry or Entry("")}
            self._save(sql, visit, assessor, dispute.visit, patient_id)

    def delete_visit(self, patient_id: str, visit: str, today: date) -> None:
        """With all its versions, as when it was saved under the wrong patient."""
        self.store.require_administrator()
        with self.store.changing() as sql:
            terms, patient = Terms.read(sql), required_patient(sql, patient_id)
            keys = [
                each.key
                for each in PatientRecord.read(sql, terms, patient).assessments
                if each.visit == visit
            ]
            sql.executemany("DELETE FROM visits WHERE key = ?", [(key,) for key in keys])
            note_removed(sql, keys)
            index.refresh(sql, terms, {patient.key: patient.patient_id}, today)
            self.store.note(sql, "deleted", f"{patient_reference(patient_id)}: one visit")

    def correct_id(self, patient_id: str, typed: str, today: date) -> str:
        return merging.correct_id(self.store, patient_id, typed, today)

    def merge(self, patient_id: str, into: str, today: date) -> None:
        merging.merge(self.store, patient_id, into, today)

    def unmerge(self, key: str, today: date) -> None:
        merging.unmerge(self.store, key, today)

    def erase(self, patient_id: str, progress: Progress = unwatched) -> None:
        erasure.erase(self.store, patient_id, progress)

    # Many patients

    def follow_up(self, patient_ids: Collection[str], outcome: FollowUp) -> None:
        with self.store.changing() as sql:
            terms, owners = Terms.read(sql), owners_of(sql, patient_ids)
            if len(owners) < len(set(patient_ids)):
                raise GlycastError("records.follow_up_unstored")
            ids = {patient.key: patient.patient_id for _, patient in owners.values()}
            results = results_in(timeline_of(index.read_digests(sql, list(ids)), terms))
            closings = (Closing(now(), self.user, outcome, each) for each in results)
            add_events(sql, list(zip(ids, closings, strict=True)))
            for patient_id in ids.values():
                self.store.note(sql, "changed", f"{patient_reference(patient_id)}: follow-up closed")
            index.refresh(sql, terms, ids, date.today())

    def add_activities(self, done: Sequence[tuple[str, Activity]]) -> list[tuple[str, Activity]]:
        """Each with its patient's id. Returns them as stored. `revision` stays as it is."""
        at, tokens = now(), new_keys(len(done))
        stored = [
            (patient_id, msgspec.structs.replace(each, at=at, who=self.user, token=each.token or token))
            for (patient_id, each), token in zip(done, tokens, strict=True)
        ]
        with self.store.changing(revises=False) as sql:
            owners = owners_of(sql, {patient_id for patient_id, _ in done})
            if any(patient_id not in owners for patient_id, _ in done):
                raise GlycastError("records.follow_up_unstored")
            add_events(sql, [(owners[patient_id][1].key, each) for patient_id, each in stored])
            for patient_id, _ in done:
                self.store.note(sql, "changed", f"{patient_reference(patient_id)}: follow-up logged")
        return stored

    def activities(self, after: int = -1) -> ActivityFeed:
        """Of every patient, since an earlier feed's `counter`."""
        with self.store.database.reading() as sql:
            return read_activities(sql, after)

    def worklist(self, guideline: Guideline, today: date) -> index.StoredPatients:
        with self.store.database.reading() as sql:
            # A file is read about as fast as memory, which is then better kept free.
            cache = (
                self._digests
                if self.store.server
                else directory.ColumnCache(self.store, "digests", "content")
            )
            return index.read_standings(sql, cache.read(sql), guideline, today)

    def judged(
        self, sheet: Cohort, view: View, guideline: Guideline, today: date, people: People | None = None
    ) -> Known:
        """As `timeline.sheet.judged`, with all that is stored of the sheet's patients."""
        with self.store.database.reading() as sql:
            return SheetMatch(sql, Terms.read(sql), sheet, today, people).judged(sheet, view, guideline)

    def count(self) -> int:
        with self.store.database.reading() as sql:
            return int(sql.execute("SELECT count(*) FROM patients").fetchone()[0])

    def visits(self) -> Cohort:
        """Every visit as it was entered, by patient and date."""
        visits = self._everything()
        return visits.entries.take(np.lexsort((visit_days(visits.entries, visits.placed), visits.patients)))

    def outcomes(self, guideline: Guideline, today: date) -> StoredOutcomes:
        return StoredOutcomes.of(self._everything(), guideline, today)

    def _everything(self) -> Visits:
        with self.store.database.reading() as sql:
            keys = [key for _, key in sorted(sql.execute("SELECT patient_id, patient FROM patients"))]
            return Visits.read(sql, Terms.read(sql), keys)


def _opened(path: Path, login: Login, progress: Progress) -> Store:
    if not is_linked(path):
        return FileStore.open(path, login, progress)
    from engine.records.vault.server.moving import retire_file
    from engine.records.vault.server.store import ServerStore

    store = ServerStore.open(path, login)
    with suppress(GlycastError):
        retire_file(store)
    return store


def _emptied_server(path: Path, login: Login) -> tuple[Address, str] | None:
    """The workstation's server and its password, if it has been rebuilt, and waits for a backup."""
    if is_linked(path):
        from engine.records.vault.server.moving import is_empty

        with suppress(GlycastError):
            link = read_link(path)
            password = link.unlock(login)[1]
            return (link.address, password) if is_empty(link.address, password) else None
    return None


def _renew(progress: Progress, sql: Sql) -> None:
    """Rows that an earlier Glycast wrote."""
    if migration.is_pending(sql):
        migration.migrate(sql, date.today(), progress)
    index.follow_catalogue(sql, Terms.read(sql), date.today(), progress)


def _preparation(archive: Archive, progress: Progress) -> restoring.Preparation:
    def prepare(sql: Sql) -> None:
        _renew(progress, sql)
        # 0.1.0 kept them beside the database.
        seed_settings(sql, archive.clinic)

    return prepare
