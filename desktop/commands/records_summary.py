"""`glycast records summary`: the manager's report, as a table or a PDF."""

from collections import deque
from pathlib import Path

from desktop.commands.messages import tell
from engine.errors import GlycastError
from engine.programme.measures import Indicator, Period, ProgrammeReport
from engine.records.patients.assessor import Assessor
from engine.records.programme import programme_report
from engine.records.records import Records
from engine.sheets.write.export import export
from engine.sheets.write.programme import summary_table
from engine.text.messages import message


def write_summary(records: Records, assessor: Assessor, period: Period, output: Path) -> None:
    if output.suffix.lower() not in (".csv", ".xlsx", ".pdf"):
        raise GlycastError("programme.summary_kind", name=output.name)
    report = programme_report(records, assessor, period)
    records.audit("exported", "programme summary")
    if output.suffix.lower() == ".pdf":
        _write_pdf(report, assessor, output)
    else:
        export(summary_table(report), output)
    tell(message("programme.wrote_summary", count=report.tallies[Indicator.PATIENTS].count, path=str(output)))


def _write_pdf(report: ProgrammeReport, assessor: Assessor, output: Path) -> None:
    from desktop.commands.report import start_qt
    from desktop.programme.manager_pages import manager_document
    from desktop.report.letterhead import Letterhead
    from desktop.report.output import Steps, to_pdf
    from desktop.report.pages import PaperSheet
    from engine.variables.wording import Wording

    start_qt()
    clinic = assessor.clinic
    document = manager_document(report, clinic.guideline)

    def steps() -> Steps:
        pages = yield from document.pages(clinic.paper, Letterhead(clinic, Wording()))
        yield from to_pdf(pages, PaperSheet(clinic.paper), output, document.title)

    deque(steps(), maxlen=0)
