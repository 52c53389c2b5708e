"""Write docs/studies.md: each study's published figures beside those on the shipped models' cards."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

import msgspec

from engine.files import replacing
from engine.models.active import bundled
from engine.models.card import Findings, key_of
from engine.text.messages import Message
from engine.training.evaluation import cell

PAGE = Path(__file__).parents[1] / "docs" / "studies.md"

_INTRODUCTION = """\
# Our figures beside the studies'

Each second opinion follows a published study. The table sets the figures that each study reports beside the
ones on our model's card. The data differ, as the notes under it say, so neither column is a target for the
other. Brackets hold 95% intervals, and ± a standard deviation.

```
python -m build.studies
```

That command writes this page from `build/studies.toml` and the cards in `trained_models/`.
"""


class Comparison(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Ours is a card's `measure`, or a cell of its `table` in the row that starts with `row`.

    Each is given by its key. A row or a column that has none is given by its text.
    """

    figure: str
    theirs: str
    measure: str = ""
    table: str = ""
    row: tuple[str | int, ...] = ()
    column: str = ""
    model: str = ""
    """Where it is not the study's own."""

    def ours(self, findings: Findings) -> str:
        if self.measure:
            return str(cell(findings.measure(self.measure)))
        table = {key_of(each.title): each for each in findings.tables}[self.table]
        row = {_keys(each[: len(self.row)]): each for each in table.rows}[self.row]
        found = row[_keys(table.columns).index(self.column)]
        return "not measurable" if found is None else str(found)


def _keys(cells: Iterable[object]) -> tuple[object, ...]:
    return tuple(key_of(each) if isinstance(each, Message) else each for each in cells)


class Study(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    source: str
    model: str
    """Its folder in `trained_models`."""
    data: str
    """How its data and ours differ."""
    figures: tuple[Comparison, ...]


def page() -> str:
    listed = (files("build") / "studies.toml").read_bytes()
    studies = msgspec.toml.decode(listed, type=dict[str, list[Study]])["study"]
    rows = [
        f"| {'' if number else study.name} | {each.figure} | {each.theirs} "
        f"| {each.ours(bundled(each.model or study.model).manifest.card.findings)} |"
        for study in studies
        for number, each in enumerate(study.figures)
    ]
    notes = [f"- **{study.name}** (`{study.model}`). {study.source} {study.data}" for study in studies]
    table = ["| Study | Figure | Theirs | Ours |", "|---|---|---|---|", *rows]
    return "\n".join([_INTRODUCTION, *table, "", "## The studies and their data", "", *notes, ""])


if __name__ == "__main__":
    with replacing(PAGE) as partial:
        partial.write_text(page(), encoding="utf-8")
