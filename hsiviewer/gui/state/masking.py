"""The band math that is being tried, and the part of the scene that the settings leave out."""

from dataclasses import dataclass, replace

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.masks.band_math import band_math
from hsiviewer.analysis.masks.expression import COMPARISONS, PRESETS, split_threshold
from hsiviewer.analysis.masks.limits import find_limits
from hsiviewer.errors import InputError
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.imaging.region import Role, cropped
from hsiviewer.work import Work

SAMPLE_PIXELS = 200_000
STRETCH = 0.005, 0.995  # the quantiles of an index that are black and white


@dataclass(frozen=True, eq=False)
class Trial:
    """An expression, worked out. An index has a threshold that can move without reading the cube again."""

    expression: str
    image: Array  # (rows, cols): the index, or the condition itself
    sample: Array  # of its values where there is data
    low: float = 0.0
    high: float = 1.0
    comparison: str = ""  # empty if the expression is a condition with no single threshold
    threshold: float = 0.0

    @property
    def condition(self) -> str:
        return (
            f"{self.expression} {self.comparison} {self.threshold:.12g}"
            if self.comparison
            else self.expression
        )

    def holds(self, values: Array) -> Array:
        """Says where the condition is true, for any part of `image`."""
        return np.asarray(COMPARISONS[self.comparison](values, self.threshold)) if self.comparison else values

    @property
    def share(self) -> float:
        return float(self.holds(self.sample).mean())


class Masking(QObject):
    changed = pyqtSignal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.trial: Trial | None = None
        self.problem = ""
        self.shown = False  # whether the trial is drawn on the image
        self.in_grey = True  # or else over the picture
        self.unsearched: Array | None = None  # (rows, cols)
        self._limited_by: object = None
        self._trying = JobQueue(self, "Band math")
        self._limiting = JobQueue(self)
        document.cube_changed.connect(self.clear)
        document.changed.connect(self._follow_recipe)

    def try_out(self, text: str) -> None:
        cube = self._document.cube
        text = PRESETS.get(text.strip().lower(), text.strip())
        if not (cube and text):
            self.clear()
            return

        def work_out(work: Work, _: Post) -> Trial:
            parts = split_threshold(text)
            expression = parts[0] if parts else text
            trial = _trial(expression, band_math(cube, expression, work=work), cube.valid_mask())
            return replace(trial, comparison=parts[1], threshold=parts[2]) if parts else trial

        self._trying.start(work_out, self._keep, self._refuse)

    def set_threshold(self, comparison: str, threshold: float) -> None:
        assert self.trial
        self._keep(replace(self.trial, comparison=comparison, threshold=threshold))

    def show(self, shown: bool, in_grey: bool | None = None) -> None:
        self.shown = shown
        self.in_grey = self.in_grey if in_grey is None else in_grey
        self.changed.emit()

    def clear(self) -> None:
        self._trying.cancel()
        self._keep(None)

    def use_as_mask(self, inverted: bool) -> None:
        """Leaves out the pixels of the trial, or all the others, as well as any that the mask has already."""
        assert self.trial
        condition = f"not ({self.trial.condition})" if inverted else self.trial.condition
        earlier = self._document.recipe.method.mask
        try:
            self._document.edit("Set mask", mask=f"{earlier} or {condition}" if earlier else condition)
        except InputError as error:
            self._refuse(error)
        else:
            self.show(False)

    def make_region(self, role: Role) -> None:
        assert self.trial
        self._document.add_region(cropped(self.trial.holds(self.trial.image)), role)
        self.show(False)

    def _keep(self, trial: Trial | None) -> None:
        self.trial = trial
        self.problem = ""
        self.show(trial is not None)

    def _refuse(self, error: Exception) -> None:
        self.trial = None
        self.problem = str(error)
        self.show(False)

    def _follow_recipe(self) -> None:
        cube = self._document.cube
        regions = self._document.regions
        mask = self._document.recipe.method.mask
        limits = (
            cube,
            mask,
            [(each.role, each.shapes) for each in regions if each.role in ("search", "ignore")],
        )
        if cube is None or limits == self._limited_by:
            return
        self._limited_by = limits
        self._limiting.cancel()
        self._keep_unsearched(None)

        def find(work: Work, _: Post) -> Array | None:
            valid = cube.valid_mask()
            found = find_limits(cube, valid, regions, mask, work)
            return None if found is None else valid & ~found.searched

        if any(limits[1:]):
            self._limiting.start(find, self._keep_unsearched, self._refuse)

    def _keep_unsearched(self, unsearched: Array | None) -> None:
        self.unsearched = unsearched
        self.changed.emit()


def _trial(expression: str, image: Array, valid: Array) -> Trial:
    step = 1 + int((image.size / SAMPLE_PIXELS) ** 0.5)
    sample = image[::step, ::step][valid[::step, ::step]]
    known = sample[np.isfinite(sample)]
    if not len(known):
        raise InputError("The expression has no value at any pixel; check it for a division by zero.")
    if image.dtype == bool:
        return Trial(expression, image, sample)
    low, high = np.quantile(known, STRETCH).tolist()
    return Trial(
        expression, image, sample, low, high if high > low else low + 1, ">", float(f"{np.median(known):.3g}")
    )
