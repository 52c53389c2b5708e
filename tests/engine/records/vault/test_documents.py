from contextlib import closing

from engine.records.records import Records
from engine.records.vault.archive import Archive
from tests.engine.records.made_up import ADMINISTRATOR


def test_documents_are_kept_by_name_and_go_into_backups(records, assessor, tmp_path):
    for name, text in (("letter/a", "old"), ("letter/a", "Señora"), ("letter/b", "x"), ("view/a", "")):
        records.documents.set(name, text)
    records.documents.set("letter/b", None)
    backup = Archive(records.backups.make(assessor.clinic))
    with closing(Records.restore(tmp_path / "elsewhere", backup, ADMINISTRATOR)) as restored:
        assert restored.documents.all("letter/") == {"letter/a": "Señora"}
        assert [restored.documents.get(name) for name in ("view/a", "view/", "letter/b")] == ["", None, None]
