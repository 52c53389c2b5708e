"""A card's tables, and each patient's held-out predictions, as spreadsheets."""

from collections.abc import Sequence

import numpy as np

from engine.models.card import CardTable, Words, cell_text
from engine.models.links import YEARS, Question
from engine.sheets.write.table import ColumnHeading, ExportTable, Kind, Values
from engine.text.languages import say
from engine.text.messages import Message
from engine.training.evaluation import Predictions
from engine.training.local.sample import LocalSample


def tables_for_export(tables: Sequence[CardTable], reading: Sequence[Words]) -> ExportTable:
    """One under another, with each row led by its table's title so that a filter can pick one out."""
    lines = [[say(Message("training.reading")), say(each)] for each in reading]
    for table in tables:
        rows = (table.columns, *table.rows, *([(table.note,)] if table.note else []))
        lines += [[say(table.title), *map(cell_text, row)] for row in rows]
    width = max(map(len, lines))
    cells = np.array([line + [""] * (width - len(line)) for line in lines], dtype=object)
    headings = [ColumnHeading(f"column_{place}" if place else "table", width=24) for place in range(width)]
    return ExportTable(say(Message("exported.tables")), headings, len(lines), [list(cells.T)])


def predictions_for_export(local: LocalSample, held_out: Sequence[Predictions]) -> ExportTable:
    """A row for each patient who was judged, found again by its number in the source."""
    sample = local.sample
    _, rows, repeats = np.unique(sample.person, return_index=True, return_counts=True)
    columns: list[tuple[str, Kind, str, Values]] = [("outcome", "number", "outcome", sample.target)]
    if local.source_rows is not None:
        columns.insert(0, ("source_row", "number", "source_row", local.source_rows * 1.0))
    if sample.question is Question.FUTURE:
        columns += [
            ("years", "number", "years", sample.years),
            ("healthy_at", "number", "healthy_at", sample.healthy_at),
        ]
    weight = np.zeros(len(sample))
    weight[rows] = repeats
    columns.append(("weight", "number", "weight", weight))
    for which, each in zip(("current", "new"), held_out, strict=False):
        if sample.question is Question.FUTURE:
            columns += [
                (f"{which}_risk_{year}y", "probability", which, each.yearly[:, year - 1]) for year in YEARS
            ]
        else:
            kind: Kind = "number" if sample.question is Question.GLUCOSE else "probability"
            columns.append((which, kind, which, each.figure))
    rows = np.sort(rows[~np.isnan(held_out[0].figure[rows])])
    return ExportTable(
        say(Message("exported.predictions")),
        [
            ColumnHeading(title, kind, say(Message(f"exported.{meaning}")))
            for title, kind, meaning, _ in columns
        ],
        len(rows),
        [[values[rows] for *_, values in columns]],
        [(say(Message("training.reading")), say(each)) for each in local.reading],
    )
