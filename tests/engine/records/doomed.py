"""Works on some records until it is killed. `test_crashes.py` runs it, and checks what is left.

It imports Glycast once and forks for each order on its input, which keeps fifty deaths quick. The child
prints the number of each piece of work when, and only when, the records have acknowledged it.
"""

import itertools
import json
import os
import signal
import sys
import tempfile
import time
from contextlib import closing
from datetime import date
from pathlib import Path

from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.records.patients.assessor import Assessor
from engine.records.records import Records
from engine.records.vault import keys
from engine.records.vault.archive import Archive
from engine.records.vault.keys import Login
from tests.engine.records.made_up import ADMINISTRATOR, CHEAP, NURSE, sheet, visit

ROWS = 40
ASSESSOR = Assessor(Clinic(population="china"), ActiveModels("china"), date(2027, 1, 2))
NEW_PASSWORD = Login(NURSE.name, "the new password")


def numbered_visit(patient_id):
    return visit(patient_id=patient_id, fasting_glucose=5.8, phone=f"phone of {patient_id}")


def numbered_sheet(number):
    return sheet(*(numbered_visit(f"I{number}-{row}") for row in range(ROWS)), source=f"{number}.csv")


WORK = {
    "save": lambda records, number: records.save(numbered_visit(f"S{number}"), ASSESSOR),
    "import": lambda records, number: records.imports.store(numbered_sheet(number), ASSESSOR),
    "backup": lambda records, _: records.backups.make(ASSESSOR.clinic),
    "password": lambda records, _: records.accounts.reset_password(NEW_PASSWORD),
    "removal": lambda records, _: records.accounts.remove(NURSE.name),
    "erasure": lambda records, _: records.erase("early"),
    "restore": lambda records, _: records.restore_over(
        Archive(records.backups.all()[-1].path), ADMINISTRATOR
    ),
}


def die_before_file_operation(count):
    countdown = itertools.count(count, -1)

    def hook(event, _details):
        if event in ("os.rename", "os.remove") and next(countdown) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def work(order, ready):
    if order["work"] == "create":
        die_before_file_operation(order["step"])
        Records.create(Path(order["folder"]), ADMINISTRATOR)
        return os.write(1, b"0 ")
    records = Records.open(Path(order["folder"]), ADMINISTRATOR)
    if "step" in order:
        die_before_file_operation(order["step"])
    os.close(ready)
    for number in [0] if "step" in order else itertools.count(order["first"]):
        WORK[order["work"]](records, number)
        os.write(1, b"%d " % number)
    return None


def obey(order):
    waiting, ready = os.pipe()
    if (child := os.fork()) == 0:
        work(order, ready)
        os._exit(0)
    os.close(ready)
    if "seconds" in order:
        os.read(waiting, 1)
        time.sleep(order["seconds"])
        os.kill(child, signal.SIGKILL)
    os.close(waiting)
    os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


if __name__ == "__main__":
    keys.COST = CHEAP
    # The children then spend their short lives in the records, and not in loading models.
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Records.create(Path(scratch), ADMINISTRATOR)[0]) as own,
    ):
        WORK["save"](own, 0)
    for line in sys.stdin:
        obey(json.loads(line))
