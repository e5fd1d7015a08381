"""Which items of the queue are on show, in what order, and which of them the analyst has in hand."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.review.queue import ReviewQueue

Showing = Literal["all", "listed", "open", "confirmed", "rejected"]
SHOWN_SIGNS = {"open": 0, "confirmed": 1, "rejected": -1}


@dataclass(frozen=True)
class Arrangement:
    """The analyst's choice of filters and order."""

    showing: Showing = "all"
    category: str | None = None  # None is any class, and "" is no class
    least_pixels: int = 1
    most_pixels: int | None = None
    scene: str | None = None
    learning: bool = True
    grouped: bool = False
    sorting: tuple[str, bool] | None = None  # a column of the table, and whether it is descending

    def admits(self, queue: ReviewQueue) -> Array:
        """Returns which items pass the filters."""
        items = queue.items
        passing: Array = items["present"] & (items["pixels"] >= self.least_pixels)
        if self.most_pixels:
            passing &= items["pixels"] <= self.most_pixels
        if self.showing == "listed":
            passing &= items["listed"] | items["found"]
        elif self.showing != "all":
            passing &= items["sign"] == SHOWN_SIGNS[self.showing]
        if self.category is not None:
            passing &= column(queue, "category") == self.category
        if self.scene in queue.keys:
            passing &= items["scene"] == queue.keys.index(self.scene)
        else:
            passing &= ~items["repeat"]
        return passing


def _place(item: int | None, items: Array) -> int | None:
    return None if item is None else next(iter(np.flatnonzero(items == item).tolist()), None)


def column(queue: ReviewQueue, name: str) -> Array:
    """Returns a field of every item, be it of the queue's records or a text of the findings."""
    if name in (queue.items.dtype.names or ()):
        return queue.items[name]
    if name == "material":
        return np.array([queue.material(item) for item in range(len(queue.items))], str)
    texts = np.full(len(queue.items), "", object)
    texts[list(queue.findings)] = [getattr(review, name) for review in queue.findings.values()]
    return texts


class Lineup:
    """`shown` holds the items in their order on screen. `hand` is the one being looked at, or None."""

    def __init__(self, queue: ReviewQueue, arrangement: Arrangement) -> None:
        self.queue = queue
        self.arrangement = arrangement
        self.hand: int | None = None
        self.selected: set[int] = set()  # what a verdict applies to
        self._anchor: int | None = None  # where a range of selected items begins
        self._order = self._sorted(np.arange(len(queue.items)))
        if arrangement.learning and not arrangement.sorting:
            judged = self._judged_in_turn()
            self._order = np.concatenate([judged, self._order[queue.items["sign"][self._order] == 0]])
        self._filter()

    @property
    def position(self) -> int | None:
        """Where the item in hand is shown."""
        return _place(self.hand, self.shown)

    def refresh(self) -> None:
        """Follows the queue's findings. Only the open items after the one in hand can change places."""
        new = np.arange(len(self._order), len(self.queue.items))
        after = self._after_hand()
        self._order = np.insert(self._order, after, new)
        if self.arrangement.learning and not self.arrangement.sorting:
            rest = self._order[after + len(new) :]
            movable = self.queue.items["sign"][rest] == 0
            if self.arrangement.grouped and self.hand is not None:
                groups = self.queue.groups()
                movable &= groups[rest] != groups[self.hand]
            rest[movable] = self._sorted(rest[movable])
        self._filter()
        if self.hand is not None and not self.queue.exists(self.hand):
            self.hand = None
        self.selected = set(filter(self.queue.exists, self.selected))

    def take(self, item: int | None, extend: bool = False) -> None:
        """Takes an item in hand. To `extend` is to select all from the last one that was taken plainly."""
        previous = self.hand
        self.hand = item
        ends = _place(self._anchor, self.shown), self.position
        if self.hand is None:
            self.selected = set()
        elif extend and ends[0] is not None and ends[1] is not None:
            first, last = sorted((ends[0], ends[1]))
            self.selected = set(self.shown[first : last + 1].tolist())
        else:
            self._anchor = self.hand
            group = self._group(self.hand)
            if previous == self.hand or previous not in group or not self.selected <= group:
                self.selected = group

    def toggle(self, item: int) -> None:
        """Takes an item in hand, and adds it to the selection or takes it out."""
        self.hand = self._anchor = item
        self.selected ^= {item}

    def select_all(self) -> None:
        self.selected = set(self.shown.tolist())

    def stepped(self, places: int) -> int | None:
        """Returns the item this far from the one in hand. With none in hand, it is the first open one."""
        if not len(self.shown):
            return None
        if (position := self.position) is None:
            following = self.next_open()
            return int(self.shown[0]) if following is None else following
        return int(self.shown[min(max(position + places, 0), len(self.shown) - 1)])

    def next_open(self) -> int | None:
        """Returns the first item without a verdict after the one in hand, or else before it."""
        waiting = np.flatnonzero((self._admitted & (self.queue.items["sign"] == 0))[self._order])
        if not len(waiting):
            return None
        later = waiting[waiting >= self._after_hand()]
        return int(self._order[later[0] if len(later) else waiting[0]])

    def following(self) -> int | None:
        """Returns the item to take after a verdict: the next open one, or else the next on show."""
        if (item := self.next_open()) is not None:
            return item
        if self.position is not None or not len(self.shown):
            return self.hand
        later = self._order[self._after_hand() :]
        return int(next(iter(later[self._admitted[later]]), self.shown[-1]))

    def _after_hand(self) -> int:
        """Returns where, among all items in order, those after the one in hand begin."""
        place = _place(self.hand, self._order)
        return 0 if place is None else place + 1

    def _filter(self) -> None:
        self._admitted = self.arrangement.admits(self.queue)
        self.shown: Array = self._order[self._admitted[self._order]]

    def _group(self, item: int) -> set[int]:
        """Returns what is selected along with an item: the open items of its material, if it is open."""
        signs = self.queue.items["sign"]
        if not self.arrangement.grouped or signs[item]:
            return {item}
        groups = self.queue.groups()
        return {item, *np.flatnonzero((groups == groups[item]) & self._admitted & (signs == 0)).tolist()}

    def _judged_in_turn(self) -> Array:
        judged = {item: review.time for item, review in self.queue.findings.items() if review.verdict}
        times = np.array([time.timestamp() if time else 0 for time in judged.values()])
        return np.array(list(judged), int)[np.argsort(times, kind="stable")]

    def _sorted(self, items: Array) -> Array:
        queue = self.queue
        if self.arrangement.sorting:
            name, descending = self.arrangement.sorting
            keys = np.unique(column(queue, name)[items], return_inverse=True)[1]
            return items[np.argsort(-keys if descending else keys, kind="stable")]
        priority = queue.priority() if self.arrangement.learning else queue.items["strength"]
        items = items[np.argsort(-priority[items], kind="stable")]
        if not self.arrangement.grouped:
            return items
        _, firsts, groups = np.unique(queue.groups()[items], return_index=True, return_inverse=True)
        return np.asarray(items[np.argsort(firsts[groups], kind="stable")])
