import os
import zipfile
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest
from openpyxl import Workbook

from engine.errors import GlycastError
from engine.sheets.importing import import_file
from engine.sheets.mapping import ColumnMapping, load_mapping, save_mapping
from engine.sheets.read import grid
from engine.text.languages import say
from tests.engine.sheets.conftest import workbook

TODAY = date(2027, 1, 2)


@pytest.mark.parametrize("name", ["us_clinic.xlsx", "european_windows.csv", "chinese_checkup.csv"])
def test_each_sample_holds_the_same_ten_patients(samples, name):
    clean, other = (import_file(samples / each, today=TODAY).cohort for each in ("clean.csv", name))
    assert other.text("patient_id").tolist() == clean.text("patient_id").tolist()
    assert name.startswith("chinese") or other.text("name").tolist() == clean.text("name").tolist()
    assert not any(column.faults.any() for column in other.columns.values())
    for variable in clean.columns:
        np.testing.assert_allclose(
            other.values(variable), clean.values(variable), rtol=0.02, err_msg=variable
        )


def test_the_lines_in_the_message_settle_the_ambiguous_sample(samples, tmp_path, said):
    with pytest.raises(GlycastError, match="4 questions") as refusal:
        import_file(samples / "ambiguous.csv")
    lines = [
        '"DOB" = "birth_date (DD/MM/YYYY)"',
        '"Visit" = "visit_date (DD/MM/YYYY)"',
        '"Sex" = "sex (1 = male, 2 = female)"',
        '"Weight" = "weight (lb)"',
        '"Glucose" = "fasting_glucose"',
    ]
    assert all(line in str(refusal.value) for line in lines)
    (tmp_path / "map.toml").write_text("\n".join(["[columns]", *lines]))
    imported = import_file(samples / "ambiguous.csv", tmp_path / "map.toml")
    names = ("birth_date", "sex", "weight", "fasting_glucose")
    assert [said(imported, name)[0] for name in names] == ["1970-04-03", "male", 49.9, 5.9]


@pytest.mark.parametrize(
    ("encoding", "header", "name"),
    [
        ("gbk", "姓名,年龄,性别,身高(cm),体重(kg)", "王伟"),
        ("cp932", "氏名,年齢,性別,身長(cm),体重(kg)", "山田 はなこ"),
        ("cp949", "성명,나이,성별,신장(cm),체중(kg)", "김민수"),
        ("gbk", "姓名,年龄,性别,身高,体重", "李娜"),
        ("big5", "姓名,年齡,性別,身高,體重", "陳大文"),
        ("cp932", "name,age,sex,height,weight", "鈴木一郎 高橋美咲"),
        ("cp1252", "Nom,Âge,Sexe,Taille,Poids", "Éloïse"),
        ("cp1252", "Name,Âge,Sexe,Größe (cm),Poids (kg)", "Zoë O’Neill"),
        ("utf-16", "Name,Age,Sex,Height,Weight", "Inés Peña"),
        ("utf-8-sig", '"Name",Age,Sex,Height,Weight', "Inés Peña"),
        ("utf-8", "Name,Age,Sex,Height,Weight", "Geë Bânä-Niçtîdö"),
        ("utf-8", "姓名,Age,Sex,Height,Weight", "Jörg 王"),
    ],
)
def test_a_short_file_in_any_usual_encoding(tmp_path, said, encoding, header, name):
    (tmp_path / "list.csv").write_bytes(f"{header}\r\n{name},54,F,160,64\r\n".encode(encoding))
    imported = import_file(tmp_path / "list.csv")
    assert (said(imported, "name"), said(imported, "bmi")) == ([name], [25])


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "李娜"), ("cp1252", "Éloïse"), ("cp1252", "José")])
def test_a_name_whose_encoding_no_header_shows_is_right_or_else_pointed_out(tmp_path, said, encoding, name):
    (tmp_path / "list.csv").write_bytes(f"name,age,sex,bmi\r\n{name},54,F,31".encode(encoding))
    imported = import_file(tmp_path / "list.csv")
    assert said(imported, "name") == [name] or any(
        "Check the names" in note for note in map(say, imported.notes)
    )


def test_an_xlsx_in_the_container_of_encrypted_workbooks_is_said_to_have_a_password(tmp_path):
    (tmp_path / "list.xlsx").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504))
    with pytest.raises(GlycastError, match=r"list\.xlsx is protected by a password"):
        import_file(tmp_path / "list.xlsx")


def test_a_workbooks_cells_keep_their_meaning(tmp_path, said):
    rows = [
        [],
        [None, "ID", "DOB", "Visit", "Pregnant", "HbA1c", "FPG"],
        [None, 123456789012, date(1972, 3, 4), datetime(2026, 5, 6, 9, 30), False, 0.059, "#DIV/0!"],
        [None, "007", 26372, 46148, True, 0.061, 0.1 * 3 * 19],
    ]
    imported = import_file(workbook(tmp_path / "list.xlsx", List=rows), today=TODAY)
    assert said(imported, "patient_id") == ["123456789012", "007"]
    assert said(imported, "birth_date") == ["1972-03-04", "1972-03-14"]
    assert said(imported, "visit_date") == ["2026-05-06"] * 2
    assert said(imported, "pregnant") == ["no", "yes"]
    assert said(imported, "hba1c") == [5.9, 6.1]
    assert said(imported, "fasting_glucose") == ["UNREADABLE", 5.7]
    assert imported.cohort.source_rows.tolist() == [3, 4]


def test_the_sheet_of_patients_is_found_and_another_can_be_named(tmp_path, said):
    header = ["age", "sex", "bmi"]
    sheets = {"Blank": [], "Key": [["age", "years"], ["bmi", "kg/m2"]], "Template": [[*header, "hba1c"]]}
    path = workbook(
        tmp_path / "list.xlsx", **sheets, North=[header, [50, "F", 25]], South=[header, [60, "M", 30]]
    )
    imported = import_file(path)
    assert said(imported, "age") == [50]
    assert any(note.startswith("Not read") and '"South"' in note for note in map(say, imported.notes))
    save_mapping(ColumnMapping(sheet="South"), tmp_path / "map.toml")
    assert said(import_file(path, tmp_path / "map.toml"), "age") == [60]


def test_an_open_document_spreadsheet(tmp_path, said):
    def row(*texts):
        cells = (
            f'<table:table-cell office:value-type="string"><text:p>{each}</text:p></table:table-cell>'
            for each in texts
        )
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    spaces = " ".join(
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"'
        for each in ("office", "table", "text")
    )
    table = f'<table:table table:name="List">{row("age", "bmi")}{row("50", "25,5")}</table:table>'
    with zipfile.ZipFile(tmp_path / "list.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>{table}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert said(import_file(tmp_path / "list.ods"), "bmi") == [25.5]


def test_text_exported_under_a_workbooks_name_is_read(tmp_path, said):
    (tmp_path / "list.xls").write_text("age\tbmi\n50\t25\n")
    assert said(import_file(tmp_path / "list.xls"), "bmi") == [25]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "There is nothing in"),
        (b"\n \n,,\n", "There is nothing in"),
        (b"age,sex,bmi\n", "no patients under it"),
        (b"colour,size\nred,large\n", "No column"),
        (b'name,age,sex,bmi\n"Ana,50,F,25\nTom,60,M,30\n', "quotation mark"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged, protected by a password"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "is a picture"),
        (b"age," * 2001 + b"\n50", "more than 2,000 columns"),
        (b"age,bmi\n" + b"1\n" * 2_000_002, "more than 2,000,000 rows"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(GlycastError, match=cause) as refusal:
        import_file(tmp_path / "list.csv")
    assert "list.csv" in str(refusal.value)


def test_a_missing_or_locked_file_is_named(tmp_path, samples, monkeypatch):
    with pytest.raises(GlycastError, match=r"gone\.csv does not exist"):
        import_file(tmp_path / "gone.csv")

    def locked(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patched, pytest.raises(GlycastError, match="open in another program"):
        patched.setattr(Path, "open", locked)
        import_file(samples / "clean.csv")


def test_a_workbook_that_unpacks_past_the_limit_is_refused_unread(samples, monkeypatch):
    monkeypatch.setattr(grid, "MAX_BYTES", (samples / "us_clinic.xlsx").stat().st_size + 1)
    with pytest.raises(GlycastError, match="the limit"):
        import_file(samples / "us_clinic.xlsx")


def test_a_stray_cell_in_a_sheets_far_corner_is_refused_before_it_fills_memory(tmp_path):
    book = Workbook()
    book.active["A1"], book.active["XFD1048576"] = "age", "x"
    book.save(tmp_path / "list.xlsx")
    with pytest.raises(GlycastError, match="something in cell XFD1048576"):
        import_file(tmp_path / "list.xlsx")


def test_a_mapping_survives_saving_whatever_its_headers_hold(tmp_path):
    mapping = ColumnMapping({'Wt "kg" \\ 体重': "weight (kg)"}, "North", diabetes_removed=True)
    save_mapping(mapping, tmp_path / "map.toml")
    assert load_mapping(tmp_path / "map.toml") == mapping


@pytest.mark.parametrize(
    ("text", "cause"), [('[columns]\nW = "wieght"', "does not know"), ("W: kg", "cannot be read")]
)
def test_a_faulty_mapping_is_refused(tmp_path, text, cause):
    (tmp_path / "map.toml").write_text(text)
    with pytest.raises(GlycastError, match=cause):
        load_mapping(tmp_path / "map.toml")


@pytest.mark.skipif("GLYCAST_COHORTS" not in os.environ, reason="needs the public cohorts")
@pytest.mark.parametrize(
    ("name", "asked", "checks"),
    [
        ("tianchi_2018", ["血糖"], {"hematocrit": ("红细胞压积", 100), "ggt": ("*r-谷氨酰基转换酶", 1)}),
        ("nagala", ["Sex, 1:Men, 2:Women"], {"hdl": ("Baseline HDL-cholesterol, mg/dL", 1 / 38.67)}),
        ("rich_healthcare", ["Gender"], {"creatinine": ("CCR", 1), "urea": ("BUN", 1)}),
        ("brfss_2015", ["Sex", "Age", "Diabetes_012"], {"ever_smoked": ("Smoker", 1)}),
    ],
)
def test_public_tables_under_their_own_headers_raise_only_real_doubts(read, name, asked, checks):
    import pandas as pd

    table = pd.read_parquet(Path(os.environ["GLYCAST_COHORTS"]) / f"{name}.parquet").sample(
        3000, random_state=0
    )
    imported = read(table.to_csv(index=False))
    assert [header for doubt in imported.doubts for header in doubt.headers] == asked
    assert "known_diabetes" not in imported.cohort.columns
    assert np.any([column.faults for column in imported.cohort.columns.values()], axis=0).mean() < 0.002
    for variable, (header, scale) in checks.items():
        np.testing.assert_allclose(imported.cohort.values(variable), table[header] * scale, rtol=1e-6)
