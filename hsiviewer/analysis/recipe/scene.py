"""What a recipe remembers of the scene that it was made on."""

import os
import zlib
from pathlib import Path
from typing import Annotated, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from hsiviewer.analysis.recipe.versioned import Frozen, PortablePath
from hsiviewer.formats.georeferencing import is_swath
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.maps.georeference import Georeference

Count = Annotated[int, Field(ge=1)]
_fingerprints: WeakKeyDictionary[Cube, str] = WeakKeyDictionary()


class Scene(Frozen):
    name: str
    path: PortablePath | None = (
        None  # absolute, except in a saved recipe; None for an array or the demo scene
    )
    variable: str | None = None
    shape: tuple[Count, Count, Count]
    fingerprint: str  # of a few spectra, by which the scene is known after a move or under another name
    geotransform: tuple[float, float, float, float, float, float] | None = None
    # A code or WKT only: GDAL would take anything else for a file or an address to read it from.
    crs: Annotated[str, Field(pattern=r"^\w+(:\w+$|\s*\[)")] | None = None
    wavelengths: tuple[float, ...] | None = None  # nm; kept only if bands are marked as bad by number

    @classmethod
    def of(cls, cube: Cube, wavelengths: ArrayLike | None = None) -> Self:
        place = None if is_swath(cube.georeference) else cube.georeference  # a swath is not on its map's grid
        return cls.model_validate(
            {
                "name": cube.name,
                "path": real_path(cube.files[0]) if cube.files else None,
                "variable": cube.variable,
                "shape": cube.shape,
                "fingerprint": _fingerprint(cube),
                "geotransform": place and place.geotransform,
                "crs": place and place.crs,
                "wavelengths": None if wavelengths is None else np.asarray(wavelengths).round(3).tolist(),
            }
        )

    @property
    def georeference(self) -> Georeference | None:
        return Georeference(self.geotransform, self.crs) if self.geotransform else None

    def is_of(self, cube: Cube) -> bool:
        """Whether the cube is this scene, wherever its file now lies."""
        other = Scene.of(cube)
        same_place = self.geotransform == other.geotransform
        return same_place and (self.shape, self.fingerprint) == (other.shape, other.fingerprint)

    def relative_to(self, folder: Path | None) -> Self:
        """With a path that leads from `folder`; without one, with the file's name alone."""
        if self.path is None:
            return self
        return self.model_copy(
            update={"path": Path(relative_path(self.path, folder) if folder else self.path.name)}
        )

    def found_from(self, folder: Path) -> Self:
        if self.path is None:
            return self
        return self.model_copy(update={"path": found_path(self.path, folder)})


def real_path(file: Path) -> Path:
    """Absolute. The file itself may be a link, whose companions lie beside it and not beside its target."""
    return file.parent.resolve() / file.name


def relative_path(file: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(real_path(file), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return real_path(file).as_posix()


def found_path(relative: Path | str, folder: Path) -> Path:
    return Path(os.path.normpath(folder.resolve() / relative))


def _fingerprint(cube: Cube) -> str:
    if cube not in _fingerprints:
        # Scattered over the middle, since the edges of a flight line are often fill.
        places = np.array(
            [[0.5, 0.5], [0.3, 0.4], [0.4, 0.7], [0.6, 0.3], [0.7, 0.6], [0.1, 0.1], [0.9, 0.9]]
        )
        pixels = (places * cube.shape[:2]).astype(int).tolist()
        spectra = [cube.stored(np.s_[row : row + 1, col : col + 1]) for row, col in pixels]
        _fingerprints[cube] = f"{zlib.crc32(np.nan_to_num(np.array(spectra, '<f8')).tobytes()):08x}"
    return _fingerprints[cube]
