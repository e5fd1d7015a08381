"""Painting one object of the queue as a card: its chip, outline, rank and verdict."""

from functools import lru_cache

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QPainter, QPainterPath, QPalette, QPen, QPolygonF, QTransform

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import readable
from hsiviewer.gui.canvas.painting import INK, PLATE, path_of, stroke
from hsiviewer.gui.shell.theme import ACCENT, VERDICT_COLOURS
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import counted, pixmap
from hsiviewer.imaging.blocks import Window, extent
from hsiviewer.imaging.pictures.thumbnails import OUTLINE, brightened, chip, chip_window
from hsiviewer.imaging.shapes import Pixels

RADIUS = 6
INSET = 5  # from the edge of a chip to its badges
LEAST_EDGED_SCALE = 2.5  # screen pixels to one of the image; under this, a dark edge would hide the object
CLEARANCE = 0.3  # image pixels between an object and its line
BEYOND_THE_IMAGE = QColor("#1a1c20")
REJECTED_VEIL = QColor(26, 28, 32, 130)
SYMBOLS = {  # strokes, in a square from -1 to 1
    "confirmed": [[(-0.9, 0.05), (-0.25, 0.7), (0.9, -0.6)]],
    "rejected": [[(-0.7, -0.7), (0.7, 0.7)], [(-0.7, 0.7), (0.7, -0.7)]],
}
Align = Qt.AlignmentFlag


class Cards:
    """Draws from the reviewer's state. A card costs the same whatever the size of its scene."""

    def __init__(self, workspace: Workspace) -> None:
        self._document = workspace.document
        self._display = workspace.display
        self._reviewer = workspace.reviewer

    def paint(self, painter: QPainter, box: QRectF, item: int, palette: QPalette, material: str) -> None:
        """The chip is a square at the top of the box, and the caption has the rest."""
        lineup = self._reviewer.lineup
        review = lineup.queue.findings.get(item)
        selected = item in lineup.selected
        card = QPainterPath()
        card.addRoundedRect(box, RADIUS, RADIUS)
        square = QRectF(box.left(), box.top(), box.width(), box.width())
        painter.save()
        painter.fillPath(card, QColor(ACCENT) if selected else palette.alternateBase().color())
        painter.setClipPath(card, Qt.ClipOperation.IntersectClip)
        self.paint_chip(painter, square, item)
        painter.restore()
        host = int(lineup.queue.items["host"][item])
        _paint_pill(painter, square, f"{host + 1:,}" if host >= 0 else "+", Align.AlignTop)
        if material:
            _paint_pill(painter, square, material, Align.AlignBottom)
        if review and review.verdict:
            _paint_verdict(painter, square, review.verdict)
        self._paint_caption(painter, box.adjusted(7, box.width(), -7, 0), item, palette, selected)
        if item == lineup.hand:
            ring = QPainterPath()
            ring.addRoundedRect(box.adjusted(-1.5, -1.5, 1.5, 1.5), RADIUS + 1, RADIUS + 1)
            painter.strokePath(ring, QPen(palette.text().color(), 2.5))
        if selected:
            painter.strokePath(card, QPen(QColor(ACCENT), 2.5))

    def paint_chip(self, painter: QPainter, square: QRectF, item: int) -> None:
        queue = self._reviewer.queue
        record = queue.items[item]
        outline = queue.outline(item)
        picture, window = self._picture(item, outline)
        painter.fillRect(square, BEYOND_THE_IMAGE)
        if picture is not None:
            painter.drawPixmap(square, image := pixmap(brightened(picture)), QRectF(image.rect()))
        if record["sign"] < 0:
            painter.fillRect(square, REJECTED_VEIL)
        scale = square.width() / extent(window)[1]
        to_card = QTransform.fromTranslate(square.left(), square.top()).scale(scale, scale)
        to_card.translate(outline.left - window[1].start, outline.top - window[0].start)
        path = to_card.map(_path(outline.moved(-outline.top, -outline.left)))  # many objects share a shape
        review = queue.findings.get(item)
        colour = QColor(VERDICT_COLOURS[review.verdict]) if review and review.verdict else QColor(*OUTLINE)
        line = Qt.PenStyle.SolidLine if record["listed"] or review else Qt.PenStyle.DotLine
        if scale >= LEAST_EDGED_SCALE:
            stroke(painter, path, colour, 1.3, line)
        else:
            painter.strokePath(path, QPen(colour, 1))

    def _picture(self, item: int, outline: Pixels) -> tuple[Array | None, Window]:
        queue = self._reviewer.queue
        key = queue.key(item)
        host = int(queue.items["host"][item])
        if key == self._document.scene and self._display.image is not None:
            return chip(self._display.image, outline), chip_window(outline)
        if host < 0:
            return None, chip_window(outline)
        scene = queue.scenes[key]
        return scene.chip(host), chip_window(scene.candidates.outline(host))

    def _paint_caption(
        self, painter: QPainter, box: QRectF, item: int, palette: QPalette, selected: bool
    ) -> None:
        queue = self._reviewer.queue
        record = queue.items[item]
        review = queue.findings.get(item)
        said = (review and (review.category or review.note)) or queue.material(item)
        under = not record["listed"] and review is None
        size = f"{record['pixels']:,} px"
        peak = "" if np.isnan(record["peak"]) else short(float(record["peak"]))
        lines = [(said or size, "under" if under else size if said else peak)]
        if len(self._reviewer.campaign.scenes) > 1:
            lines.append((queue.scenes[queue.key(item)].name, ""))
        metrics = painter.fontMetrics()
        faint = QColor("white") if selected else palette.placeholderText().color()
        strong = faint if selected or under else palette.text().color()
        line = QRectF(box.left(), box.top() + 3, box.width(), metrics.height())
        for number, (left, right) in enumerate(lines):
            room = int(box.width()) - metrics.horizontalAdvance(right) - 6 * bool(right)
            elision = Qt.TextElideMode.ElideMiddle if number else Qt.TextElideMode.ElideRight
            painter.setPen(faint if number else strong)
            painter.drawText(line, Align.AlignLeft, metrics.elidedText(" ".join(left.split()), elision, room))
            painter.setPen(faint)
            painter.drawText(line, Align.AlignRight, right)
            line.translate(0, metrics.height())

    def description(self, item: int) -> str:
        """Returns all that is known of an item, as lines of plain text."""
        queue = self._reviewer.queue
        record = queue.items[item]
        review = queue.findings.get(item)
        key = queue.key(item)
        rank = f"Rank {record['host'] + 1:,}" + ("" if record["listed"] else ", under the threshold")
        peak = "" if np.isnan(record["peak"]) else f", peak score {readable(float(record['peak']))}"
        lines = [
            rank if record["host"] >= 0 else "Not among this run's candidates",
            f"{counted(int(record['pixels']), 'pixel')} at row {record['row']}, col {record['col']}{peak}",
            queue.material(item) and f"Best match: {queue.material(item)}",
            queue.scenes[key].name if len(queue.scenes) > 1 else "",
            self._reviewer.campaign.coverage(key, int(record["row"]), int(record["col"])),
        ]
        if review:
            time = f"{review.time.astimezone():%Y-%m-%d %H:%M}" if review.time else ""
            facts = review.verdict.capitalize(), review.category, review.author, time
            lines += [", ".join(filter(None, facts)), review.note]
        return "\n".join(filter(None, lines))


def short(score: float) -> str:
    """Returns a score to three figures, which is enough to compare chips by."""
    return readable(float(f"{score:.3g}"))


@lru_cache(maxsize=512)
def _path(outline: Pixels) -> QPainterPath:
    """Just outside the object, as a line on its edge would hide one of a few pixels."""
    return path_of(outline.outline().buffer(CLEARANCE, join_style="mitre"))


def _paint_pill(painter: QPainter, square: QRectF, text: str, edge: Qt.AlignmentFlag) -> None:
    painter.save()
    font = QFont(painter.font())
    font.setBold(edge == Align.AlignTop)
    painter.setFont(font)
    metrics = painter.fontMetrics()
    height = metrics.height() + 3
    top = square.top() + INSET if edge == Align.AlignTop else square.bottom() - INSET - height
    pill = QRectF(square.left() + INSET, top, max(height, metrics.horizontalAdvance(text) + 11), height)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(PLATE)
    painter.drawRoundedRect(pill, height / 2, height / 2)
    painter.setPen(INK)
    painter.drawText(pill, Align.AlignCenter, text)
    painter.restore()


def _paint_verdict(painter: QPainter, square: QRectF, verdict: str) -> None:
    """A tick or a cross, so that the verdict does not depend on telling green from red."""
    radius = (painter.fontMetrics().height() + 5) / 2
    centre = square.topRight() + QPointF(-INSET - radius, INSET + radius)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(VERDICT_COLOURS[verdict]))
    painter.drawEllipse(centre, radius, radius)
    painter.setPen(QPen(QColor("white"), 2, cap=Qt.PenCapStyle.RoundCap, join=Qt.PenJoinStyle.RoundJoin))
    for line in SYMBOLS[verdict]:
        painter.drawPolyline(QPolygonF([centre + QPointF(x, y) * radius / 2 for x, y in line]))
