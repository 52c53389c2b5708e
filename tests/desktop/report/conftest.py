"""Made-up patients, and ways to read back what was printed for them."""

from datetime import date
from itertools import combinations

import pytest
from pypdf import PdfReader
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from desktop.charts.text import Text
from desktop.report.batch import Batch
from desktop.report.options import ReportOptions
from engine.assessment.assessment import assess
from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.populations import POPULATIONS
from engine.variables.catalogue import CATALOGUE
from engine.variables.entries import cohort_of
from engine.variables.visit import Entry

TODAY = date(2027, 1, 2)
BASICS = {"patient_id": "000123", "name": "Ana Ruiz", "age": 54, "sex": "female", "height": 163, "weight": 82}
EVERYTHING = {
    **{name: "yes" for name, variable in CATALOGUE.items() if variable.kind == "yes_no"},
    **dict.fromkeys(
        [
            "symptoms",
            "known_diabetes",
            "glucose_lowering_medication",
            "pregnant",
            "active",
            "pancreatitis",
            "other_cause",
            "preventive_medication",
        ],
        "no",
    ),
    **{
        name: round(sum(each.possible) / 3)
        for name, each in CATALOGUE.items()
        if each.is_lab and each.possible
    },
    **{"name": "María de los Ángeles Fernández de Córdoba y Álvarez de Toledo", "ethnicity": "hispanic"},
    **{
        "age": 64,
        "birth_date": "1962-09-23",
        "weight": 99,
        "waist": 112,
        "systolic_bp": 142,
        "diastolic_bp": 91,
    },
    **{"fasting_glucose": 6.6, "random_glucose": 8.1, "ogtt_glucose": 9.5, "hba1c": 6.3, "hemoglobin": 105},
    **{
        "total_cholesterol": 6,
        "hdl": 1,
        "ldl": 3.9,
        "triglycerides": 2.4,
        "albumin": 42,
        "total_protein": 70,
    },
    **{"smoking": "current", "general_health": "poor", "poor_mental_days": 4, "poor_physical_days": 9},
}
NO_GLUCOSE = dict.fromkeys(["fasting_glucose", "ogtt_glucose", "hba1c"])
KINDS = {
    "high": {"fasting_glucose": 6.2, "family_history": "yes", "hdl": 1.6},
    "low": {"age": 36, "weight": 56, "fasting_glucose": 4.7, "hba1c": 5.1},
    "nearly empty": {"patient_id": None, "name": None},
    "fullest": EVERYTHING,
    "fullest without glucose": EVERYTHING | NO_GLUCOSE,
    "urgent": {"random_glucose": 19.2},
    "diabetes range": {"hba1c": 7.1},
    "not eligible": {"pregnant": "yes"},
    "needs review": {"hdl": "see note"},
}


def pytest_generate_tests(metafunc):
    if "each_kind" in metafunc.fixturenames:
        metafunc.parametrize("each_kind", KINDS)


@pytest.fixture(scope="session")
def models():
    return {population: ActiveModels(population) for population in POPULATIONS}


@pytest.fixture(scope="session")
def patient(models):
    def assessed(kind="high", population="china", **entries):
        typed = BASICS | KINDS[kind] | entries
        visit = {name: Entry(str(text)) for name, text in typed.items() if text is not None}
        return assess(cohort_of([visit]), Clinic(population=population), models[population], TODAY).patient(0)

    return assessed


@pytest.fixture
def batch(qapp, models):
    """Other keywords are the clinic's settings."""

    def made(*patients, clinician_page=False, demo=False, population="china", **settings):
        options = ReportOptions(Clinic(population=population, **settings), clinician_page, demo)
        return Batch(patients, options, models[population])

    return made


@pytest.fixture(scope="session")
def read():
    """Each page's text, with its line breaks as spaces."""
    return lambda path: [" ".join(page.extract_text().split()) for page in PdfReader(path, strict=True).pages]


@pytest.fixture
def printed(batch, read, tmp_path):
    def texts(*patients, **options):
        list(batch(*patients, **options).to_one_file(tmp_path / "report.pdf"))
        return read(tmp_path / "report.pdf")

    return texts


@pytest.fixture
def faults_of(monkeypatch):
    """Paints a page, and lists the lines of text that leave its margins or touch each other."""
    lines, draw = [], Text.draw

    def noted(self, painter, x, top, colour):
        layout, size = self._layout, self._layout.font().pixelSize()
        for line in map(layout.lineAt, range(layout.lineCount())):
            ink = QRectF(
                x + line.x(),
                top + line.y() + line.ascent() - 0.75 * size,
                line.naturalTextWidth(),
                0.9 * size,
            )
            text = layout.text()[line.textStart() :][: line.textLength()]
            if text.strip():
                lines.append((text, painter.transform().mapRect(ink)))
        draw(self, painter, x, top, colour)

    def faults(page):
        lines.clear()
        image = QImage(page.sheet.size.toSize(), QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            page.paint(painter, QRectF(image.rect()))
        inside = QRectF(image.rect()).adjusted(50, 40, -50, -40)
        assert lines
        outside = [text for text, ink in lines if not inside.contains(ink)]
        return outside + [(one, two) for (one, a), (two, b) in combinations(lines, 2) if a.intersects(b)]

    monkeypatch.setattr(Text, "draw", noted)
    return faults
