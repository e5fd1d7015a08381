"""What the files of a result's export are made from. Each part is made once, and only if a file needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.assessment.region_summary import summarize
from hsiviewer.analysis.detection.overlay import overlay_of
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.export.objects import SceneObjects
from hsiviewer.analysis.review.review import Review
from hsiviewer.analysis.review.table import object_table
from hsiviewer.formats.writing.tables import unused_name
from hsiviewer.imaging.blocks import overlap, whole
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.pictures.composite import Composite, CompositePainter, default_composite
from hsiviewer.imaging.pictures.overlay import Overlay, OverlayStyle, ScoreImage
from hsiviewer.work import Work

MASK_NO_DATA = 255
MOST_SPECTRA = 1000  # each is a column, and spreadsheets run out of those


@dataclass(frozen=True)
class Contents:
    result: Result
    reviews: Sequence[Review] = ()
    include: str = "all"
    composite: Composite | None = None
    style: OverlayStyle = field(default_factory=OverlayStyle)
    legend: bool = False
    truth: Array | None = None
    extra_spectra: Mapping[str, Array] = field(default_factory=dict)
    work: Work = field(default_factory=Work)

    @property
    def is_reviewed(self) -> bool:
        """Whether the objects may differ from the result's own detections."""
        return bool(self.reviews) or self.include == "confirmed"

    @cached_property
    def objects(self) -> SceneObjects:
        result = self.result
        table = object_table(result, self.reviews)
        cube = result.cube
        return SceneObjects(cube.name, cube.shape[:2], cube.georeference, table, result.detections).only(
            self.include
        )

    @cached_property
    def flagged(self) -> Array:
        """The pixels of the exported objects."""
        result = self.result
        if not self.is_reviewed:
            return result.mask
        flagged: Array = self.objects.labels > 0
        if self.include == "confirmed":
            return flagged
        # A rule that flags pixels also flags those of objects beyond the size limits, which have no row.
        unlisted = result.mask & (result.detections.rank_image() == 0)
        for review in self.reviews:
            if review.footprint and (window := overlap(review.footprint.window(), whole(unlisted.shape))):
                unlisted[window] &= ~review.footprint.mask(window)
        return np.asarray(flagged | unlisted)

    @cached_property
    def mask(self) -> Array:
        return np.where(np.isnan(self.result.scores) & ~self.flagged, np.uint8(MASK_NO_DATA), self.flagged)

    @cached_property
    def place(self) -> Georeference | None:
        """The map for rasters. The grid of a swath skips some pixels, which must not be the flagged ones."""
        place = self.result.cube.georeference
        return place and place.showing(self.result.scores, self.flagged)

    @cached_property
    def base(self) -> Array:
        cube = self.result.cube
        return CompositePainter(cube).paint(self.composite or default_composite(cube), self.work)

    @cached_property
    def overlay(self) -> Overlay:
        result = self.result
        overlay = overlay_of(result, self.style)
        if not self.is_reviewed or self.style.mode == "grey":
            return overlay
        # What is left out must not show even as a near miss.
        hidden = ~self.flagged if self.include == "confirmed" else result.mask & ~self.flagged
        image = ScoreImage(np.where(hidden, np.float32(np.nan), result.scores), result.ranked)
        return replace(overlay, image=image, listed=np.flatnonzero(self.flagged & ~np.isnan(result.scores)))

    @cached_property
    def picture(self) -> Array:
        return blended(self.base, self.overlay.render())

    def spectrum(self, index: int) -> Array:
        """Returns the spectrum at an object's peak. A finding made by a script may lie beyond the image."""
        cube = self.result.cube
        row, col = (self.objects.columns[name][index] for name in ("row", "col"))
        is_inside = row < cube.shape[0] and col < cube.shape[1]
        return cube.spectrum(row, col) if is_inside else np.full(cube.shape[2], np.nan)

    @property
    def spectra(self) -> dict[str, Array]:
        cube = self.result.cube
        objects = self.objects
        spectra: dict[str, Array] = {}
        for index in objects.foremost(MOST_SPECTRA):
            self.work.check()
            row, col = (objects.columns[name][index] for name in ("row", "col"))
            name = f"Detection {objects.label(index)} (row {row}, col {col})"
            spectra[unused_name(name, spectra)] = self.spectrum(index)
        for region in self.result.setup.regions:
            self.work.check()
            bands = np.union1d(cube.good_bands, self.result.bands)
            spectra[unused_name(f"{region.name} (mean)", spectra)] = summarize(cube, region, bands).mean
        for name, spectrum in self.extra_spectra.items():
            spectra[unused_name(name, spectra)] = spectrum
        return spectra


def blended(base: Array, overlay: Array) -> Array:
    from PIL import Image

    return np.asarray(Image.alpha_composite(Image.fromarray(base), Image.fromarray(overlay)))
