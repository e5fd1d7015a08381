"""The scene and its objects as a figure for a slide."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.export.lettering import INK, PAPER, SOFT_INK, fitted, font
from hsiviewer.analysis.export.objects import SceneObjects
from hsiviewer.imaging.maps.scale import map_scale, scale_bar

Colour = tuple[int, int, int]
Box = tuple[float, float, float, float]  # left, top, right, bottom

ROOM = 1440, 1000  # dots for the scene, so that the figure is at most 1920 × 1080
MARGIN = 40
PANEL = 360  # the width of the legend
LEAST_HEIGHT = 640
TURNED_FROM = 2.5  # a scene with this many rows to a column is laid on its side
MOST_RANKS = 40
SMALL = 9  # dots; an object that is drawn smaller than this gets a ring
RING = 13
LINE = 3
DARK: Colour = (26, 28, 32)
# These are told apart by colour-blind eyes too.
UNREVIEWED: Colour = (240, 228, 66)
REJECTED: Colour = (235, 100, 20)
CONFIRMED: tuple[Colour, ...] = (
    (0, 230, 200),
    (255, 130, 220),
    (110, 170, 255),
    (255, 255, 255),
    (170, 255, 110),
)


@dataclass(frozen=True)
class Frame:
    """How the scene's pixels map onto the dots of the figure."""

    shape: tuple[int, ...]
    room: tuple[int, int]

    @property
    def is_turned(self) -> bool:
        return self.shape[0] >= TURNED_FROM * self.shape[1]

    @property
    def zoom(self) -> float:
        """Dots to a pixel. Large pixels get a whole number, so that all are drawn alike."""
        across, down = self.shape[:2] if self.is_turned else self.shape[1::-1]
        zoom = min(self.room[0] / across, self.room[1] / down)
        return math.floor(zoom) if zoom >= 4 else zoom

    def drawn(self, image: Array, smooth: bool = False) -> Array:
        """Returns a (rows, cols[, 4]) image of the scene in dots."""
        from PIL import Image

        size = [max(1, round(length * self.zoom)) for length in self.shape[1::-1]]
        sampling = Image.Resampling.BOX if smooth and self.zoom < 1 else Image.Resampling.NEAREST
        dots = np.array(Image.fromarray(image).resize((size[0], size[1]), sampling))
        return np.rot90(dots) if self.is_turned else dots

    def box(self, rows: Array, cols: Array) -> Box:
        """Returns the dots that these pixels span."""
        x, y = (rows, self.shape[1] - 1 - cols) if self.is_turned else (cols, rows)
        left, top, right, bottom = self.zoom * np.array([x.min(), y.min(), x.max() + 1, y.max() + 1])
        return left, top, right, bottom


def figure(base: Array, objects: SceneObjects, detector: str, room: tuple[int, int] = ROOM) -> Array:
    """Returns an RGB picture of the scene, enlarged, with outlines, ranks, a legend and any scale.

    `base` is the (rows, cols, 4) picture of the scene, and `room` the dots across and down that it may fill.
    """
    from PIL import Image, ImageDraw

    frame = Frame(objects.shape, room)
    colours, key = _colours(objects)
    scene = Image.fromarray(_outlined(frame.drawn(base, smooth=True), _labels(frame, objects), colours))
    _mark(ImageDraw.Draw(scene), scene.size, frame, objects, colours)
    height = max(scene.height, LEAST_HEIGHT if objects.georeference or len(key) > 2 else 0, 360) + 2 * MARGIN
    sheet = Image.new("RGB", (scene.width + PANEL + 3 * MARGIN, height), PAPER)
    sheet.paste(scene, (MARGIN, (height - scene.height) // 2), scene)
    pen = ImageDraw.Draw(sheet)
    left = scene.width + 2 * MARGIN
    _draw_legend(pen, left, objects, detector, key, frame)
    _draw_scale(sheet, pen, left, height - MARGIN, objects, frame)
    return np.asarray(sheet)


def _colours(objects: SceneObjects) -> tuple[Array, list[tuple[str, Colour, int]]]:
    """Returns each object's colour, and the name, colour and count of each entry of the legend."""
    verdicts = objects.columns["verdict"]
    classes = objects.columns["class"]
    confirmed = verdicts == "confirmed"
    counts = Counter(classes[confirmed & (classes != "")].tolist())
    named = [name for name, _ in counts.most_common(len(CONFIRMED) - 1)]
    rest = confirmed & np.array([name not in named for name in classes], bool)
    groups = [(name, confirmed & (classes == name)) for name in named]
    groups.append(("Other confirmed" if named else "Confirmed", rest))
    entries = [(name, colour, rows) for (name, rows), colour in zip(groups, CONFIRMED, strict=False)]
    entries.append(("Not reviewed" if verdicts.any() else "Detections", UNREVIEWED, verdicts == ""))
    entries.append(("Rejected", REJECTED, verdicts == "rejected"))
    colours = np.zeros((len(objects), 3), np.uint8)
    for _, colour, rows in entries:
        colours[rows] = colour
    return colours, [(name, colour, int(rows.sum())) for name, colour, rows in entries if rows.any()]


def _labels(frame: Frame, objects: SceneObjects) -> Array:
    """Returns the objects' labels in dots. Reducing the scene loses none of them."""
    labels = frame.drawn(objects.labels)
    if frame.zoom < 1:
        rows, cols = np.nonzero(objects.labels)
        unturned = np.rot90(labels, -1) if frame.is_turned else labels
        down, across = (
            (places * frame.zoom).astype(int).clip(0, length - 1)
            for places, length in zip((rows, cols), unturned.shape, strict=True)
        )
        unturned[down, across] = objects.labels[rows, cols]
    return labels


def _outlined(picture: Array, labels: Array, colours: Array) -> Array:
    """Draws a line just outside each object, with a dark edge so that it shows on bright ground too."""
    from scipy.ndimage import maximum_filter

    picture = picture.copy()
    near = maximum_filter(labels, 2 * LINE + 1)
    picture[(maximum_filter(near, 3) > 0) & (labels == 0)] = (*DARK, 255)
    line = near != labels
    picture[line, :3] = colours[near[line] - 1]
    return picture


def _mark(pen: Any, size: tuple[int, int], frame: Frame, objects: SceneObjects, colours: Array) -> None:
    """Rings the small ones of the foremost objects, and puts each one's rank where it hides no other."""
    boxes: dict[int, Box] = {}
    for index in objects.foremost(MOST_RANKS).tolist():
        rows, cols = objects.pixels(index)
        if not len(rows):
            continue
        left, top, right, bottom = frame.box(rows, cols)
        reach = LINE + 1
        if max(right - left, bottom - top) < SMALL:
            left = right = (left + right) / 2
            top = bottom = (top + bottom) / 2
            reach = RING
            pen.ellipse(_grown((left, top, right, bottom), RING + 1), outline=DARK, width=4)
            pen.ellipse(_grown((left, top, right, bottom), RING), outline=tuple(colours[index]), width=2)
        boxes[index] = _grown((left, top, right, bottom), reach)
    taken = list(boxes.values())
    for index, box in boxes.items():
        text = objects.label(index)
        tag = _free_place(box, font(22).getlength(text) + 12, 28, size, taken)
        taken.append(tag)
        pen.rounded_rectangle(tag, 5, DARK)
        pen.text(((tag[0] + tag[2]) / 2, (tag[1] + tag[3]) / 2), text, tuple(colours[index]), font(22), "mm")


def _grown(box: Box, margin: float) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


def _free_place(beside: Box, width: float, height: float, size: tuple[int, int], taken: list[Box]) -> Box:
    """Returns the place next to a box, and inside the picture, that overlaps the least."""
    left, top, right, bottom = beside
    x = (left + right - width) / 2
    y = (top + bottom - height) / 2
    corners = [(right + 2, y), (left - width - 2, y), (x, top - height - 2), (x, bottom + 2)]
    corners += [(x, y) for x in (right, left - width) for y in (top - height, bottom)]
    starts = np.clip(corners, 0, np.maximum(0, np.subtract(size, (width + 1, height + 1))))
    ends = starts + np.array([width, height])
    others = np.array(taken)[:, None]
    overlaps = (np.minimum(ends, others[..., 2:]) - np.maximum(starts, others[..., :2])).clip(0)
    best = overlaps.prod(axis=2).sum(axis=0).argmin()
    return starts[best, 0], starts[best, 1], ends[best, 0], ends[best, 1]


def _draw_legend(
    pen: Any,
    left: int,
    objects: SceneObjects,
    detector: str,
    key: list[tuple[str, Colour, int]],
    frame: Frame,
) -> None:
    count = len(objects)
    size = next((size for size in (34, 28) if font(size).getlength(objects.name[:200]) <= PANEL), 22)
    pen.text((left, MARGIN), fitted(objects.name, size, PANEL), INK, font(size))
    summary = f"{count:,} object{'s' * (count != 1)}"
    pen.text((left, MARGIN + 50), summary, INK, font(24))
    top = MARGIN + 106
    for name, colour, number in key:
        pen.rounded_rectangle((left, top, left + 30, top + 30), 5, DARK)
        pen.rectangle((left + 6, top + 6, left + 24, top + 24), outline=colour, width=LINE)
        pen.text((left + 44, top + 15), fitted(name, 24, PANEL - 140), INK, font(24), "lm")
        pen.text((left + PANEL, top + 15), f"{number:,}", SOFT_INK, font(24), "rm")
        top += 42
    remarks = [f"Detector: {detector}"]
    if count:
        remarks.append(
            f"Numbers are the ranks of {MOST_RANKS} of them." if count > MOST_RANKS else "Numbers are ranks."
        )
    if not objects.columns["rank"].all():
        remarks.append("A marks an object without a rank.")
    if frame.is_turned:
        remarks.append("The first row is on the left.")
    for number, remark in enumerate(remarks):
        pen.text((left, top + 12 + 27 * number), fitted(remark, 18, PANEL), SOFT_INK, font(18))


def _draw_scale(sheet: Any, pen: Any, left: int, bottom: int, objects: SceneObjects, frame: Frame) -> None:
    rows, cols = objects.shape[:2]
    scale = map_scale(objects.georeference, rows / 2, cols / 2)
    if scale is None:
        return
    metres = scale.metres_down if frame.is_turned else scale.metres
    length, label = scale_bar(metres / frame.zoom, PANEL - 130)
    pen.rectangle((left, bottom - 12, left + length, bottom), PAPER, INK, 2)
    pen.rectangle((left, bottom - 12, left + length / 2, bottom), INK)
    pen.text((left, bottom - 20), label, INK, font(24), "ls")
    arrow = _north_arrow(math.radians(scale.north - 90 * frame.is_turned))
    sheet.paste(arrow, (left + PANEL - arrow.width, bottom - arrow.height + 10))


def _north_arrow(turn: float) -> Any:
    """Returns the picture of an arrow, turned clockwise by this many radians."""
    from PIL import Image, ImageDraw

    fine = 4  # it is drawn larger and then reduced, which smooths its edges
    picture = Image.new("RGB", (120 * fine, 120 * fine), PAPER)
    pen = ImageDraw.Draw(picture)
    centre = np.array(picture.size) / 2
    north = fine * np.array([math.sin(turn), -math.cos(turn)])
    east = np.array([-north[1], north[0]])
    for side, fill in ((-1, INK), (1, PAPER)):
        corners = centre + 26 * north, centre - 36 * north + 18 * side * east, centre - 22 * north
        pen.polygon([tuple(corner) for corner in corners], fill, INK, 2 * fine)
    pen.text(tuple(centre + 44 * north), "N", INK, font(24 * fine), "mm")
    return picture.reduce(fine)
