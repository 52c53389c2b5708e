"""The window on a server, beside a colleague's workstation."""

from contextlib import closing

import pytest
from msgspec.structs import replace
from PySide6.QtGui import QGuiApplication

from desktop.records.access.signing_in import SignIn
from desktop.records.sharing.connecting import Connect
from desktop.records.sharing.page import SharingPage
from desktop.shell.workspace import Place
from desktop.worklist.source import Source
from engine.records.records import Records
from engine.records.vault.server.address import Address
from tests.desktop.records.test_window import User, giving
from tests.engine.records.made_up import ADMINISTRATOR, NURSE, visit


@pytest.fixture
def user(qtbot, window, records, assessor):
    records.accounts.add(NURSE, administrator=True)
    for patient_id in ("1", "2"):
        records.save(visit("2026-12-01", patient_id=patient_id, hba1c=6.1), assessor)
    records.close()
    user = User(qtbot, window)
    user.at(SignIn, giving(ADMINISTRATOR)).does(window.session.sign_in)
    yield user
    window.session.close()


@pytest.fixture
def colleague(user, database, tmp_path):
    def connect(form):
        form.address.setText(database)
        form.password.setText(ADMINISTRATOR.password)
        form.submit_button.click()

    user.at(Connect, connect).does(user.page(SharingPage).join.click)
    with closing(Records.join(tmp_path, *Address.parse(database), NURSE)) as records:
        yield records


def test_a_colleagues_changes_show_and_a_removed_account_is_signed_out(
    qtbot, colleague, workspace, assessor, dialogs
):
    workspace.open_stored(workspace.records.patient("1"))
    colleague.save(visit("2026-12-30", hba1c=7.5), assessor)
    qtbot.waitUntil(lambda: workspace.patient is not None and workspace.patient.status == "diabetes_range")
    colleague.settings.share(workspace.clinic, replace(workspace.clinic, guideline="who"))
    qtbot.waitUntil(lambda: workspace.clinic.guideline == "who")
    colleague.accounts.remove(ADMINISTRATOR.name)
    qtbot.waitUntil(lambda: "has been removed" in "".join(dialogs.shown))
    assert (workspace.records, workspace.visit) == (None, {})


def test_a_colleagues_result_in_the_open_visit_counts_and_is_kept(qtbot, user, colleague, window, assessor):
    workspace, key = window.workspace, colleague.save(visit(), assessor).key
    workspace.open_stored(colleague.patient("1"), key)
    user.types(weight="91")
    colleague.save(visit(hba1c=7.5), assessor, corrects=key)
    qtbot.waitUntil(lambda: workspace.patient is not None and workspace.patient.status == "diabetes_range")
    assert window.filing.save()
    assert colleague.patient("1").visit(key) == visit(weight=91, hba1c=7.5) == workspace.visit


def test_a_field_takes_a_colleagues_value_and_can_be_changed_back(qtbot, user, colleague, window, assessor):
    workspace, key = window.workspace, colleague.save(visit(weight=84), assessor).key
    workspace.open_stored(colleague.patient("1"), key)
    qtbot.waitUntil(lambda: workspace.patient is not None)
    colleague.save(visit(weight=90), assessor, corrects=key)
    qtbot.waitUntil(lambda: window.patient.form.visit()["weight"].text == "90")
    assert not window.patient.has_edits
    user.types(weight="84")
    assert window.filing.save()
    assert colleague.patient("1").visit(key)["weight"].text == "84"


@pytest.mark.parametrize("saved_at_once", [False, True])
def test_an_erased_patient_leaves_the_form_and_is_not_saved_again(
    qtbot, user, colleague, window, saved_at_once
):
    workspace = window.workspace
    workspace.open_stored(workspace.records.patient("1"))
    qtbot.waitUntil(lambda: workspace.patient is not None)
    user.types(weight="91")
    colleague.erase("1")
    assert not (saved_at_once and window.filing.save())
    qtbot.waitUntil(lambda: workspace.visit == {})
    assert colleague.find("1") is None


def test_without_the_server_what_is_typed_is_kept_and_assessed(
    qtbot, user, colleague, window, workspace, postgres, dialogs
):
    workspace.open_stored(workspace.records.patient("1"))
    qtbot.waitUntil(lambda: workspace.patient is not None and workspace.records.may_hold(["2"]))
    postgres.kill()
    try:
        qtbot.waitUntil(window.session.server.banner.isVisible)
        user.types(weight="91")
        assert workspace.patient.prediabetes
        assert not window.filing.save()
        assert "cannot be reached" in dialogs.shown[-1]
        user.types(patient_id="2")
        assert workspace.patient is None
        user.types(patient_id="99")
        assert workspace.patient is not None
        user.types(patient_id="1")
        window.go_to(Place.WORKLIST)
    finally:
        postgres.start()
    qtbot.waitUntil(window.session.server.banner.isHidden)
    qtbot.waitUntil(lambda: window.findChild(Source).worklist is not None)
    assert window.filing.save()
    assert len(colleague.patient("1").visits) == 2


def test_what_was_copied_does_not_stay_behind_the_lock(user, window):
    QGuiApplication.clipboard().setText("Made-up Name")
    window.session.lock()
    assert QGuiApplication.clipboard().text() == ""
