"""Merging a project with what another window or script has saved in its file since it was read.

Each function takes the `base` that both started from, `mine` and `theirs`. A change by either side is kept.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

from hsiviewer.analysis.project.scene import ProjectScene
from hsiviewer.analysis.recipe.migration import Fields
from hsiviewer.analysis.review.review import Review

Value = TypeVar("Value")
Scenes = Sequence[ProjectScene]
# These are merged as wholes, since half of one side's and half of the other's would make no sense.
CUBE_FIELDS = ("cube", "variable", "shape", "checksum")
OUTLINE_FIELDS = ("row", "col", "footprint")


def merged_project(base: Fields | None, mine: Fields, theirs: Fields) -> Fields | None:
    """Returns the fields of the merged project, or None if the two have no scene in common.

    Without a `base`, mine replaces theirs in everything but the findings.
    """
    their_scenes = _with_ids_of(mine["scenes"], theirs["scenes"])
    if not {scene.id for scene in their_scenes} & {scene.id for scene in mine["scenes"]}:
        return None
    if base is None:
        unjudged = [scene.changed(reviews=()) for scene in their_scenes]
        base = theirs | {"scenes": unjudged}
    merged = {name: _picked(base[name], mine[name], theirs[name]) for name in mine if name != "scenes"}
    base_scenes = _with_ids_of(mine["scenes"], base["scenes"])
    scenes = _merged_scenes(base_scenes, mine["scenes"], their_scenes, mine["current"])
    return merged | {"scenes": scenes, "current": mine["current"]}


def _picked(base: Value, mine: Value, theirs: Value) -> Value:
    return theirs if mine == base else mine


def _with_ids_of(mine: Scenes, others: Scenes) -> list[ProjectScene]:
    """A cube that each side added by itself is one scene."""
    my_ids = {scene.id for scene in mine}
    other_ids = {scene.id for scene in others}
    unmatched = {(scene.cube, scene.variable): scene for scene in mine if scene.id not in other_ids}
    renamed = []
    for scene in others:
        key = scene.cube, scene.variable
        same = scene.id not in my_ids and key in unmatched and unmatched[key].has_cube_of(scene)
        renamed.append(scene.changed(id=unmatched.pop(key).id) if same else scene)
    return renamed


def _merged_scenes(base: Scenes, mine: Scenes, theirs: Scenes, current: str | None) -> list[ProjectScene]:
    bases, mines, others = ({scene.id: scene for scene in side} for side in (base, mine, theirs))
    merged = []
    for key, scene in (mines | others).items():
        before = bases.get(key)
        if key in mines and key in others:
            merged.append(_merged_scene(before or ProjectScene(cube=scene.cube), mines[key], scene))
        elif before is None or key == current or scene.reviews != before.reviews:
            merged.append(scene)  # it is new, or was worked on while the other side removed it
    return merged


def _merged_scene(base: ProjectScene, mine: ProjectScene, theirs: ProjectScene) -> ProjectScene:
    if theirs in (base, mine):
        return mine
    fields = _merged_fields(base, mine, theirs, CUBE_FIELDS)
    setup = _merged_fields(base.setup, mine.setup, theirs.setup, ())
    setup["regions"] = _merged_items(base.setup.regions, mine.setup.regions, theirs.setup.regions)
    reviews = merged_findings(base.reviews, mine.reviews, theirs.reviews)
    return mine.changed(**fields | {"id": mine.id, "setup": mine.setup.changed(**setup), "reviews": reviews})


def _merged_fields(base: Any, mine: Any, theirs: Any, together: tuple[str, ...]) -> Fields:
    fields = {name: _picked(getattr(base, name), value, getattr(theirs, name)) for name, value in mine}
    if any(getattr(mine, name) != getattr(base, name) for name in together):
        fields |= {name: getattr(mine, name) for name in together}
    return fields


def _merged_items(base: Sequence[Value], mine: Sequence[Value], theirs: Sequence[Value]) -> tuple[Value, ...]:
    removed = set(base) - set(theirs)
    known = {*base, *mine}
    return (*(item for item in mine if item not in removed), *(item for item in theirs if item not in known))


def merged_findings(
    base: Sequence[Review], mine: Sequence[Review], theirs: Sequence[Review]
) -> tuple[Review, ...]:
    """Merges findings by their identity. One that a side deleted goes, unless the other has changed it."""
    bases, mines, others = ({review.id: review for review in side} for side in (base, mine, theirs))
    merged = []
    for key, review in (mines | others).items():
        before = bases.get(key)
        if key in mines and key in others:
            merged.append(_merged_finding(before, mines[key], review))
        elif review != before:
            merged.append(review)
    return tuple(merged)


def _merged_finding(base: Review | None, mine: Review, theirs: Review) -> Review:
    """Where both changed the same thing, the later one wins and its note tells of the other."""
    if base in (mine, theirs) or mine == theirs:
        return theirs if mine == base else mine
    earlier, later = sorted((theirs, mine), key=lambda review: review.time.timestamp() if review.time else 0)
    base = base or later.model_copy(update={"verdict": "", "category": "", "note": ""})
    fields = _merged_fields(base, later, earlier, OUTLINE_FIELDS)
    notes = [fields["note"]]
    if earlier.note not in (base.note, "") and earlier.note not in fields["note"]:
        notes.append(earlier.note)
    for name in ("verdict", "category"):
        overruled = getattr(earlier, name)
        if overruled not in (getattr(base, name), fields[name], ""):
            notes.append(f"({earlier.author or 'Another save'} had marked it as {overruled}.)")
    return later.model_copy(update=fields | {"note": " ".join(filter(None, notes))})
