"""Tables whose columns take the width that their text needs, and whose rows can run over pages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from desktop.charts.text import LEFT, RIGHT, Face
from desktop.report.blocks import PAPER, Block, Box, beside, rule, space, stack, words
from desktop.ui.theme import Tone

_GAP = 12
_LONGEST_MEASURED = 3
_FREE_COLUMN = 150
"""The width of a column that is left empty to be written in."""
_LONGEST_WORD = 90
_SHORT_TITLE = 70


def table_rows(
    header: Sequence[str], rows: Sequence[Sequence[str]], face: Face, width: float, right: Sequence[bool] = ()
) -> Iterator[Box]:
    """The header and each row. The columns marked in `right` hold numbers."""
    strong = replace(face, bold=True)
    widths = _widths(header, rows, strong, width - _GAP * (len(header) - 1))
    aligns = [RIGHT if is_right else LEFT for is_right in right or [False] * len(header)]
    to_write_in = not all(map(any, zip(*rows, strict=True)))
    padding = space(face.size * (0.6 if to_write_in else 0.2))

    def line(cells: Sequence[str], face: Face, tone: Tone, edge: str) -> Box:
        texts = (words(cell, face, tone, align) for cell, align in zip(cells, aligns, strict=True))
        return stack(padding, beside(*texts, widths=widths, gap=_GAP), padding, rule(edge))(width)

    def unmade(cells: Sequence[str]) -> Box:
        # Laid out again when painted: the text layouts of a long list would fill the memory.
        def made() -> Box:
            return line(cells, face, Tone.TEXT, PAPER.border)

        return Box(made().height, lambda painter, x, y: made().paint(painter, x, y), header=top)

    top = replace(line(header, strong, Tone.MUTED, PAPER.muted), keeps_with_next=True)
    yield top
    yield from map(unmade, rows)


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], face: Face, right: Sequence[bool] = ()
) -> Block:
    """A short table, kept in one piece."""

    def as_block(box: Box) -> Block:
        return lambda _width: box

    return lambda width: stack(*map(as_block, table_rows(header, rows, face, width, right)))(width)


def _widths(header: Sequence[str], rows: Sequence[Sequence[str]], face: Face, room: float) -> list[float]:
    """Short columns get all they need, and the long ones wrap within an equal share of the rest."""
    needs, least = [], []
    for position, title in enumerate(header):
        longest = sorted({row[position] for row in rows}, key=len)[-_LONGEST_MEASURED:]
        widest = max(map(face.width, longest), default=0) or _FREE_COLUMN
        unbroken = [word for text in (title, *longest) for word in text.split()]
        needs.append(max(widest, min(face.width(title), _SHORT_TITLE), *map(face.width, title.split())) + 1)
        least.append(min(max(map(face.width, unbroken), default=face.size) + 1, _LONGEST_WORD))
    titled = np.maximum(needs, [face.width(title) + 1 for title in header])
    caps = np.linspace(room, 0, 200)[:, None]
    # From the most generous to the tightest: titles on one line, titles wrapped, then cells wrapped too.
    options = np.vstack(
        [np.maximum(np.minimum(titled, caps), needs), np.maximum(np.minimum(needs, caps), least)]
    )
    chosen = next((option for option in options if option.sum() <= room), options[-1])
    return [float(each) for each in chosen * room / chosen.sum()]
