"""Exports that come as several files or sheets."""

from engine.sheets.importing import import_files


def folder_of(path, **files):
    for name, text in files.items():
        (path / f"{name}.csv").write_text(text)
    return path


def test_a_folders_files_are_stacked_with_each_rows_patient(tmp_path, said):
    folder_of(tmp_path, a="MRN,age,sex\nA,50,F\nB,60,M", b="MRN,ICD10\nB,E11.9")
    imported = import_files([tmp_path])
    assert said(imported, "patient_id") == ["A", "B", "B"]
    assert said(imported, "known_diabetes") == [None, None, "yes"]
    assert not imported.cohort.may_hold_diabetes
