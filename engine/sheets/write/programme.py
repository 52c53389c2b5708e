"""The programme's tables: the manager's summary, and the list for a text-message service."""

import numpy as np

from engine.arrays import Texts
from engine.programme.letters import Mailing
from engine.programme.measures import Breakdown, ProgrammeReport
from engine.sheets.write.table import ColumnHeading, ExportTable


def summary_table(report: ProgrammeReport) -> ExportTable:
    """The whole of each measure, then its parts under names such as `tested/sex/female`."""
    tallies = {str(name): each for name, each in report.tallies.items()}
    for by in Breakdown:
        for line in report.lines(by):
            tallies |= {f"{name}/{by}/{line.key}": each for name, each in line.tallies.items()}
    counts = np.array([(each.count, each.of) for each in tallies.values()], dtype=float)
    headings = [
        ColumnHeading("measure", width=36),
        ColumnHeading("count", "number"),
        ColumnHeading("of", "number"),
    ]
    about = [("from", str(report.period.first)), ("to", str(report.period.last))]
    return ExportTable(
        "summary", headings, len(tallies), [[np.array(list(tallies), dtype=object), *counts.T]], about
    )


def text_message_table(mailing: Mailing, ids: Texts) -> ExportTable:
    rows = [
        (each.address, " ".join(each.text.split()), each.language, ids[each.row]) for each in mailing.letters
    ]
    headings = [
        ColumnHeading("phone", is_phone=True),
        *map(ColumnHeading, ("message", "language", "patient_id")),
    ]
    return ExportTable("messages", headings, len(rows), [list(np.array(rows, dtype=object).T)])
