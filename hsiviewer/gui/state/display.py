"""How the cube is being looked at. Nothing here changes a result."""

from dataclasses import dataclass, replace
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.assessment.region_summary import RegionSummary, summarize
from hsiviewer.analysis.project.view import View
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.imaging.blocks import Window, whole
from hsiviewer.imaging.pictures.composite import Composite, CompositePainter, default_composite
from hsiviewer.imaging.pictures.overlay import OverlayStyle
from hsiviewer.imaging.region import Region
from hsiviewer.imaging.shapes import Point
from hsiviewer.imaging.spectra.noise import mean_and_noise
from hsiviewer.work import Work

PIN_COLOURS = ("#ff8a3d", "#e256c8", "#35c4d8", "#9acd32", "#b388ff", "#ff5c5c")
LEGIBLE_ZOOM = 3.5
VISITING_ZOOM = 6
VISITING_MARGIN = 32  # screen pixels left clear beyond the edge of the scene


@dataclass(frozen=True)
class Probe:
    row: int
    col: int
    colour: str | None = None  # only pinned ones have a colour
    spectrum: Array | None = None  # until it has been read


@dataclass(frozen=True)
class Marks:
    """What else is drawn on the image."""

    circles: bool = True
    support_vectors: bool = False
    background_check: bool = False
    truth: bool = False


class Display(QObject):
    composite_changed = pyqtSignal()
    image_changed = pyqtSignal()
    style_changed = pyqtSignal()  # the overlay's, or the marks
    probes_changed = pyqtSignal()
    summaries_changed = pyqtSignal()
    noise_changed = pyqtSignal()
    moved = pyqtSignal()  # `zoom` or `centre`
    failed = pyqtSignal(Exception)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.composite = Composite(())
        self.image: Array | None = None
        self.style = OverlayStyle()
        self.marks = Marks()
        self.view: Window = whole((0, 0))
        self.zoom: float | None = None  # screen pixels to an image pixel; None fits the window
        self.fitting_zoom = 1.0
        self.room = 0, 0  # the height and width of the canvas, in screen pixels
        self.centre: Point = (0, 0)
        self.probes: list[Probe] = []
        self.drawing = JobQueue(self, "Drawing")
        self._summarizing = JobQueue(self)
        self._probing = JobQueue(self)
        self._measuring = JobQueue(self)
        self._noise: tuple[Array, Array] | None = None
        self._painter: CompositePainter | None = None
        self._summaries: dict[object, RegionSummary] = {}
        self._summary_bands = b""
        document.opened.connect(self._reset)
        document.cube_changed.connect(self._follow_cube)
        document.changed.connect(self._summarize)

    def _reset(self) -> None:
        assert self._document.cube
        self.image = None
        self.probes = []
        self.zoom = None
        self.composite = default_composite(self._document.cube)

    def _follow_cube(self) -> None:
        assert self._document.cube
        self._painter = CompositePainter(self._document.cube)
        self._summaries = {}
        self._noise = None
        self._measuring.cancel()
        self.drawing.cancel()
        self._summarizing.cancel()
        self.set_composite()
        self._show_probes([replace(probe, spectrum=None) for probe in self.probes])
        self.moved.emit()

    def saved_view(self) -> View:
        return View(
            bands=self.composite.bands,
            stretch=self.composite.stretch,
            transform=self.composite.transform,
            components=self.composite.components,
            style=self.style,
            circles=self.marks.circles,
            zoom=self.zoom,
            centre=self.centre,
            pins=tuple((probe.row, probe.col) for probe in self.probes if probe.colour),
        )

    def restore(self, view: View) -> None:
        if view.composite is None:
            return
        self.composite = view.composite
        self.set_composite()
        self.style = view.style
        self.set_marks(circles=view.circles)
        self.look(view.zoom, view.centre)
        for row, col in view.pins:
            self.probe(row, col, pin=True)

    def look(self, zoom: float | None, centre: Point) -> None:
        self.zoom = zoom
        self.centre = centre
        self.moved.emit()

    def visit(self, row: int, col: int) -> None:
        """Goes near enough to a pixel to see it, and shows its spectrum."""
        assert self._document.cube
        zoom = self.zoom or self.fitting_zoom
        zoom = zoom if zoom >= LEGIBLE_ZOOM else VISITING_ZOOM
        down, across = (
            _filling_centre(index + 0.5, length, (room / 2 - VISITING_MARGIN) / zoom)
            for index, length, room in zip((row, col), self._document.cube.shape, self.room, strict=False)
        )
        self.look(None if zoom == self.fitting_zoom else zoom, (down, across))
        self.probe(row, col)

    def set_composite(self, **fields: Any) -> None:
        self.composite = replace(self.composite, **fields)
        if not self.drawing.busy:  # cancelling at every tick of a slider would never let a picture through
            self._draw()
        self.composite_changed.emit()

    def _draw(self) -> None:
        painter = self._painter
        composite = self.composite
        assert painter

        def show(image: Array) -> None:
            self.image = image
            self.image_changed.emit()
            if self.composite != composite:
                self._draw()

        self.drawing.start(lambda work, _: painter.paint(composite, work), show, self.failed.emit)

    def set_band(self, channel: int, index: int) -> None:
        """Shows this band in the channel, or this component if the picture is of a transform."""
        field = "bands" if self.composite.bands else "components"
        shown = getattr(self.composite, field)
        if shown[channel] != index:
            self.set_composite(**{field: (*shown[:channel], index, *shown[channel + 1 :])})

    def set_style(self, **fields: Any) -> None:
        self.style = replace(self.style, **fields)
        self.style_changed.emit()

    def set_marks(self, **fields: bool) -> None:
        self.marks = replace(self.marks, **fields)
        self.style_changed.emit()

    def probe(self, row: int, col: int, pin: bool = False) -> None:
        pins = [probe for probe in self.probes if probe.colour]
        colour = PIN_COLOURS[len(pins) % len(PIN_COLOURS)] if pin else None
        self._show_probes([*pins, Probe(row, col, colour)])

    def clear_probes(self) -> None:
        self._show_probes([])

    def spectra(self) -> dict[str, Array]:
        """The probes, by name."""
        return {f"row {p.row} col {p.col}": p.spectrum for p in self.probes if p.spectrum is not None}

    def _show_probes(self, probes: list[Probe]) -> None:
        """Their spectra are read in the background: one pixel of a compressed cube can be slow."""
        cube = self._document.cube
        self.probes = probes
        assert cube

        def read(work: Work, _: Post) -> list[Probe]:
            return [
                replace(p, spectrum=cube.spectrum(p.row, p.col)) if p.spectrum is None else p for p in probes
            ]

        def keep(probes: list[Probe]) -> None:
            self.probes = probes
            self.probes_changed.emit()

        self._probing.start(read, keep, self.failed.emit)

    def noise(self) -> tuple[Array, Array] | None:
        """Returns the scene's mean and noise in each band. The first call starts to measure them."""
        cube = self._document.cube

        def keep(measured: tuple[Array, Array]) -> None:
            self._noise = measured
            self.noise_changed.emit()

        if cube and self._noise is None and not self._measuring.busy:
            self._measuring.start(lambda *_: mean_and_noise(cube), keep, self.failed.emit)
        return self._noise

    def summary(self, region: Region) -> RegionSummary | None:
        """None until it has been worked out."""
        return self._summaries.get(region.shapes)

    def _summarize(self) -> None:
        cube = self._document.cube
        bands = self._document.bands
        regions = self._document.regions
        if bands.tobytes() != self._summary_bands:
            self._summaries = {}
            self._summary_bands = bands.tobytes()
        known = self._summaries
        if cube is None or all(region.shapes in known for region in regions):
            self._summarizing.cancel()
            return

        def work_out(work: Work, _: Post) -> dict[object, RegionSummary]:
            valid = cube.valid_mask(bands)
            found = work.map(
                lambda region: known.get(region.shapes) or summarize(cube, region, bands, valid), regions
            )
            return {region.shapes: summary for region, summary in zip(regions, found, strict=True)}

        def keep(summaries: dict[object, RegionSummary]) -> None:
            self._summaries = summaries
            self.summaries_changed.emit()

        self._summarizing.start(work_out, keep, self.failed.emit)


def _filling_centre(wanted: float, length: int, reach: float) -> float:
    """Returns the centre nearest to the one wanted from which the scene still fills the view."""
    return min(max(wanted, reach), length - reach) if 2 * reach < length else length / 2
