"""However a sheet is saved, each patient's values and status are the same."""

import csv
from datetime import date, timedelta

import numpy as np
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from build.made_up import made_up_cohort
from engine.assessment.rules.guideline_files import reference_guideline
from engine.assessment.rules.history import History
from engine.assessment.rules.triage import Triage
from engine.errors import GlycastError
from engine.sheets.headers import vocabulary
from engine.sheets.importing import import_file
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort, Column
from engine.variables.derived import with_derived

TODAY = date(2027, 1, 2)
SIZE = 24
MEASURED = (
    "height",
    "weight",
    "waist",
    "fasting_glucose",
    "hba1c",
    "hdl",
    "triglycerides",
    "alt",
    "creatinine",
)
DATE_SPELLINGS = (
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%y",
    "%d-%b-%Y",
    "%B %d, %Y",
    "%Y%m%d",
    "%Y/%m/%d 00:00",
)


def patients(seed):
    made_up = made_up_cohort(SIZE, seed)
    values = {name: made_up.values(name).copy() for name in ("sex", *MEASURED)}
    values["fasting_glucose"][:3] = [7.0, 6.9, 16.7]
    values["hba1c"][3:5] = [6.5, 6.4]
    values["birth_date"] = np.random.default_rng(seed).integers(-9000, 12000, SIZE).astype(float)
    return Cohort(SIZE).with_columns(Column.of(CATALOGUE[name], each) for name, each in values.items())


def statuses(cohort):
    return Triage(cohort, reference_guideline(), TODAY, History.none(SIZE)).ruling().statuses.tolist()


def drawn_columns(draw, cohort):
    spelling = draw(st.sampled_from(DATE_SPELLINGS))
    sexes = draw(st.sampled_from([("F", "M"), ("Female", "MALE"), ("女", "男")]))
    blank = draw(st.sampled_from(["", "NA", "-", "not done"]))
    columns = [
        ["id", *(f"{row:04}" for row in range(SIZE))],
        [
            "DOB",
            *((date(1970, 1, 1) + timedelta(day)).strftime(spelling) for day in cohort.values("birth_date")),
        ],
        ["sex", *(sexes[int(each)] for each in cohort.values("sex"))],
    ]
    for name in MEASURED:
        unit = draw(st.sampled_from(CATALOGUE[name].units))
        header = draw(st.sampled_from([name, *vocabulary().names[name]]))
        typed = [
            blank if np.isnan(each) else float(f"{unit.from_held(each):.9g}") for each in cohort.values(name)
        ]
        place = draw(st.sampled_from(["header", "cell"] + ["nowhere"] * (not unit.rare and name != "weight")))
        if place == "cell":
            typed = [each if each == blank else f"{each} {unit.symbol}" for each in typed]
        columns.append([f"{header} ({unit.symbol})" if place == "header" else header, *typed])
    return draw(st.permutations(columns))


def save(draw, rows, folder):
    separator = draw(st.sampled_from([",", ";", "\t", "|", "xlsx"]))
    if separator == "xlsx":
        with xlsxwriter.Workbook(folder / "list.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        return folder / "list.xlsx"
    mark = draw(st.sampled_from(".,"))
    with (folder / "list.csv").open(
        "w", newline="", encoding=draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    ) as file:
        csv.writer(file, delimiter=separator).writerows(
            [str(cell).replace(".", mark) if str(cell).count(".") == 1 else cell for cell in row]
            for row in rows
        )
    return folder / "list.csv"


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(st.data(), st.integers(0, 1000))
def test_unit_order_separator_and_format_never_change_a_patient(tmp_path_factory, data, seed):
    expected = with_derived(patients(seed), TODAY)
    rows = [["Screening list"], []] * data.draw(st.integers(0, 1))
    rows += zip(*drawn_columns(data.draw, expected), strict=True)
    cohort = import_file(save(data.draw, rows, tmp_path_factory.mktemp("sheet")), today=TODAY).cohort
    assert cohort.text("patient_id").tolist() == [f"{row:04}" for row in range(SIZE)]
    for name in expected.columns:
        np.testing.assert_allclose(cohort.values(name), expected.values(name), rtol=1e-6, err_msg=name)
    assert statuses(cohort) == statuses(expected)


HEADERS = [
    *vocabulary().names,
    "Height (ft)",
    "Height (in)",
    "Date",
    "Sex (1=M)",
    "HbA1c date",
    "Glucose date",
    "",
]
CELLS = [
    "",
    "0",
    "1",
    "2",
    "5.9",
    "1,250",
    "138/86",
    "<5",
    "yes",
    "F",
    "03/04/1970",
    "mg/dL",
    "HbA1c",
    "Total",
    "x y",
    "9" * 400,
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(HEADERS), min_size=1, max_size=7),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=8), max_size=6),
)
def test_a_muddled_sheet_is_read_or_refused_in_plain_words(read, headers, rows):
    try:
        imported = read("\n".join("\t".join(row) for row in [headers, *rows]))
    except GlycastError as refusal:
        assert "pasted rows" in str(refusal)
    else:
        assert all(len(column.values) == len(imported.table) for column in imported.cohort.columns.values())
