"""Two workstations on one server, which these tests start on the loopback address."""

import subprocess
from contextlib import closing

import pytest
from msgspec.structs import replace

from build.postgres import PASSWORD, LocalServer, programs
from build.soak import soak
from engine.clinic import Clinic
from engine.errors import GlycastError
from engine.models import library
from engine.models.active import bundled
from engine.models.links import Question
from engine.records.patients.visits import EditedMeanwhile
from engine.records.records import Records
from engine.records.vault.archive import Archive
from engine.records.vault.errors import SignedOut, Unavailable, WrongPassword
from engine.records.vault.server.address import Address
from tests.engine.records.made_up import ADMINISTRATOR, NURSE, TODAY, files_under, latest_visit, sheet, visit


@pytest.fixture
def records_kind():
    return "server"


@pytest.fixture
def colleague(records, database, tmp_path):
    records.accounts.add(NURSE)
    with closing(Records.connect(tmp_path / "second", *Address.parse(database), NURSE)) as joined:
        yield joined


def test_neither_the_server_nor_a_workstation_holds_anything_readable(
    records, assessor, postgres, database, home
):
    records.imports.store(sheet(visit(patient_id="ZQ-4471", hba1c=7.3), source="Quillfeather.csv"), assessor)
    records.save(visit(patient_id="ZQ-4471", phone="555-0199"), assessor)
    dump = subprocess.run([f"{programs()}/pg_dump", database], capture_output=True, check=True).stdout
    logs = b"".join(files_under(postgres.data / "pg_wal").values())
    assert b"COPY glycast_records.visits" in dump
    for text in ("uillfeather", "ZQ-4471", "zq 4471", "555-0199", "1970-03-02", "Made-up Admin", "hba1c"):
        assert not [
            form for form in (text.encode(), text.encode().hex().encode()) if form in dump or form in logs
        ]
    assert not any(PASSWORD.encode() in content for content in files_under(home).values())


def test_a_colleague_follows_saves_settings_and_a_new_key(records, colleague, assessor):
    records.settings.share(assessor.clinic, replace(assessor.clinic, guideline="who", theme="dark"))
    before = colleague.refresh(), colleague.revision
    for patient_id in ("1", "2"):
        records.save(visit(patient_id=patient_id), assessor)
    assert colleague.refresh() != before[0]
    assert colleague.revision > before[1]
    assert colleague.settings.adopt(Clinic(population="us"))[0] == Clinic(population="china", guideline="who")
    records.erase("1")
    colleague.save(visit(patient_id="3"), assessor)
    assert [[m.patient_id for m in each.search("zeb", TODAY)] for each in (records, colleague)] == [
        ["2", "3"]
    ] * 2


def test_a_model_that_is_activated_answers_on_every_workstation(
    records, colleague, assessor, tmp_path, monkeypatch
):
    model = bundled(Question.FUTURE).with_manifest(local=True, name="Made-up model")
    records.settings.adopt(assessor.clinic)
    library.add(model)
    library.activate(Question.FUTURE, model.version)
    records.settings.share_models()
    monkeypatch.setenv("GLYCAST_HOME", str(tmp_path / "their home"))
    clinic, has_changed = colleague.settings.adopt(Clinic())
    assert (has_changed, library.active_models(clinic)[Question.FUTURE].saved.version) == (
        True,
        model.version,
    )


@pytest.mark.usefixtures("postgres")
def test_a_self_signed_certificate_is_enough_for_tls(tmp_path, monkeypatch):
    with closing(LocalServer("fsync=off")) as server:
        make = "openssl req -new -x509 -nodes -subj /CN=server -out server.crt -keyout server.key"
        subprocess.run(
            make.split(), cwd=server.data, user=server.data.owner(), check=True, capture_output=True
        )
        with (server.data / "postgresql.conf").open("a") as settings:
            settings.write("ssl = on\n")
        server.kill()
        server.start()
        # The tests' own server is taken for another computer.
        monkeypatch.setattr(Address, "loopback", "")
        own = Records.create(tmp_path, ADMINISTRATOR)[0]
        with closing(own.connected(*Address.parse(server.new_database()), ADMINISTRATOR)) as records:
            with records.store.database.reading() as sql:
                assert sql.execute("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()").fetchone() == (
                    True,
                )
            assert records.count() == 0


def test_two_people_correcting_one_visit_lose_nothing(records, colleague, assessor):
    key = records.save(visit(), assessor).key
    records.save(visit(weight=90), assessor, corrects=key, began_as=visit())
    colleague.save(visit(hba1c=6.1), assessor, corrects=key, began_as=visit())
    assert latest_visit(records, "1") == visit(weight=90, hba1c=6.1)
    with pytest.raises(EditedMeanwhile, match="90 kg"):
        colleague.save(visit(weight=70), assessor, corrects=key, began_as=visit())


def test_ones_own_spelling_of_a_number_is_not_taken_for_a_colleagues_change(records, assessor):
    saved = records.save(visit(hba1c="6.0", name=None), assessor)
    records.save(visit(hba1c=6.2), assessor, corrects=saved.key, began_as=saved.visit)
    assert latest_visit(records, "1") == visit(hba1c=6.2)


def test_one_nurse_at_a_time_has_a_patient_to_call(records, colleague, assessor):
    records.imports.store(sheet(visit(), visit(patient_id="2", name="Made-up Two")), assessor)
    assert (records.calling.take("1"), colleague.calling.take("1")) == (None, ADMINISTRATOR.name)
    assert (records.calling.take("2"), colleague.calling.take("1")) == (None, None)


def test_a_removed_account_is_signed_out_everywhere(records, colleague, assessor, tmp_path):
    records.accounts.remove(NURSE.name)
    for act in (colleague.refresh, lambda: colleague.save(visit(), assessor)):
        with pytest.raises(SignedOut):
            act()
    colleague.close()
    with pytest.raises(WrongPassword):
        Records.open(tmp_path / "second", NURSE)
    Records.open(tmp_path / "second", ADMINISTRATOR).close()


def test_it_reconnects_and_logs_what_was_printed_meanwhile(records, assessor, postgres):
    postgres.kill()
    try:
        with pytest.raises(Unavailable, match="cannot be reached"):
            records.save(visit(), assessor)
        records.audit("printed", "patient 1")
    finally:
        postgres.start()
    records.refresh()
    assert (records.count(), len(records.log.search(action="printed"))) == (0, 1)


def test_a_workstation_leaves_works_alone_and_brings_its_work_back(records, assessor, database, folder):
    alone = records.disconnected()
    alone.save(visit(), assessor)
    alone.close()
    with closing(Records.connect(folder, *Address.parse(database), ADMINISTRATOR)) as back:
        assert (bool(back.store.server), back.count(), (folder / "records.db").exists()) == (True, 1, False)


def test_a_backup_restores_to_a_server_that_was_rebuilt(records, assessor, folder):
    records.save(visit(), assessor)
    backup = Archive(records.backups.make(assessor.clinic))
    with records.store.database.writing() as sql:
        sql.execute("DROP SCHEMA glycast, glycast_records CASCADE")
    records.close()
    with closing(Records.restore(folder, backup, ADMINISTRATOR)) as restored:
        assert (bool(restored.store.server), restored.count()) == (True, 1)


def test_a_wrong_database_password_is_named(database, tmp_path):
    with pytest.raises(Unavailable, match="refused the database's password"):
        Records.connect(tmp_path, Address.parse(database)[0], "a guess", ADMINISTRATOR)


def test_another_computer_is_never_given_a_plain_connection(database, tmp_path, monkeypatch):
    for mode in ("disable", "allow", "prefer"):
        with pytest.raises(GlycastError, match="needs TLS"):
            Address.parse(f"postgresql://u@server.invalid/d?sslmode={mode}")
    for url in ("postgresql://u@localhost/d?hostaddr=192.0.2.1", "postgresql://u@localhost,b.invalid/d", "x"):
        with pytest.raises(GlycastError, match="Give the server as"):
            Address.parse(url)
    given = Address.parse("postgresql://u@server.invalid/d")[0].parameters()
    assert (given["sslmode"], given["channel_binding"]) == ("require", "require")
    # The tests' own server has no TLS. Taken for another computer, it is refused.
    monkeypatch.setattr(Address, "loopback", "")
    with pytest.raises(Unavailable, match="No safe connection"):
        Records.connect(tmp_path, *Address.parse(database), ADMINISTRATOR)


@pytest.mark.usefixtures("postgres")
def test_a_short_soak_loses_no_acknowledged_write(tmp_path):
    with closing(LocalServer("recovery_init_sync_method=syncfs")) as server:
        counts = soak(server, tmp_path, 15)
    assert [counts[each] for each in ("lost", "half written", "crashed by themselves")] == [0, 0, 0]
    assert counts["server kills"] > 0
    assert counts["acknowledged writes"] >= 15
