"""The objects of many scenes, taken from what a project has stored, so that no scene is scored again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.export.objects import SceneObjects
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.project.scene import ProjectScene
from hsiviewer.analysis.project.sightings import Sightings
from hsiviewer.analysis.project.stored import StoredCandidates
from hsiviewer.analysis.review.candidates import Candidates
from hsiviewer.analysis.review.table import join
from hsiviewer.errors import InputError
from hsiviewer.formats.regions.features import listed
from hsiviewer.imaging.blocks import whole
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.region import covered
from hsiviewer.imaging.shapes import Pixels
from hsiviewer.work import Work

JUDGEMENT = ("verdict", "note", "class")
Judgement = tuple[str, ...]
Place = tuple[str, int, int]  # a scene, a row and a column


@dataclass(frozen=True)
class Part:
    """One scene of the campaign."""

    scene: ProjectScene
    stored: StoredCandidates | None
    _objects: SceneObjects

    @property
    def objects(self) -> SceneObjects:
        """A fresh copy each time, so that the images which it remembers do not pile up over many scenes."""
        return replace(self._objects)

    def cube(self) -> Cube | None:
        """Opens the scene's cube, unless it is missing or has changed."""
        return _cube_of(self.scene)


class Campaign:
    def __init__(self, project: Project, scenes: Sequence[ProjectScene], include: str, work: Work) -> None:
        self.project = project
        self.include = include
        self.parts: list[Part] = []
        names = project.names
        for done, scene in enumerate(scenes):
            work.report(done / len(scenes))
            stored = scene.stored()
            self.parts.append(Part(scene, stored, _objects(scene, names[scene.id], stored).only(include)))

    @property
    def notes(self) -> list[str]:
        """Sentences on the scenes whose detections are lacking or out of date."""
        if self.include == "confirmed":
            return []
        method = self.project.method_digest
        unrun = [part.objects.name for part in self.parts if part.stored is None]
        stale = [part.objects.name for part in self.parts if part.stored and part.scene.is_stale(method)]
        causes = {
            "These scenes have no stored run, so only their findings are exported": unrun,
            "The detections of these scenes are from a run with earlier settings": stale,
        }
        return [f"{cause}: {listed(names)}." for cause, names in causes.items() if names]

    @cached_property
    def distinct(self) -> list[SceneObjects]:
        """Each scene's objects with a `scene` column, less those that an overlapping scene shows better."""
        repeats = self._repeats()
        also_in = defaultdict(list)
        for (number, _), best in repeats.items():
            also_in[best].append(self.parts[number].objects.name)
        distinct = []
        for number, part in enumerate(self.parts):
            objects = part.objects
            rows = range(len(objects))
            others = np.array(["; ".join(also_in.get((number, row), ())) for row in rows], object)
            columns = {
                "scene": np.full(len(rows), objects.name, object),
                **objects.columns,
                "also_in": others,
            }
            kept = np.array([(number, row) not in repeats for row in rows], bool)
            distinct.append(replace(objects, table=replace(objects.table, columns=columns).selected(kept)))
        return distinct

    def _repeats(self) -> dict[tuple[int, int], tuple[int, int] | None]:
        """Returns the part and row of the best sighting for each other one that is judged just the same.

        An unreviewed one is a repeat whatever became of the best, as it is in the gallery.
        """
        sightings = Sightings(
            {str(number): part.stored for number, part in enumerate(self.parts) if part.stored}
        )
        rows: dict[tuple[Place, Judgement], tuple[int, int]] = {}
        weaker = []
        is_repeat = sightings.repeats()
        for number, part in enumerate(self.parts):
            table = part.objects.table
            key = str(number)
            for row in np.flatnonzero(table.candidate >= 0).tolist() if key in is_repeat else ():
                candidate = table.candidate[row]
                down, across = (int(table.candidates.columns[name][candidate]) for name in ("row", "col"))
                judgement = tuple(table.columns[name][row] for name in JUDGEMENT)
                rows[(key, down, across), judgement] = number, row
                if is_repeat[key][candidate]:
                    bests = sightings.others(key, down, across)[:1]
                    weaker += [(number, row, (best, judgement), table.finding[row] < 0) for best in bests]
        return {
            (number, row): rows.get(twin)
            for number, row, twin, is_unreviewed in weaker
            if is_unreviewed or twin in rows
        }


def marked_truth(scene: ProjectScene, shape: tuple[int, ...]) -> Array | None:
    """Returns the mask of the truth that the analyst has loaded or drawn, if there is any."""
    if scene.truth is None:
        return None
    if scene.truth == "targets":
        truth = covered(scene.setup.regions, "target", shape)
    else:
        truth = scene.truth.mask(whole(shape))
    return truth if truth.any() else None


def _cube_of(scene: ProjectScene) -> Cube | None:
    try:
        return scene.open_cube()
    except InputError:
        return None


def _objects(scene: ProjectScene, name: str, stored: StoredCandidates | None) -> SceneObjects:
    place = scene.georeference
    shape = scene.shape
    # A project does not hold the map of a swath, or of a scene that it has never opened.
    lacks_map = place is None and ("x" in stored.candidates.columns if stored else bool(scene.reviews))
    if lacks_map and (cube := _cube_of(scene)):
        place = cube.georeference
        shape = cube.shape
    table = join(stored.candidates if stored else _no_candidates(place), scene.reviews, place)
    return SceneObjects(name, shape[:2] if shape else _reach(scene), place, table)


def _reach(scene: ProjectScene) -> tuple[int, int]:
    """Returns the smallest shape that holds the findings of a scene whose size is unknown."""
    ends = [[span.stop for span in review.place.window()] for review in scene.reviews]
    rows, cols = np.max([[1, 1], *ends], axis=0).tolist()
    return rows, cols


def _no_candidates(place: Georeference | None) -> Candidates:
    columns: dict[str, Array] = dict.fromkeys(("rank", "row", "col"), np.zeros(0, int))
    columns |= {"peak": np.zeros(0, np.float32), "pixels": np.zeros(0, int)}
    if place:
        columns |= dict.fromkeys(("area_m2", "x", "y", "longitude", "latitude"), np.zeros(0))
    return Candidates(columns, 0, list[Pixels]().__getitem__, np.zeros(0), np.zeros((0, 0)), "")
