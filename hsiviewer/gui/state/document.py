"""The open cube, its recipe and the verdicts: what the analyst edits, with undo."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QUndoCommand, QUndoStack

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors import Detector, make_detector
from hsiviewer.analysis.project.project import Project, Truth
from hsiviewer.analysis.recipe.bands import Bands
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.review.review import Review
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.region import COLOURS, Region, Role
from hsiviewer.imaging.shapes import Pixels, Shape

WATER_BANDS = ((1340, 1445), (1790, 1955))  # nm
ROLE_COLOURS = {"target": "#ff7043", "exclude": "#b0b7c0", "learnt": "#7fd4c1"}


class _Edit(QUndoCommand):
    def __init__(self, text: str, apply: Callable[[], None], revert: Callable[[], None]) -> None:
        super().__init__(text)
        self._apply, self._revert = apply, revert

    def redo(self) -> None:
        self._apply()

    def undo(self) -> None:
        self._revert()


class Document(QObject):
    opened = pyqtSignal()  # another scene
    cube_changed = pyqtSignal()  # another scene, or the same one mended
    changed = pyqtSignal()  # the recipe
    reviews_changed = pyqtSignal()
    truth_changed = pyqtSignal()
    selection_changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.cube: Cube | None = None
        self.recipe = Recipe()
        self.reviews: tuple[Review, ...] = ()
        self.truth: Truth = None
        self.history = QUndoStack(self)
        self._selected: int | None = None
        self._tuned: dict[str, Detector] = {}  # so that trying another detector loses no settings
        self._mended: dict[Mends, Cube] = {}  # scanned already, so that undoing a mend reads nothing

    def open(self, cube: Cube, project: Project) -> None:
        self.cube, self._mended, self._selected, self._tuned = cube, {cube.mends: cube}, None, {}
        self.recipe, self.reviews, self.truth = project.recipe, project.reviews, project.truth
        self.history.clear()
        self.opened.emit()
        self.cube_changed.emit()
        self.changed.emit()

    def set(self, **fields: Any) -> None:
        """Change the recipe. Raises InputError, and changes nothing, if a value is not allowed."""
        recipe = self.recipe.changed(**fields)
        if recipe.resolved_rule not in recipe.rules:
            recipe = recipe.changed(rule="objects")
        if recipe != self.recipe:
            before, self.recipe, self.cube = (
                self.cube,
                recipe,
                self._mended.get(recipe.setup.mends, self.cube),
            )
            if self.cube is not before:
                self.cube_changed.emit()
            self.changed.emit()

    def edit(self, text: str, **fields: Any) -> None:
        """The same, as one step that can be undone."""
        before = self.recipe.fields
        # Only what changed is undone, or an undo would also take back the tuning that came after it.
        after = {
            name: value
            for name, value in self.recipe.changed(**fields).fields.items()
            if value != before[name]
        }
        if after:
            self.history.push(
                _Edit(text, partial(self._swap, before, after), partial(self._swap, after, before))
            )

    def _swap(self, old: dict[str, Any], new: dict[str, Any]) -> None:
        """Applies one side of an edit. The other keeps what is replaced, so that no tuning is lost."""
        names = old.keys() & new.keys()
        old.update({name: self.recipe.fields[name] for name in names})
        self.set(**{name: new[name] for name in names})

    def adopt(self, text: str, recipe: Recipe, cube: Cube) -> None:
        """Take a whole recipe. `cube` is this scene under its mends, scanned."""
        recipe.method.bands_in(cube)  # refuses bands that this cube lacks
        self._mended[recipe.setup.mends] = cube
        self.edit(text, **dict(recipe))

    def choose_detector(self, name: str) -> None:
        self._tuned[self.recipe.method.detector.name] = self.recipe.method.detector
        self.set(**dict(self.recipe.with_detector(self._tuned.get(name) or make_detector(name))))

    def set_parameter(self, name: str, value: Any) -> None:
        self.set(detector=self.recipe.with_parameters(**{name: value}).method.detector)

    # Regions

    @property
    def regions(self) -> tuple[Region, ...]:
        return self.recipe.setup.regions

    @property
    def selected(self) -> int | None:
        return self._selected if self._selected is not None and self._selected < len(self.regions) else None

    def select(self, index: int | None) -> None:
        if index != self._selected:
            self._selected = index
            self.selection_changed.emit()

    def add_region(self, shape: Shape, role: Role, name: str = "") -> None:
        names, colours = {region.name for region in self.regions}, [region.colour for region in self.regions]
        numbered = (f"{name or role.capitalize()} {number}" for number in range(1, len(names) + 2))
        region = Region(
            name=next(candidate for candidate in numbered if candidate not in names),
            colour=ROLE_COLOURS.get(role) or min(COLOURS, key=colours.count),
            role=role,
            shapes=(),
        ).with_shape(shape)
        self.edit("Draw region", regions=(*self.regions, region))
        self.select(len(self.regions) - 1)

    def replace_region(self, text: str, index: int, region: Region) -> None:
        self.edit(text, regions=(*self.regions[:index], region, *self.regions[index + 1 :]))

    def erase(self, stroke: Shape) -> None:
        cut = stroke.outline()
        regions = [
            region.with_shape(stroke) if region.outline().intersects(cut) else region
            for region in self.regions
        ]
        kept = tuple(region for region in regions if not region.outline().is_empty)
        if len(kept) < len(regions):
            self.select(None)
        self.edit("Erase", regions=kept)

    def delete_selected(self) -> None:
        if (index := self.selected) is not None:
            self.select(None)
            self.edit("Delete region", regions=self.regions[:index] + self.regions[index + 1 :])

    # Verdicts and truth

    def review(self, review: Review, learn: bool = False) -> None:
        reviews = (*(other for other in self.reviews if other.place != review.place), review)
        regions = self._with_learnt(review, learn)
        if reviews == self.reviews and regions == self.regions:
            return
        self.history.beginMacro("Reject and learn" if learn else "Review detection")
        self.history.push(
            _Edit("", partial(self._set_reviews, reviews), partial(self._set_reviews, self.reviews))
        )
        self.edit("", regions=regions)
        self.history.endMacro()

    def _with_learnt(self, review: Review, learn: bool) -> tuple[Region, ...]:
        """The regions, with this place learnt, or unlearnt if it is no longer rejected."""
        index = next(
            (i for i, region in enumerate(self.regions) if region.role == "learnt"), len(self.regions)
        )
        fresh = Region(name="Rejected", colour=ROLE_COLOURS["learnt"], role="learnt", shapes=())
        region = (*self.regions, fresh)[index]
        shapes: tuple[Shape, ...] = region.shapes
        if learn or review.verdict != "rejected":
            peak = slice(review.row, review.row + 1), slice(review.col, review.col + 1)
            shapes = tuple(
                shape for shape in shapes if not (isinstance(shape, Pixels) and shape.mask(peak).any())
            )
            shapes += (review.place,) * learn
        kept = (region.changed(shapes=shapes),) if shapes else ()
        return (*self.regions[:index], *kept, *self.regions[index + 1 :])

    def _set_reviews(self, reviews: tuple[Review, ...]) -> None:
        self.reviews = reviews
        self.reviews_changed.emit()

    def use_truth(self, truth: Truth) -> None:
        self.truth = truth
        self.truth_changed.emit()

    # Bands

    @property
    def bands(self) -> Array:
        return self.recipe.method.bands_in(self.cube) if self.cube else np.empty(0, int)

    def use_bands(self, text: str, bands: Array | None) -> None:
        """None goes back to all good bands."""
        self.edit(
            text, bands=None if bands is None else Bands(indexes=tuple(bands.tolist()), keep_flagged=True)
        )

    def keep_bands(self, bands: list[int]) -> None:
        """Use only the bands that a detector chose. Its budget no longer fits them, so it turns automatic."""
        detector = self.recipe.method.detector
        if getattr(detector, "budget", None):
            detector = self.recipe.with_parameters(budget=None).method.detector
        fields = {} if detector is self.recipe.method.detector else {"detector": detector}
        self.edit("Keep chosen bands", bands=Bands(indexes=tuple(bands), keep_flagged=True), **fields)

    def toggle_bands(self, bands: Array) -> None:
        """Off if most of them are on, else on."""
        assert self.cube
        if not len(bands := np.setdiff1d(bands, self.cube.dead_bands)):
            return
        if np.isin(bands, self.bands).mean() > 0.5:
            self.use_bands("Switch bands off", np.setdiff1d(self.bands, bands))
        else:
            self.use_bands("Switch bands on", np.union1d(self.bands, bands))

    def water_bands(self) -> Array:
        """Those still in use."""
        if self.cube is None or self.cube.wavelengths is None:
            return np.empty(0, int)
        wavelengths = self.cube.wavelengths[bands := self.bands]
        return np.asarray(
            bands[np.any([(wavelengths >= low) & (wavelengths <= high) for low, high in WATER_BANDS], axis=0)]
        )
