"""What pages are built from. A block is measured at a width before it is drawn, so none overlaps another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from desktop.charts.chart import Chart, pen
from desktop.charts.text import LEFT, Face, laid_out
from desktop.ui.theme import LIGHT, Tone

PAPER = LIGHT


@dataclass(frozen=True)
class Box:
    """A block at a known width. `paint` takes a painter and the top left corner."""

    height: float
    paint: Callable[[QPainter, float, float], object] = lambda *_: None
    keeps_with_next: bool = False
    header: "Box | None" = None
    """What to repeat above it if it comes first on a page."""


Block = Callable[[float], Box]


def space(height: float) -> Block:
    return lambda _width: Box(height)


def words(text: str, face: Face, tone: Tone = Tone.TEXT, align: float = LEFT) -> Block:
    def at(width: float) -> Box:
        lines = laid_out(text, face, width, align=align)
        return Box(lines.height, lambda painter, x, y: lines.draw(painter, x + align * width, y, ink))

    ink = PAPER.of(tone)
    return at


def rule(colour: str = PAPER.border, thickness: float = 1) -> Block:
    return lambda width: Box(
        thickness, lambda painter, x, y: painter.fillRect(QRectF(x, y, width, thickness), QColor(colour))
    )


def drawing(height: float, paint: Callable[[QPainter, QRectF], object]) -> Block:
    return lambda width: Box(height, lambda painter, x, y: paint(painter, QRectF(x, y, width, height)))


def chart(shown: Chart, height: float = 0) -> Block:
    """`height` is for a chart that has none of its own."""

    def at(width: float) -> Box:
        needed = shown.height_for(width) or height
        return drawing(needed, lambda painter, rect: shown.paint(painter, rect, PAPER))(width)

    return at


def picture(image: QImage) -> Block:
    def at(width: float) -> Box:
        height = width * image.height() / image.width()
        return drawing(height, lambda painter, rect: painter.drawImage(rect, image))(width)

    return at


def _placed(height: float, places: Sequence[tuple[Box, float, float]]) -> Box:
    def paint(painter: QPainter, x: float, y: float) -> None:
        for box, across, down in places:
            box.paint(painter, x + across, y + down)

    return Box(height, paint)


def stack(*blocks: Block, gap: float = 0) -> Block:
    """One under another. An empty block takes no gap either."""

    def at(width: float) -> Box:
        places, top = [], 0.0
        for box in (block(width) for block in blocks):
            if box.height:
                places.append((box, 0.0, top))
                top += box.height + gap
        return _placed(top - gap if places else 0, places)

    return at


def beside(*blocks: Block, widths: Sequence[float] = (), gap: float = 0, centred: bool = False) -> Block:
    """Side by side. Those whose width is 0, or not given, share what the others leave."""

    def at(width: float) -> Box:
        wanted = widths or [0] * len(blocks)
        share = (width - sum(wanted) - gap * (len(blocks) - 1)) / max(list(wanted).count(0), 1)
        boxes, left = [], 0.0
        for block, own in zip(blocks, wanted, strict=True):
            boxes.append((block(own or share), left))
            left += (own or share) + gap
        height = max(box.height for box, _ in boxes)
        return _placed(height, [(box, left, centred * (height - box.height) / 2) for box, left in boxes])

    return at


def scaled(block: Block, scale: float) -> Block:
    """Larger or smaller, within the same width."""

    def at(width: float) -> Box:
        inner = block(width / scale)

        def paint(painter: QPainter, x: float, y: float) -> None:
            painter.save()
            painter.translate(x, y)
            painter.scale(scale, scale)
            inner.paint(painter, 0, 0)
            painter.restore()

        return Box(inner.height * scale, paint)

    return at


def panel(block: Block, tone: Tone, padding: float = 14, *, edge: float = 1) -> Block:
    """On a tinted ground, with an edge that survives a black and white printer."""

    def at(width: float) -> Box:
        inner = block(width - 2 * padding)
        height = inner.height + 2 * padding

        def paint(painter: QPainter, x: float, y: float) -> None:
            painter.setPen(pen(PAPER.tint(tone, 1 if edge > 1 else 0.45), edge))
            painter.setBrush(QColor(PAPER.tint(tone, 0.06)))
            painter.drawRoundedRect(QRectF(x, y, width, height), 7, 7)
            inner.paint(painter, x + padding, y + padding)

        return Box(height, paint)

    return at


def bullet(text: str, face: Face, tone: Tone = Tone.TEXT) -> Block:
    def paint(painter: QPainter, rect: QRectF) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(PAPER.muted))
        painter.drawEllipse(rect.center(), face.size / 7, face.size / 7)

    return beside(drawing(face.line, paint), words(text, face, tone), widths=(face.size / 2, 0), gap=6)
