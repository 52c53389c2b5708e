"""`glycast records`: what the window does with the patient records, for scripts."""

import getpass
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date

import numpy as np
from msgspec.structs import replace

from desktop.commands.assess import wrote_rows
from desktop.commands.inputs import CommandInput
from desktop.commands.messages import tell
from desktop.commands.records_summary import write_summary
from engine.clinic import Clinic, load_clinic, save_clinic
from engine.errors import GlycastError
from engine.populations import POPULATIONS
from engine.programme.measures import Period
from engine.records.patients.assessor import Assessor
from engine.records.patients.matching import ImportReview
from engine.records.programme import StoredRegister
from engine.records.records import Records
from engine.records.vault.archive import Archive
from engine.records.vault.errors import Damaged
from engine.records.vault.keys import Login
from engine.records.vault.location import holds_records, is_set_up, records_path
from engine.sheets.write.export import check_destination, export
from engine.sheets.write.results import follow_up_column, results_table
from engine.text.languages import say
from engine.text.messages import Message, message
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort

_MOST_NAMED = 20


def run(arguments: Namespace) -> None:
    actions = {
        "init": _init,
        "import": _import,
        "export": _export,
        "summary": _summary,
        "backup": _backup,
        "restore": _restore,
    }
    actions[arguments.action](arguments, load_clinic())


def _init(arguments: Namespace, clinic: Clinic) -> None:
    clinic = replace(clinic, population=arguments.population or clinic.population)
    if clinic.population is None:
        raise GlycastError("settings.no_population", choices=", ".join(POPULATIONS))
    if holds_records(path := records_path(clinic)):
        raise GlycastError("records_command.exist", path=str(path))
    records, code = Records.create(path, _login(arguments, twice=True))
    with closing(records):
        print(code, flush=True)
        save_clinic(clinic)
    tell(message("records_command.created", path=str(path)))


def _import(arguments: Namespace, clinic: Clinic) -> None:
    job = CommandInput.prepared(arguments.files, arguments.mapping, None, ())
    if arguments.date and arguments.date > job.today:
        raise GlycastError("records_command.date_ahead")
    with _signed_in(arguments, clinic) as records:
        sheet, assessor = job.patients(), Assessor(clinic, job.models, job.today)
        review = records.imports.store(sheet, assessor, dated=arguments.date, unasked=True)
        for line in _changes(sheet, review):
            print(say(line))
        waiting = records.waiting.all(assessor.guideline, job.today)
        if waiting.keys:
            print(say(message("records_command.waiting", count=len(waiting.keys), alarming=waiting.alarming)))
        if review.new and not arguments.date and np.isnan(_days(sheet)[review.new]).any():
            tell(message("records_command.undated"))
        if records.backups.is_due():
            records.backups.make(clinic)


def _days(sheet: Cohort) -> np.ndarray:
    return np.asarray(np.fmax(*(sheet.column(CATALOGUE[name]).typed for name in ("visit_date", "test_date"))))


def _changes(sheet: Cohort, review: ImportReview) -> Iterator[Message]:
    """Patients are named by id alone, since a scheduler keeps what is printed."""
    counts = {"visits": len(review.new), "patients": review.new_patients, "repeated": review.repeated}
    yield message("records_command.stored", **counts)
    for each in review.conflicts[:_MOST_NAMED]:
        key = "another_patient" if each.same_id else "namesake" if each.row in review.waiting else "alike"
        row = each.row + 1 if sheet.source_rows is None else int(sheet.source_rows[each.row])
        yield message(f"records_command.{key}", row=row, id=each.patient_id, other=each.known.patient_id)
    if len(review.conflicts) > _MOST_NAMED:
        yield message("records_command.more", count=len(review.conflicts) - _MOST_NAMED)


def _export(arguments: Namespace, clinic: Clinic) -> None:
    check_destination(arguments.output)
    models, today = CommandInput.prepared((), None, None, ()).models, date.today()
    with _signed_in(arguments, clinic) as records:
        register = StoredRegister.read(records, Assessor(clinic, models, today)).register
        assessment = register.assessment
        # The log comes first, so that nothing leaves the records unlogged.
        records.audit("exported", f"worklist of {len(assessment)}")
        export(results_table(assessment, added=[follow_up_column(register)]), arguments.output)
    tell(wrote_rows(assessment, arguments.output))


def _summary(arguments: Namespace, clinic: Clinic) -> None:
    assessor = Assessor(clinic, CommandInput.prepared((), None, None, ()).models, date.today())
    period = Period.of(arguments.first, arguments.last, assessor.today)
    with _signed_in(arguments, clinic) as records:
        write_summary(records, assessor, period, arguments.output)


def _backup(arguments: Namespace, clinic: Clinic) -> None:
    with _signed_in(arguments, clinic) as records:
        records.backups.export(arguments.output, clinic)
    tell(message("records_command.backed_up", path=str(arguments.output)))


def _restore(arguments: Namespace, clinic: Clinic) -> None:
    archive, login, path, is_new = (
        Archive(arguments.backup),
        _login(arguments),
        records_path(clinic),
        not is_set_up(clinic),
    )
    try:
        records = Records.open(path, login)
    except Damaged:
        with closing(Records.restore(path, archive, login)) as records:
            if is_new and archive.clinic.population:
                save_clinic(replace(archive.clinic, records_folder=clinic.records_folder))
            count = records.count()
    else:
        with closing(records):
            records.restore_over(archive, login)
            count = records.count()
    tell(message("records_command.restored", count=count))


@contextmanager
def _signed_in(arguments: Namespace, clinic: Clinic) -> Iterator[Records]:
    if not is_set_up(clinic):
        raise GlycastError("records_command.none")
    with closing(Records.open(records_path(clinic), _login(arguments))) as records:
        yield records


def _login(arguments: Namespace, *, twice: bool = False) -> Login:
    if not arguments.user.strip():
        raise GlycastError("records_command.no_user")
    if arguments.password_stdin:
        return Login(arguments.user, sys.stdin.readline().rstrip("\r\n"))
    if not sys.stdin.isatty():
        raise GlycastError("records_command.no_terminal")
    password = getpass.getpass(say(message("records_command.password", user=arguments.user)))
    if twice and getpass.getpass(say(message("records_command.again"))) != password:
        raise GlycastError("records_command.passwords_differ")
    return Login(arguments.user, password)
