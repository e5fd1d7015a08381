"""Answers that are kept with a cube, so that the next run on it need not read it again."""

from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.memory import Memory
from hsiviewer.imaging.cube import Cube

Value = TypeVar("Value")
_MEMORIES: WeakKeyDictionary[Cube, Memory] = WeakKeyDictionary()


def remembered(cube: Cube, step: str, inputs: object, pixels: Array, compute: Callable[[], Value]) -> Value:
    """Returns what `compute` gives, which is kept until the inputs or the mask of `pixels` change.

    The answer must not refer to the cube, or the cube would never be freed.
    """
    return _MEMORIES.setdefault(cube, Memory()).recall(step, (inputs, np.packbits(pixels).tobytes()), compute)
