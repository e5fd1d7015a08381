"""Everything that an analyst does to findings. Each call is one step that can be undone."""

import getpass
import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.masks.growing import grow_object
from hsiviewer.analysis.review import editing
from hsiviewer.analysis.review.review import Review, Verdict
from hsiviewer.errors import InputError
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.imaging.shapes import Point, Shape

MOST_AT_ONCE = 1000
USUAL_CLASSES = ("aircraft", "building", "vehicle", "vessel")
VERDICT_STEPS = {"confirmed": "Confirm", "rejected": "Reject", "": "Clear verdict"}

Changes = dict[tuple[str, str], Review | None]


class FindingEditor:
    """Works on the reviewer's selection. What it cannot do is explained in the window's banner."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._document = workspace.document
        self._reviewer = workspace.reviewer

    @property
    def author(self) -> str:
        return str(self._workspace.settings.value("author", "")) or _login()

    @author.setter
    def author(self, name: str) -> None:
        self._workspace.settings.setValue("author", name.strip())

    @property
    def classes(self) -> list[str]:
        """Those that the findings have."""
        return sorted({review.category for review in self._reviewer.queue.findings.values()} - {""})

    def judge(self, verdict: Verdict, learn: bool = False) -> None:
        """Gives the verdict, and takes the next object in hand. To `learn` is to refit without them too."""
        lineup = self._reviewer.lineup
        with self._refusals():
            self._change(
                VERDICT_STEPS[verdict] + " and refit" * learn, lineup.selected, learn, verdict=verdict
            )
            if verdict:
                self._reviewer.take(lineup.following())
            if learn:
                self._refit()

    def _refit(self) -> None:
        """In a campaign, the next chip may lie in another scene, and stepping there ends a live run."""
        runner = self._workspace.runner
        scene_runs = self._workspace.scene_runs
        if self._workspace.campaign.is_campaign:
            scene_runs.start({self._document.scene, *scene_runs.waiting})
        elif not runner.live.on or runner.result is None:
            runner.run()

    def write_note(self, note: str) -> None:
        with self._refusals():
            self._change("Write note", self._reviewer.lineup.selected, typed=True, note=note)

    def classify(self, category: str) -> None:
        with self._refusals():
            self._change("Set class", self._reviewer.lineup.selected, typed=True, category=category.strip())

    def remove(self) -> None:
        """Deletes the selected findings. Their candidates, if they have any, are open again."""
        queue = self._reviewer.queue
        selected = self._reviewer.lineup.selected & queue.findings.keys()
        items = [item for first in selected for item, _ in self._sightings(first) if item in queue.findings]
        self._document.revise("Remove finding", {(queue.key(i), queue.findings[i].id): None for i in items})

    def add(self, row: int, col: int) -> None:
        """Confirms the object at a pixel. One that is no candidate is grown to its outline."""
        cube = self._document.cube
        bands = self._reviewer.result.bands if self._reviewer.result else None
        item = self._reviewer.item_at(row, col)
        if item is not None and any(self._reviewer.queue.items[item][name] for name in ("listed", "found")):
            self._reviewer.take(item, visit=False)
            self._change("Confirm", [item], verdict="confirmed")
            return
        assert cube
        with self._refusals():
            outline = grow_object(cube, row, col, bands)
            found = Review(row=row, col=col, verdict="confirmed", footprint=outline, id=editing.new_id())
            self._reshape("Add object", self._document.scene, [found])

    def merge(self) -> None:
        queue = self._reviewer.queue
        items = sorted(self._reviewer.lineup.selected)
        with self._refusals():
            if len(keys := {queue.key(item) for item in items}) > 1:
                raise InputError(
                    "These objects are in different scenes; only those of one scene can be merged."
                )
            _check_count(items)
            parts = [self._finding(item) for item in items]
            self._reshape("Merge objects", keys.pop(), [editing.merged(parts)], removed=parts[1:])

    def split(self, line: Sequence[Point]) -> None:
        """Cuts the object in hand along a line."""
        with self._refusals():
            self._reshape(
                "Split object", self._document.scene, editing.split(self._held(), line, self._scores())
            )

    def redraw(self, shape: Shape) -> None:
        """Gives the object in hand this outline."""
        assert self._document.cube
        with self._refusals():
            review = editing.redrawn(self._held(), shape, self._document.cube.shape, self._scores())
            self._reshape("Redraw outline", self._document.scene, [review])

    def pick(self, point: Point, extend: bool = False) -> bool:
        """Takes in hand the object that the image shows at a point. Returns whether there is one."""
        row, col = map(math.floor, point)
        item = self._reviewer.item_at(row, col)
        if item is None:
            return False
        record = self._reviewer.queue.items[item]
        if not (record["listed"] or record["found"] or item in self._reviewer.lineup.selected):
            return False
        if extend:
            self._reviewer.toggle(item, visit=False)
        elif item not in self._reviewer.lineup.selected:
            self._reviewer.take(item, visit=False)
        return True

    def _held(self) -> Review:
        item = self._reviewer.lineup.hand
        if item is None or self._reviewer.chosen is None:
            raise InputError("No object of this scene is chosen; click one in the gallery or on the image.")
        return self._finding(item)

    def _scores(self) -> Array | None:
        result = self._workspace.runner.lister.result
        return result.scores if result else None

    def _finding(self, item: int) -> Review:
        """Returns an item's finding with its outline. It is a new one if the item has none yet."""
        queue = self._reviewer.queue
        record = queue.items[item]
        known = queue.findings.get(item) or Review(row=record["row"], col=record["col"], id=editing.new_id())
        return known.changed(footprint=queue.outline(item))

    def _change(
        self, text: str, items: Collection[int], learn: bool = False, typed: bool = False, **fields: Any
    ) -> None:
        """Sets the fields on these objects, and on the same objects where other scenes show them."""
        _check_count(items)
        queue = self._reviewer.queue
        stamp = self._stamp()
        changes: Changes = {}
        done: set[int] = set()
        for first in sorted(items):
            for item, review in self._sightings(first):
                differs = any(getattr(review, name) != value for name, value in fields.items())
                if item not in done and (differs or learn):
                    changed = review.changed(**fields, **stamp)
                    changes[queue.key(item), review.id] = (
                        None if self._says_nothing(item, changed) else changed
                    )
                done.add(item)
        self._document.revise(text, changes, learn, typed)

    def _says_nothing(self, item: int, review: Review) -> bool:
        """Returns whether a finding adds nothing to its candidate, and so need not be kept."""
        queue = self._reviewer.queue
        host = int(queue.items["host"][item])
        if review.verdict or review.note or review.category or host < 0:
            return False
        return review.footprint == queue.scenes[queue.key(item)].candidates.outline(host)

    def _sightings(self, item: int) -> Iterator[tuple[int, Review]]:
        """Yields an item and its sightings in other scenes, whose new findings share its identity."""
        queue = self._reviewer.queue
        review = self._finding(item)
        yield item, review
        for key, row, col in self._reviewer.campaign.sightings(queue.key(item), review.row, review.col):
            if key != queue.key(item) and (other := queue.find(key, row, col)) is not None:
                seen = self._finding(other)
                taken = any(finding.id == review.id for finding in self._document.findings.get(key, ()))
                yield other, seen if other in queue.findings or taken else seen.changed(id=review.id)

    def _reshape(self, text: str, key: str, made: list[Review], removed: Sequence[Review] = ()) -> None:
        stamp = self._stamp()
        changes: Changes = {(key, review.id): review.changed(**stamp) for review in made}
        self._document.revise(text, changes | {(key, review.id): None for review in removed})
        self._reviewer.take_finding(key, made[0], visit=False)

    def _stamp(self) -> dict[str, Any]:
        return {"time": datetime.now().astimezone(), "author": self.author}

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._workspace.complain(error)


def _check_count(items: Collection[int]) -> None:
    if len(items) > MOST_AT_ONCE:
        raise InputError(f"At most {MOST_AT_ONCE:,} objects can be changed at once; select fewer.")


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # an account without a name, as in some containers
        return ""
