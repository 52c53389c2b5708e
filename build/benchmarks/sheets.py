"""Made-up patients, saved as an ordinary sheet."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np

from build.made_up import made_up_cohort
from engine.sheets.write.export import export
from engine.sheets.write.table import ColumnHeading, ExportTable

_PART = 10_000


def write_sheet(path: Path, rows: int) -> Path:
    """Beside the measurements it has ids, names, dates as text, and a column that means nothing."""
    # The latest days of each month come first, so that even one row shows which number is the day.
    days = sorted((date.today() - timedelta(ago) for ago in range(300)), key=lambda day: -day.day)
    texts = {
        "patient_id": [f"{row:07}" for row in range(rows)],
        "name": [f"Made-up Patient {row}" for row in range(rows)],
        "visit_date": np.resize([f"{day:%d/%m/%Y}" for day in days], rows).tolist(),
        "Room": ["B2"] * rows,
    }
    headings = [ColumnHeading(title) for title in texts]
    columns = [np.array(cells, dtype=object) for cells in texts.values()]
    for column in made_up_cohort(rows, seed=1).columns.values():
        variable = column.variable
        headings.append(ColumnHeading(variable.header, "text" if variable.answers else "number"))
        if variable.answers:
            codes = np.nan_to_num(column.values, nan=-1).astype(int)
            columns.append(np.array([*variable.answers, ""], dtype=object)[codes])
        else:
            columns.append(np.round(column.values, variable.unit().decimals))
    parts = ([each[start : start + _PART] for each in columns] for start in range(0, rows, _PART))
    export(ExportTable("Patients", headings, rows, parts), path)
    return path
