"""White and dark references, which turn a camera's counts into reflectance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError

FEW_COLUMNS = 0.02  # a band that fails in no more than this share of the columns, or in one, stays in use


@dataclass(frozen=True)
class References:
    """The mean line of each reference, as (cols, bands). The span is NaN where a detector element is dead."""

    dark: Array
    span: Array  # white − dark
    dead: Array
    unlit: Array  # (bands,): dead in so many columns that the band is left out

    @classmethod
    def of(cls, white: Array | None, dark: Array | None, name: str) -> Self:
        """Either mean line may be None. `name` is that of the first one's file."""
        if dark is None:
            assert white is not None
            dark = np.zeros(white.shape)
        span = np.ones(dark.shape) if white is None else white - dark
        dead = ~(span > 0) | np.isnan(dark)
        if dead.mean() > 0.5:
            raise InputError(
                f"The reference {name} is mostly empty, or no brighter than the dark one; "
                "check that the white and dark references are not swapped."
            )
        working = dead.mean(axis=1) <= 0.5  # a dead column says nothing about the bands
        unlit = dead[working].sum(axis=0) > max(1, FEW_COLUMNS * len(dead))
        return cls(dark.astype(np.float32), np.where(dead, np.nan, span).astype(np.float32), dead, unlit)

    def applied(self, values: Array, cols: int | slice | Array, bands: Array) -> Array:
        """Corrects float (..., bands) values in place. Nothing is clipped, so glints may exceed 1."""
        with np.errstate(over="ignore", invalid="ignore"):  # fill values may overflow
            values -= self.dark[cols][..., bands]
            values /= self.span[cols][..., bands]
        return values

    def usable(self, bands: Array) -> Array:
        """Returns the mask of the columns that have a value in all of these bands."""
        return np.asarray(~self.dead[:, bands].any(axis=1))
