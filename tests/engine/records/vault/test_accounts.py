import shutil
from contextlib import closing

import pytest
from msgspec.structs import replace

from engine.errors import GlycastError
from engine.records.patients.follow_up import FollowUp
from engine.records.records import Records
from engine.records.vault import keys
from engine.records.vault.archive import Archive
from engine.records.vault.errors import Damaged, WrongPassword
from engine.records.vault.keys import RECOVERY, Login, Role, Secret
from tests.engine.records.made_up import ADMINISTRATOR, NURSE, TODAY, latest_visit, sheet, visit

NEW = "a new long password"


def opens(folder, login):
    try:
        Records.open(folder, login).close()
    except WrongPassword:
        return False
    return True


def test_each_password_opens_the_records_and_no_other(records, folder):
    records.accounts.add(NURSE)
    records.close()
    assert opens(folder, ADMINISTRATOR)
    assert opens(folder, Login(NURSE.name.upper(), NURSE.password))
    assert not opens(folder, Login(NURSE.name, ADMINISTRATOR.password))
    assert not opens(folder, Login("Nobody", NURSE.password))
    assert not opens(folder, Login(RECOVERY, ""))


def test_real_passwords_are_stretched_as_libsodium_advises(monkeypatch):
    monkeypatch.undo()
    assert keys.COST.passes >= 3
    assert keys.COST.memory >= 256 * 2**20


def test_an_accent_may_be_composed_either_way(records, folder):
    records.accounts.add(Login("Made-up", "contrase\u00f1a larga"))
    records.close()
    assert opens(folder, Login("Made-up", "contrasen\u0303a larga"))


@pytest.mark.parametrize(
    ("login", "cause"),
    [
        (Login(" ", NEW), "name"),
        (Login("Made-up", "short"), "at least 10"),
        (Login("Made-up", "1" * 12), "easy"),
        (Login(ADMINISTRATOR.name.lower(), NEW), "already"),
    ],
)
def test_a_new_account_is_checked(records, login, cause):
    with pytest.raises(GlycastError, match=cause):
        records.accounts.add(login)


def test_a_changed_or_reset_password_replaces_the_old(records, folder):
    records.accounts.add(NURSE)
    with pytest.raises(WrongPassword):
        records.accounts.change_password("not the old one", NEW)
    records.accounts.change_password(ADMINISTRATOR.password, NEW)
    records.accounts.reset_password(Login(NURSE.name, NEW))
    records.close()
    for old in (ADMINISTRATOR, NURSE):
        assert not opens(folder, old)
        assert opens(folder, Login(old.name, NEW))


@pytest.mark.file_only
def test_a_removed_account_cannot_unlock_even_with_its_old_key_file(
    records, code, folder, assessor, tmp_path
):
    records.accounts.add(NURSE)
    records.save(visit(), assessor)
    records.backups.make(assessor.clinic)
    old_keys = (folder / "keys.json").read_bytes()
    records.accounts.remove(NURSE.name)
    with pytest.raises(GlycastError, match="no account"):
        records.unlock(NURSE)
    assert records.backups.is_due()
    records.backups.make(assessor.clinic)
    assert [Archive(each.path).keys.ring.find(NURSE.name) for each in records.backups.all()] == [None]
    assert latest_visit(records, "1") == visit()
    records.close()

    assert [opens(folder, each) for each in (NURSE, ADMINISTRATOR, Login(RECOVERY, code))] == [
        False,
        True,
        True,
    ]
    taken = shutil.copytree(folder, tmp_path / "taken")
    (taken / "keys.json").write_bytes(old_keys)
    with pytest.raises(Damaged):
        Records.open(taken, NURSE)


def test_the_recovery_code_as_people_copy_it_makes_an_administrator(records, code, folder):
    records.close()
    copied = code.lower().replace("-", " ").replace("0", "o").replace("1", "l")
    with closing(Records.recover(folder, copied, NURSE)) as recovered:
        assert (recovered.user, recovered.may_administer) == (NURSE.name, True)
        assert recovered.log.search("recovered")[0].who == "(recovery code)"
    assert opens(folder, NURSE)


def test_a_new_recovery_code_ends_the_old(records, code, folder):
    new = records.accounts.renew_recovery_code()
    records.close()
    assert [opens(folder, Login(RECOVERY, each)) for each in (code, new)] == [False, True]


def test_the_last_administrator_stays(records):
    for act in (records.accounts.remove, lambda name: records.accounts.set_role(name, administrator=False)):
        with pytest.raises(GlycastError, match="Another administrator"):
            act(ADMINISTRATOR.name)


def test_staff_keep_records_but_do_not_manage_them(records, assessor, tmp_path):
    records.accounts.add(NURSE)
    records.unlock(NURSE)
    saved = records.save(visit(), assessor)
    records.imports.store(sheet(visit(patient_id="2")), assessor)
    records.follow_up(["1"], FollowUp.BOOKED)
    for forbidden in (
        lambda: records.accounts.add(Login("Made-up", NEW)),
        lambda: records.accounts.remove(ADMINISTRATOR.name),
        lambda: records.accounts.reset_password(Login(ADMINISTRATOR.name, NEW)),
        lambda: records.accounts.recover(Login(NURSE.name, NEW)),
        records.accounts.renew_recovery_code,
        lambda: records.erase("1"),
        lambda: records.delete_visit("1", saved.key, TODAY),
        lambda: records.imports.undo("1", TODAY),
        lambda: records.backups.export(tmp_path / "copy", assessor.clinic),
        records.log.search,
    ):
        with pytest.raises(GlycastError, match="Only an administrator"):
            forbidden()


@pytest.mark.file_only
def test_a_role_edited_in_the_key_file_is_noticed(records, folder):
    records.accounts.add(NURSE)
    ring = records.store.ring
    records.close()
    promoted = ring.with_slot(replace(ring.find(NURSE.name), role=Role.ADMINISTRATOR))
    (folder / "keys.json").write_bytes(promoted.to_bytes(Secret.new()))
    with pytest.raises(Damaged, match="altered"):
        Records.open(folder, NURSE)


def test_the_log_says_who_did_what_and_can_be_searched(records, assessor):
    records.accounts.add(NURSE)
    records.unlock(NURSE)
    records.save(visit(patient_id="A17"), assessor)
    records.audit("printed", "patient A17")
    with pytest.raises(WrongPassword):
        records.unlock(Login(ADMINISTRATOR.name, "a guess"))
    records.unlock(ADMINISTRATOR)
    found = records.log.search("nurse a17")
    assert [(each.who, each.action) for each in found] == [(NURSE.name, "printed"), (NURSE.name, "changed")]
    assert records.log.search(f"{found[0].at.date()} a17", action="printed") == found[:1]
    assert len(records.log.search("wrong password")) == 1
