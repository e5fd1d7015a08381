"""The open cube, its recipe and the findings: what the analyst edits, with undo."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors import Detector, make_detector
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.project.scene import Truth
from hsiviewer.analysis.recipe.bands import Bands
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.review.rejections import with_learnt
from hsiviewer.analysis.review.review import Review
from hsiviewer.gui.state.jobs import JobQueue
from hsiviewer.gui.state.undo import FindingsEdit, RecipeEdit, Revision, UndoHistory
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.region import COLOURS, ROLE_COLOURS, ROLES, Region, Role
from hsiviewer.imaging.shapes import Shape

WATER_BANDS = ((1340, 1445), (1790, 1955))  # nm

Findings = Mapping[str, tuple[Review, ...]]  # by scene


class Document(QObject):
    opened = pyqtSignal()  # another scene
    cube_changed = pyqtSignal()  # another scene, or the same one with other corrections
    changed = pyqtSignal()  # the recipe
    reviews_changed = pyqtSignal()  # the findings of any scene
    review_undone = pyqtSignal(str, Review)  # a scene, and a finding there that an undo has changed
    rejection_withdrawn = pyqtSignal(str, Review)  # a scene that is not open, and its finding as it was
    truth_changed = pyqtSignal()
    selection_changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.cube: Cube | None = None
        self.recipe = Recipe()
        self.scene = ""  # which of a campaign's scenes is open
        self.findings: dict[str, tuple[Review, ...]] = {}  # of every scene
        self.switching = False  # true while `switch` emits its signals
        self.truth: Truth = None
        self.history = UndoHistory(self)
        self._closing = JobQueue(self)
        self._selected: int | None = None
        self._tuned: dict[str, Detector] = {}  # so that trying another detector loses no settings
        self._mended: dict[Mends, Cube] = {}  # scanned already, so that undoing a mend reads nothing

    def open(self, cube: Cube, project: Project, scene: str = "", findings: Findings | None = None) -> None:
        """Starts afresh. `findings` are those of every scene, if the project has several."""
        self.findings = {scene: project.reviews} if findings is None else dict(findings)
        self._tuned = {}
        self.history.clear()
        self._show(cube, project, scene)

    def switch(self, cube: Cube, project: Project, scene: str) -> None:
        """Steps to another scene of a campaign. All findings stay, and their edits can still be undone."""
        self.history.forget_recipe_edits()
        self.switching = True
        self._show(cube, project, scene)
        self.switching = False

    def _show(self, cube: Cube, project: Project, scene: str) -> None:
        closed = [self.cube]
        self.cube = cube
        self.scene = scene
        self.recipe = project.recipe
        self.truth = project.truth
        self._mended = {cube.mends: cube}
        self._selected = None
        self.opened.emit()
        self.cube_changed.emit()
        self.changed.emit()
        if closed[0]:  # unmapping a flight line takes long enough to be felt, so a job lets go of it last
            self._closing.start(lambda *_: closed.clear(), lambda _: None, lambda _: None)

    def set(self, **fields: Any) -> None:
        """Change the recipe. Raises InputError, and changes nothing, if a value is not allowed."""
        recipe = self.recipe.changed(**fields)
        if recipe.resolved_rule not in recipe.rules:
            recipe = recipe.changed(rule="objects")
        if recipe != self.recipe:
            before = self.cube
            self.recipe = recipe
            self.cube = self._mended.get(recipe.setup.mends, before)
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
                RecipeEdit(text, partial(self._swap, before, after), partial(self._swap, after, before))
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
        names = {region.name for region in self.regions}
        colours = [region.colour for region in self.regions]
        numbered = (f"{name or ROLES[role].name} {number}" for number in range(1, len(names) + 2))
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
        kept = tuple(filter(None, (region.erased(stroke) for region in self.regions)))
        if len(kept) < len(self.regions):
            self.select(None)
        self.edit("Erase", regions=kept)

    def delete_selected(self) -> None:
        if (index := self.selected) is not None:
            self.select(None)
            self.edit("Delete region", regions=self.regions[:index] + self.regions[index + 1 :])

    # Findings and truth

    @property
    def reviews(self) -> tuple[Review, ...]:
        """The findings of the open scene."""
        return self.findings.get(self.scene, ())

    def set_findings(self, findings: Findings) -> None:
        """Replaces the findings of these scenes, in a way that cannot be undone."""
        self.findings.update(findings)
        self.reviews_changed.emit()

    def revise(self, text: str, revision: Revision, learn: bool = False, typed: bool = False) -> None:
        """Adds, changes and removes findings, as one step that can be undone.

        To `learn` them is to add those of the open scene to its background too. What is `typed` joins the
        step before, if that was typed into the same findings.
        """
        scenes = {
            scene: {review.id: review for review in self.findings.get(scene, ())} for scene, _ in revision
        }
        before = {(scene, name): scenes[scene].get(name) for scene, name in revision}
        regions = self.regions
        for key, review in revision.items():
            if (
                key[0] == self.scene
                and (old := before[key])
                and not (review and review.verdict == "rejected")
            ):
                regions = with_learnt(regions, old, learn=False)
            if key[0] == self.scene and review and learn:
                regions = with_learnt(regions, review, learn=True)
        edit = FindingsEdit(text, self._put, before, revision, typed)
        if regions != self.regions:
            self.history.beginMacro(text)
            self.history.push(edit)
            self.edit("", regions=regions)
            self.history.endMacro()
        elif before != revision:
            self.history.push(edit)

    def _put(self, revision: Revision, undone: Revision) -> None:
        """Touches only these findings, so that an undo spares those that came from another window's save."""
        if self.history.replaying:
            return
        for scene in {scene for scene, _ in revision}:
            changes = {name: review for (where, name), review in revision.items() if where == scene}
            if undone or scene != self.scene:
                self._withdraw_rejections(scene, changes)
            kept = [changes.pop(review.id, review) for review in self.findings.get(scene, ())]
            self.findings[scene] = tuple(filter(None, [*kept, *changes.values()]))
        self.reviews_changed.emit()
        for key in [key for key in undone if revision[key] or undone[key]][:1]:
            self.review_undone.emit(key[0], revision[key] or undone[key])

    def _withdraw_rejections(self, scene: str, changes: Mapping[str, Review | None]) -> None:
        """Takes findings out of the background when no edit of the regions goes with their change."""
        for old in self.findings.get(scene, ()):
            new = changes.get(old.id, old)
            if old.verdict != "rejected" or (new and new.verdict == "rejected"):
                continue
            if scene == self.scene:
                self.set(regions=with_learnt(self.regions, old, learn=False))
            else:
                self.rejection_withdrawn.emit(scene, old)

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
