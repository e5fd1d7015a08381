"""One scene of a project: its file, and all the work that belongs to it."""

import hashlib
import uuid
import zlib
from pathlib import Path
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field, field_validator, model_validator

from hsiviewer.analysis.project.stored import StoredCandidates, read_candidates
from hsiviewer.analysis.project.unavailable import with_any_detector
from hsiviewer.analysis.project.view import View
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import Scene, found_path, real_path, relative_path
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.analysis.recipe.versioned import Frozen, PortablePath
from hsiviewer.analysis.review.review import Review
from hsiviewer.errors import InputError
from hsiviewer.formats import open_cube
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.decompression import DecompressedCache
from hsiviewer.imaging.demo.scene import DEMO_NAME, demo_cube
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.shapes import Pixels

Truth = Pixels | Literal["targets"] | None  # a mask, the target regions, or the cube's own
CHECKED_SAMPLES = 4_000_000  # a larger cube is known by evenly spaced rows that hold this many
_checksums: WeakKeyDictionary[Cube, str] = WeakKeyDictionary()


class MovedCube(InputError):
    """The scene's cube is not where it was."""


class ChangedCube(MovedCube):
    """The scene's file has the size that it had, but other values."""


class Run(Frozen):
    """An earlier run on a scene. Its recipe gives its scores again."""

    number: int
    recipe: Recipe
    name: str = ""
    objects: int | None = None

    @field_validator("recipe", mode="before")
    @classmethod
    def _any_detector(cls, recipe: Any) -> Any:
        if isinstance(recipe, dict) and "method" in recipe:
            return recipe | {"method": with_any_detector(recipe["method"])}
        return recipe


class CandidateFile(Frozen):
    """Where the candidates of a scene's last run are stored, and digests of the settings of that run."""

    path: PortablePath
    method: str
    setup: str


class ProjectScene(Frozen):
    """A cube with its setup, runs, findings and stored candidates.

    `reviews` holds the findings, which stay whatever becomes of the file. `shape`, `checksum` and
    `setup.scene` describe the cube, and are None until it has been opened once.

    Example:
        project = hsiviewer.Project(scenes=[hsiviewer.ProjectScene(cube="scene.hdr")])
        print([(scene.name, len(scene.reviews)) for scene in project.scenes])
    """

    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    cube: PortablePath | None  # None is the demo scene
    variable: str | None = None
    shape: tuple[int, int, int] | None = None
    checksum: str | None = None
    setup: SceneSetup = SceneSetup()
    batch_setup: str | None = None  # the digest of the setup that a batch gave it, which a batch may replace
    runs: tuple[Run, ...] = ()
    truth: Truth = None
    view: View = View()
    candidates: CandidateFile | None = None
    problem: str = ""  # why its last run failed
    reviews: tuple[Review, ...] = ()

    @model_validator(mode="after")
    def _view_fits(self) -> Self:
        if self.shape and not self.view.fits(self.shape):
            raise ValueError("Its view lies outside its cube; remove 'view' from the file.")
        return self

    @property
    def name(self) -> str:
        """The name of its file, without the suffix."""
        known = self.setup.scene
        stem = self.cube.stem if self.cube else known.name if known else DEMO_NAME
        return f"{stem} ({self.variable})" if self.variable else stem

    @property
    def georeference(self) -> Georeference | None:
        """The map of its pixels, if it has been opened and lies on a grid."""
        return self.setup.scene.georeference if self.setup.scene else None

    def is_stale(self, method_digest: str) -> bool:
        """Says whether it has stored candidates that come from other settings than today's."""
        run = self.candidates
        return run is not None and (run.method, run.setup) != (method_digest, setup_digest(self.setup))

    def stored(self) -> StoredCandidates | None:
        """Reads the candidates of its last run, if they were stored."""
        return read_candidates(self.candidates.path) if self.candidates else None

    def open_cube(self) -> Cube:
        """Opens its cube, with its file corrections. Raises InputError if that is gone or has changed."""
        cube = self.read_cube()
        self.check(cube)
        return cube

    def read_cube(self) -> Cube:
        """Does `open_cube` without the `check`, which a compressed file makes slow."""
        if self.cube is not None and not self.cube.exists():
            raise MovedCube(f"The project's cube is no longer at {self.cube}; find it, or put it back.")
        cube = demo_cube() if self.cube is None else open_cube(self.cube, self.variable)
        if self.shape and cube.shape != self.shape:
            found, wanted = (" × ".join(map(str, shape)) for shape in (cube.shape, self.shape))
            raise MovedCube(f"{cube.name} is {found}, and the project's cube was {wanted}; find that cube.")
        return cube.mended(self.setup.mends)

    def check(self, cube: Cube) -> None:
        """Raises ChangedCube unless this is the cube that the work was done on."""
        if not self._has_values_of(cube):
            raise ChangedCube(
                f"{cube.name} holds other values than the cube that this work was done on; find that cube."
            )

    def _has_values_of(self, cube: Cube) -> bool:
        if self.checksum:
            return self.checksum == checksum(cube)
        return self.setup.scene is None or self.setup.scene.fingerprint == Scene.of(cube).fingerprint

    def opened(self, cube: Cube) -> Self:
        """Returns the scene with this cube recorded as its own, so that another would be noticed."""
        return self.changed(
            cube=real_path(cube.files[0]) if cube.files else None,
            variable=cube.variable,
            shape=cube.shape,
            checksum=checksum(cube),
            setup=self.setup.on(cube),
        )

    def has_cube_of(self, other: Self) -> bool:
        """Says whether the two name one cube in one file, as far as either knows its cube."""
        facts = [(self.shape, other.shape), (self.checksum, other.checksum)]
        agree = all(mine is None or theirs is None or mine == theirs for mine, theirs in facts)
        return agree and (self.cube, self.variable) == (other.cube, other.variable)

    def relative_to(self, folder: Path) -> Self:
        """Returns the scene with paths that lead from `folder`."""
        stored = self.candidates
        runs = [run.changed(recipe=run.recipe.changed(scene=None).relative_to(folder)) for run in self.runs]
        return self.model_copy(
            update={
                "cube": self.cube and Path(relative_path(self.cube, folder)),
                "setup": self.setup.relative_to(folder),
                "runs": tuple(runs),
                "candidates": stored and stored.changed(path=relative_path(stored.path, folder)),
            }
        )

    def found_from(self, folder: Path) -> Self:
        """Returns the scene with those paths made absolute again."""
        stored = self.candidates
        return self.model_copy(
            update={
                "cube": self.cube and found_path(self.cube, folder),
                "setup": self.setup.found_from(folder),
                "runs": tuple(run.changed(recipe=run.recipe.found_from(folder)) for run in self.runs),
                "candidates": stored and stored.changed(path=found_path(stored.path, folder)),
            }
        )


def checksum(cube: Cube) -> str:
    """Returns a checksum of the cube's values. It is the same for a copy in another layout or format."""
    plain = cube.unmended or cube
    if plain not in _checksums:
        if isinstance(cube.samples, DecompressedCache):
            cube.scan()  # once for all the rows, and not once for each
        rows, cols, bands = cube.shape
        count = min(rows, max(3, CHECKED_SAMPLES // (cols * bands)))
        total = 0
        for row in ((np.arange(count) + 0.5) * rows / count).astype(int).tolist():
            values = np.array(cube.stored(np.s_[row : row + 1, :]), "<f8", order="C")
            total = zlib.crc32(np.nan_to_num(values, copy=False).data, total)
        _checksums[plain] = f"{total:08x}"
    return _checksums[plain]


def setup_digest(setup: SceneSetup) -> str:
    """Returns a digest of the regions and corrections, which does not change when a project is moved."""
    return digest(setup.changed(scene=None).relative_to(None).model_dump(mode="json", exclude_defaults=True))


def digest(settings: object) -> str:
    return hashlib.sha256(ascii(settings).encode()).hexdigest()[:12]
