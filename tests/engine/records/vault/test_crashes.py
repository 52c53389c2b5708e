import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest

from engine.records.records import Records
from engine.records.vault.archive import Archive
from engine.records.vault.errors import WrongPassword
from engine.records.vault.location import holds_records
from engine.variables.entries import visit_of
from tests.engine.records.doomed import NEW_PASSWORD, ROWS, numbered_visit
from tests.engine.records.made_up import ADMINISTRATOR, NAME, NURSE, files_under, standings
from tests.paths import ROOT

pytestmark = [
    pytest.mark.file_only,
    pytest.mark.skipif(not hasattr(os, "fork"), reason="The child is forked, to be quick."),
]


@pytest.fixture(scope="module")
def doomed():
    """Give it an order. It returns the work that was acknowledged, and whether the child was killed."""
    command, pipe = [sys.executable, "-m", "tests.engine.records.doomed"], subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True) as parent:

        def order(folder, **details):
            print(json.dumps({"folder": str(folder), **details}), file=parent.stdin, flush=True)
            *acknowledged, status = map(int, parent.stdout.readline().split())
            assert status in (0, -signal.SIGKILL)
            return acknowledged, status != 0

        yield order


def test_fifty_kills_lose_no_acknowledged_record_and_leave_no_half_import(doomed, records, folder, tmp_path):
    records.close()
    chance = random.Random(8)
    promised, done = set(), Counter()
    for kill in range(50):
        work = ("save", "import", "backup")[kill % 3]
        acknowledged, killed = doomed(folder, work=work, first=1000 * kill, seconds=chance.uniform(0, 0.15))
        assert killed
        done[work] += len(acknowledged)
        if work == "save":
            promised |= {f"S{number}" for number in acknowledged}
        elif work == "import":
            promised |= {f"I{number}-{row}" for number in acknowledged for row in range(ROWS)}
        assert not any(NAME.encode() in content for content in files_under(folder).values())

        with closing(Records.open(folder, ADMINISTRATOR)) as survivor:
            visits, imports = survivor.visits(), survivor.imports.all()
            ids = visits.text("patient_id").tolist()
            assert promised <= set(ids)
            assert sorted(standings(survivor).cohort.text("patient_id")) == ids
            rows_by_import = Counter(each.partition("-")[0] for each in ids if each.startswith("I"))
            assert list(rows_by_import.values()) == [each.visits for each in imports] == [ROWS] * len(imports)
            assert len(survivor.log.search("new visit")) == len(ids) - ROWS * len(imports)
            backups = survivor.backups.all()
        if work == "backup" and backups:
            Records.restore(tmp_path / str(kill), Archive(backups[0].path), ADMINISTRATOR).close()

    assert all(visit_of(visits, row) == numbered_visit(each) for row, each in enumerate(ids))
    assert done.total() > 0


def opens(folder, login):
    try:
        Records.open(folder, login).close()
    except WrongPassword:
        return False
    return True


@pytest.mark.parametrize("work", ["password", "removal", "erasure", "restore", "backup"])
def test_a_kill_between_any_two_files_leaves_the_old_records_or_the_new(
    doomed, records, folder, assessor, tmp_path, work
):
    records.accounts.add(NURSE)
    records.save(numbered_visit("early"), assessor)
    records.backups.make(assessor.clinic)
    records.save(numbered_visit("late"), assessor)
    records.close()
    before = (["early", "late"], True, False)
    after = {
        "password": (["early", "late"], False, True),
        "removal": (["early", "late"], False, False),
        "erasure": (["late"], True, False),
        "restore": (["early"], True, False),
        "backup": before,
    }[work]

    found = []
    for step in itertools.count():
        copy = shutil.copytree(folder, tmp_path / str(step))
        _, killed = doomed(copy, work=work, step=step)
        with closing(Records.open(copy, ADMINISTRATOR)) as survivor:
            ids = survivor.visits().text("patient_id").tolist()
        found.append((ids, opens(copy, NURSE), opens(copy, NEW_PASSWORD)))
        assert {path.name for path in copy.iterdir()} == {"keys.json", "records.db", "backups", "in-use"}
        if not killed:
            break
    assert len(found) > 1
    assert [state for state, _ in itertools.groupby(found)] == [before, after][before == after :]


def test_a_kill_during_set_up_leaves_whole_records_or_room_for_new_ones(doomed, tmp_path):
    whole = []
    for step in itertools.count():
        folder = tmp_path / str(step)
        _, killed = doomed(folder, work="create", step=step)
        whole.append(holds_records(folder))
        if not whole[-1]:
            Records.create(folder, ADMINISTRATOR)[0].close()
        assert opens(folder, ADMINISTRATOR)
        if not killed:
            break
    assert set(whole) == {False, True}
