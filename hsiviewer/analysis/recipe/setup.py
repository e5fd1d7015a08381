"""What the analyst knows about one scene."""

from pathlib import Path
from typing import Self

from hsiviewer.analysis.recipe.scene import Scene, found_path, relative_path
from hsiviewer.analysis.recipe.spectra import Spectra
from hsiviewer.analysis.recipe.versioned import Frozen
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.region import Region, Role


class SceneSetup(Frozen):
    """The regions drawn on one scene, and the corrections to its file.

    `scene` records the cube that the pixels and band numbers refer to. `fit` and `apply` fill it in.

    Example:
        field = hsiviewer.Region(shapes=[hsiviewer.Rectangle(top=0, left=0, bottom=35, right=60)])
        setup = hsiviewer.SceneSetup(regions=[field], mends=hsiviewer.Mends(no_data=-1))
    """

    regions: tuple[Region, ...] = ()
    mends: Mends = Mends()
    scene: Scene | None = None
    target_spectra: Spectra | None = (
        None  # of the target regions, as a search read them; other scenes get these
    )

    def has(self, role: Role) -> bool:
        return any(region.role == role for region in self.regions)

    @property
    def scoring(self) -> tuple[object, ...]:
        """What decides the scores. The names and colours of regions do not."""
        return [(region.role, region.shapes) for region in self.regions], self.mends

    def corrected(self, cube: Cube) -> Cube:
        """Returns the cube with these corrections laid over any that it has."""
        return cube.mended(overlaid(cube.mends, self.mends))

    def on(self, cube: Cube) -> Self:
        """Returns the setup with this cube recorded as its scene, and with the cube's own corrections."""
        cube = self.corrected(cube)
        wavelengths = cube.wavelengths if cube.mends.bad_bands else None
        return self.changed(mends=cube.mends, scene=Scene.of(cube, wavelengths))

    def relative_to(self, folder: Path | None) -> Self:
        """Returns the setup with paths that lead from `folder`, or with bare file names if it is None."""
        mends = self.mends.with_paths(lambda path: relative_path(path, folder) if folder else path.name)
        return self.model_copy(
            update={"scene": self.scene and self.scene.relative_to(folder), "mends": mends}
        )

    def found_from(self, folder: Path) -> Self:
        """Returns the setup with those paths made absolute again."""
        mends = self.mends.with_paths(lambda path: found_path(path, folder))
        return self.model_copy(update={"scene": self.scene and self.scene.found_from(folder), "mends": mends})


def overlaid(under: Mends, over: Mends) -> Mends:
    return under.model_copy(update={name: value for name, value in over if value not in (None, ())})
