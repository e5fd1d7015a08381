"""A choice of bands, which other sensors follow by wavelength."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.recipe.versioned import Frozen
from hsiviewer.imaging.cube import Cube


class Bands(Frozen):
    """Band indexes, with the layout of the cube that they count in. Without one they are taken as given."""

    indexes: tuple[Annotated[int, Field(ge=0)], ...]
    keep_flagged: bool = False  # whether they overrule the file's bad-band list
    among: Annotated[int, Field(ge=1)] | None = None  # how many bands that cube has
    wavelengths: tuple[float, ...] | None = None  # nm, of all of its bands

    def by_number(self) -> Self:
        """Returns the same indexes, tied to no cube."""
        return self.model_copy(update={"among": None, "wavelengths": None})

    def chosen_on(self, cube: Cube) -> Self:
        """Returns the same indexes, recorded as counting in this cube."""
        wavelengths = None if cube.wavelengths is None else tuple(cube.wavelengths.round(3).tolist())
        return self.model_copy(update={"among": cube.shape[2], "wavelengths": wavelengths})

    def matched(self, cube: Cube) -> Self | None:
        """Returns the bands of this cube that stand for these, or None if it has none that do."""
        indexes = self._indexes_in(cube)
        if indexes == self.indexes:
            return self
        return type(self)(indexes=indexes).chosen_on(cube) if indexes else None

    def _indexes_in(self, cube: Cube) -> tuple[int, ...]:
        new = cube.wavelengths
        if self.wavelengths is None or new is None:
            return self.indexes if self.among in (None, cube.shape[2]) else ()
        old = np.array(self.wavelengths)
        if same_bands(old, new):
            return self.indexes
        # Each band here follows the nearest band there. A coarser sensor's nearest band also stands in.
        distances = np.abs(new[:, None] - old)
        chosen = np.isin(np.arange(len(old)), self.indexes)
        reach = max(_spacing(old), _spacing(new))
        matching = chosen[distances.argmin(axis=1)] & (distances.min(axis=1) <= reach)
        if not matching.any():
            matching[distances.argmin(axis=0)[chosen & (distances.min(axis=0) <= reach)]] = True
        return tuple(np.flatnonzero(matching).tolist())


def same_bands(first: Array, second: Array) -> bool:
    """Says whether two lists of wavelengths agree within the drift of one sensor's calibration."""
    return len(first) == len(second) and bool(np.abs(first - second).max() <= max(_spacing(first) / 4, 1e-3))


def _spacing(wavelengths: Array) -> float:
    return float(np.median(np.diff(np.sort(wavelengths)))) if len(wavelengths) > 1 else 0.0
