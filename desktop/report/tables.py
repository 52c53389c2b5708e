"""Tables whose columns take the width that their text needs, and whose rows can run over pages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from desktop.charts.text import LEFT, RIGHT, Face
from desktop.report.blocks import PAPER, Block, Box, beside, rule, space, stack, words
from desktop.ui.theme import Tone
from desktop.ui.widths import column_widths

_GAP = 12
_FREE_COLUMN = 150
"""The width of a column that is left empty to be written in."""


def table_rows(
    header: Sequence[str], rows: Sequence[Sequence[str]], face: Face, width: float, right: Sequence[bool] = ()
) -> Iterator[Box]:
    """The header and each row. The columns marked in `right` hold numbers.

    No word or number is broken in two: columns that cannot fit follow below, with the first again.
    """
    strong = replace(face, bold=True)
    edges = np.cumsum(np.add(column_widths(header, rows, strong.width, 0), _GAP)) - _GAP
    fitting = max(2, int(np.searchsorted(edges, width, side="right")))
    if fitting < len(header):
        for kept in (range(fitting), [0, *range(fitting, len(header))]):
            yield from table_rows(
                [header[each] for each in kept],
                [[row[each] for each in kept] for row in rows],
                face,
                width,
                [right[each] for each in kept] if right else (),
            )
        return
    widths = column_widths(header, rows, strong.width, width - _GAP * (len(header) - 1), _FREE_COLUMN)
    aligns = [RIGHT if is_right else LEFT for is_right in right or [False] * len(header)]
    to_write_in = not all(map(any, zip(*rows, strict=True)))
    padding = space(face.size * (0.6 if to_write_in else 0.2))

    def line(cells: Sequence[str], face: Face, tone: Tone, edge: str) -> Box:
        texts = (
            words(_interval_below(cell, face, room), face, tone, align)
            for cell, room, align in zip(cells, widths, aligns, strict=True)
        )
        return stack(padding, beside(*texts, widths=widths, gap=_GAP), padding, rule(edge))(width)

    def unmade(cells: Sequence[str]) -> Box:
        # Laid out again when painted: the text layouts of a long list would fill the memory.
        def made() -> Box:
            return line(cells, face, Tone.TEXT, PAPER.border)

        return Box(made().height, lambda painter, x, y: made().paint(painter, x, y), header=top)

    top = replace(line(header, strong, Tone.MUTED, PAPER.muted), keeps_with_next=True)
    yield top
    yield from map(unmade, rows)


def _interval_below(text: str, face: Face, width: float) -> str:
    """A figure that does not fit on one line has its interval on the next."""
    return (
        text.replace(" (", "\n(")
        if text.lstrip("-")[:1].isdigit() and " (" in text and face.width(text) > width
        else text
    )


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], face: Face, right: Sequence[bool] = ()
) -> Block:
    """A short table, kept in one piece."""

    def as_block(box: Box) -> Block:
        return lambda _width: box

    return lambda width: stack(*map(as_block, table_rows(header, rows, face, width, right)))(width)
