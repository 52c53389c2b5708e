"""Workstations save made-up patients to one server, while they and the server are killed at random.

`python -m build.soak KILLS` then checks that every acknowledged write is there, and none is half there.
"""

import itertools
import os
import random
import select
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from datetime import date
from pathlib import Path

from build.postgres import LocalServer
from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.records.patients.assessor import Assessor
from engine.records.records import Records
from engine.records.vault import keys
from engine.records.vault.errors import Unavailable
from engine.records.vault.server.address import Address
from engine.variables.entries import cohort_of
from engine.variables.visit import Entry, Visit

_WORKSTATIONS, _ROWS = 3, 5
_SERVER_KILLS = 0.1
_LOGIN = keys.Login("Soak", "a made-up password")
_ASSESSOR = Assessor(Clinic(population="china"), ActiveModels("china"), date(2027, 1, 2))


def _visit(patient_id: str) -> Visit:
    typed = {"patient_id": patient_id, "name": f"Made-up {patient_id}", "age": "55", "sex": "female"}
    return {name: Entry(text) for name, text in typed.items()} | {"fasting_glucose": Entry("5.8", "mmol/L")}


def _ids(work: str) -> list[str]:
    return [f"{work}-{row}" for row in range(_ROWS)] if work.startswith("I") else [work]


def _work(folder: Path, life: int, acknowledgements: int) -> None:
    """Until it is killed. It reconnects by itself, as the window does."""
    records = None
    for number in itertools.count():
        work = f"{'I' if (life + number) % 4 == 0 else 'S'}{life}x{number}"
        try:
            records = records or Records.open(folder, _LOGIN)
            records.store.refresh()
            if work.startswith("I"):
                records.imports.store(cohort_of(list(map(_visit, _ids(work)))), _ASSESSOR)
            else:
                records.save(_visit(work), _ASSESSOR)
            os.write(acknowledgements, f"{work} ".encode())
        except Unavailable:
            time.sleep(0.1)


def soak(server: LocalServer, home: Path, kills: int) -> Counter[str]:
    address, password = Address.parse(server.new_database())
    own = Records.create(home / "0", _LOGIN)[0]
    # The children then spend their short lives in the records, and not in loading models.
    own.save(_visit("first"), _ASSESSOR)
    own.connected(address, password, _LOGIN).close()
    for number in range(1, _WORKSTATIONS):
        Records.join(home / str(number), address, password, _LOGIN).close()
    (heard, acknowledgements), lives, said = os.pipe(), itertools.count(), b""

    def start(workstation: int) -> int:
        life = next(lives)
        if child := os.fork():
            return child
        try:
            _work(home / str(workstation), life, acknowledgements)
        except Exception:
            sys.excepthook(*sys.exc_info())
        os._exit(1)

    def kill(child: int) -> None:
        os.kill(child, signal.SIGKILL)
        counts["crashed by themselves"] += os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1

    chance, counts = random.Random(17), Counter[str]()
    children = [start(each) for each in range(_WORKSTATIONS)]
    for number in range(kills):
        # Each kill follows an acknowledgement, so that none falls on an idle system.
        assert select.select([heard], [], [], 60)[0], "No workstation is saving."
        said += os.read(heard, 1 << 16)
        time.sleep(chance.uniform(0, 0.05))
        if chance.random() < _SERVER_KILLS or number == 1:
            server.kill()
            server.start()
            counts["server kills"] += 1
        else:
            kill(children[victim := chance.randrange(_WORKSTATIONS)])
            children[victim] = start(victim)
            counts["workstation kills"] += 1
    for child in children:
        kill(child)
    os.close(acknowledgements)
    with os.fdopen(heard, "rb") as rest:
        acknowledged = (said + rest.read()).decode().split()

    with closing(Records.open(home / "0", _LOGIN)) as records:
        stored = records.visits().text("patient_id").tolist()
        listed = records.worklist(_ASSESSOR.guideline, _ASSESSOR.today).cohort.text("patient_id").tolist()
        logged = len(records.log.search("new visit")) + _ROWS * len(records.log.search("stored from"))
        halves = sum(each.visits != _ROWS for each in records.imports.all())
    counts["acknowledged writes"] = len(acknowledged)
    counts["lost"] = len({each for work in acknowledged for each in _ids(work)} - set(stored))
    counts["half written"] = halves + len(set(stored) ^ set(listed)) + abs(logged - len(stored))
    return counts


def main() -> int:
    keys.COST = keys.Cost(passes=1, memory=8192)
    # Frequent checkpoints keep each recovery short.
    server = LocalServer("recovery_init_sync_method=syncfs", "max_wal_size=32MB", "min_wal_size=32MB")
    with closing(server), tempfile.TemporaryDirectory() as home:
        counts = soak(server, Path(home), int(sys.argv[1]))
    for name, count in counts.items():
        print(f"{name}: {count}")
    return int(any(counts[name] for name in ("lost", "half written", "crashed by themselves")))


if __name__ == "__main__":
    sys.exit(main())
