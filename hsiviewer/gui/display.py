"""How the cube is being looked at. Nothing here changes a result."""

from dataclasses import dataclass, replace
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.region_summary import RegionSummary, summarize
from hsiviewer.gui.document import Document
from hsiviewer.gui.jobs import Lane, Post
from hsiviewer.imaging.blocks import Window, whole
from hsiviewer.imaging.composite import Composite, CompositePainter, default_composite
from hsiviewer.imaging.overlay import OverlayStyle
from hsiviewer.imaging.region import Region
from hsiviewer.work import Work

PIN_COLOURS = ("#ff8a3d", "#e256c8", "#35c4d8", "#9acd32", "#b388ff", "#ff5c5c")


@dataclass(frozen=True)
class Probe:
    row: int
    col: int
    spectrum: Array
    colour: str | None = None  # only pinned ones have a colour


@dataclass(frozen=True)
class Marks:
    """What else is drawn on the image."""

    circles: bool = True
    support_vectors: bool = False
    background_check: bool = False


class Display(QObject):
    composite_changed = pyqtSignal()
    image_changed = pyqtSignal()
    style_changed = pyqtSignal()  # the overlay's, or the marks
    probes_changed = pyqtSignal()
    summaries_changed = pyqtSignal()
    centre_requested = pyqtSignal(int, int)
    failed = pyqtSignal(Exception)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.composite = Composite(())
        self.image: Array | None = None
        self.style, self.marks = OverlayStyle(), Marks()
        self.view: Window = whole((0, 0))
        self.probes: list[Probe] = []
        self.drawing, self.summarizing = Lane(self, "Drawing"), Lane(self)
        self._painter: CompositePainter | None = None
        self._summaries: dict[object, RegionSummary] = {}
        self._summary_bands = b""
        document.opened.connect(self._reset)
        document.changed.connect(self._summarize)

    def _reset(self) -> None:
        assert self._document.cube
        self.image, self.probes, self._summaries = None, [], {}
        self._painter = CompositePainter(self._document.cube)
        self.drawing.cancel()
        self.summarizing.cancel()
        self.composite = default_composite(self._document.cube)
        self.set_composite()
        self.probes_changed.emit()

    def set_composite(self, **fields: Any) -> None:
        self.composite = replace(self.composite, **fields)
        if not self.drawing.busy:  # cancelling at every tick of a slider would never let a picture through
            self._draw()
        self.composite_changed.emit()

    def _draw(self) -> None:
        painter, composite = self._painter, self.composite
        assert painter

        def show(image: Array) -> None:
            self.image = image
            self.image_changed.emit()
            if self.composite != composite:
                self._draw()

        self.drawing.start(lambda work, _: painter.paint(composite, work), show, self.failed.emit)

    def set_band(self, channel: int, band: int) -> None:
        bands = self.composite.bands
        if bands[channel] != band:
            self.set_composite(bands=(*bands[:channel], band, *bands[channel + 1 :]))

    def set_style(self, **fields: Any) -> None:
        self.style = replace(self.style, **fields)
        self.style_changed.emit()

    def set_marks(self, **fields: bool) -> None:
        self.marks = replace(self.marks, **fields)
        self.style_changed.emit()

    def probe(self, row: int, col: int, pin: bool = False) -> None:
        assert self._document.cube
        pins = [probe for probe in self.probes if probe.colour]
        colour = PIN_COLOURS[len(pins) % len(PIN_COLOURS)] if pin else None
        self.probes = [*pins, Probe(row, col, self._document.cube.spectrum(row, col), colour)]
        self.probes_changed.emit()

    def clear_probes(self) -> None:
        self.probes = []
        self.probes_changed.emit()

    def summary(self, region: Region) -> RegionSummary | None:
        """None until it has been worked out."""
        return self._summaries.get(region.shapes)

    def _summarize(self) -> None:
        cube, bands, regions = self._document.cube, self._document.bands, self._document.regions
        if bands.tobytes() != self._summary_bands:
            self._summaries, self._summary_bands = {}, bands.tobytes()
        known = self._summaries
        if cube is None or all(region.shapes in known for region in regions):
            self.summarizing.cancel()
            return

        def work_out(work: Work, _: Post) -> dict[object, RegionSummary]:
            found = work.map(
                lambda region: known.get(region.shapes) or summarize(cube, region, bands), regions
            )
            return {region.shapes: summary for region, summary in zip(regions, found, strict=True)}

        def keep(summaries: dict[object, RegionSummary]) -> None:
            self._summaries = summaries
            self.summaries_changed.emit()

        self.summarizing.start(work_out, keep, self.failed.emit)
