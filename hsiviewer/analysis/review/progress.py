"""How far a review has come, and whether real objects are still turning up."""

from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np

from hsiviewer.analysis.review.queue import ReviewQueue

DRY_SPELL = 10  # rejections in a row, after which real objects count as having stopped


class Progress(NamedTuple):
    judged: int
    listed: int  # the objects above the threshold, and the findings under it
    confirmed: int


def progress(queue: ReviewQueue, key: str | None = None) -> Progress:
    """Counts one scene, or the whole queue, in which an object that several scenes show counts once."""
    items = queue.items if key is None else queue.items[queue.of_scene(key)]
    counted = items["present"] & (items["listed"] | items["found"])
    signs = items["sign"][counted & ~items["repeat"] if key is None else counted]
    return Progress(int(np.count_nonzero(signs)), len(signs), int(np.count_nonzero(signs > 0)))


def verdicts_in_turn(queue: ReviewQueue) -> list[str]:
    """Returns the verdicts whose time is known, oldest first. Objects judged together count once."""
    timed = sorted((r.time.timestamp(), r.verdict) for r in queue.findings.values() if r.time and r.verdict)
    return [verdict for (_, verdict), _ in groupby(timed)]


def dry_spell(verdicts: list[str]) -> int:
    """Returns how many rejections there have been since the last confirmed object."""
    return sum(1 for _ in takewhile("rejected".__eq__, reversed(verdicts)))
