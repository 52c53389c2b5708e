"""The dialog's read-only tables: the first rows of the sheet, and the cells that need review."""

from PySide6.QtCore import QCoreApplication

from desktop.importing.review import SheetReview
from desktop.ui.tables import Cell, CellTable
from desktop.ui.theme import Tone
from engine.text.languages import say

PREVIEW_ROWS = 100
_PREVIEW_CELLS = 6000


def fill_preview(view: CellTable, review: SheetReview) -> None:
    table, readings = review.imported.table, review.imported.readings
    count = min(len(table), PREVIEW_ROWS, max(_PREVIEW_CELLS // len(table.columns), 10))
    causes = {(problem.row, problem.header): say(problem.words) for problem in review.problems}
    used = {header for header, reading in readings.items() if reading.columns}

    def cell(row: int, header: str) -> Cell:
        cause = causes.get((row, header), "")
        tone = Tone.ALERT if cause else Tone.TEXT if header in used else Tone.MUTED
        return Cell(table.columns[header][row], tone, cause)

    view.fill(
        [QCoreApplication.translate("importing", "Row"), *table.columns],
        [
            [Cell(str(table.rows[row]), Tone.MUTED), *(cell(row, header) for header in table.columns)]
            for row in range(count)
        ],
    )


def fill_problems(view: CellTable, review: SheetReview) -> None:
    table, cohort = review.imported.table, review.imported.cohort
    names, ids = cohort.text("name"), cohort.text("patient_id")
    view.fill(
        [
            QCoreApplication.translate("importing", "Row"),
            QCoreApplication.translate("importing", "Patient"),
            QCoreApplication.translate("importing", "Column"),
            QCoreApplication.translate("importing", "Cell"),
            QCoreApplication.translate("importing", "Why"),
        ],
        [
            [
                Cell(str(table.rows[problem.row]), Tone.MUTED),
                Cell(names[problem.row] or ids[problem.row]),
                Cell(problem.header),
                Cell(problem.cell, Tone.ALERT),
                Cell(say(problem.words)),
            ]
            for problem in review.problems
        ],
    )
