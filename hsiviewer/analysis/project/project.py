"""All of an analyst's work on one scene, as one JSON file. Scores are left out: a recipe gives them again."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    field_serializer,
    field_validator,
    model_validator,
)

from hsiviewer.analysis.project.migration import project_from_format_1
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import found_path, relative_path
from hsiviewer.analysis.recipe.versioned import Frozen, Versioned
from hsiviewer.analysis.review.review import Review
from hsiviewer.errors import InputError
from hsiviewer.formats import open_cube
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.demo import demo_cube
from hsiviewer.imaging.pictures.composite import Stretch
from hsiviewer.imaging.pictures.overlay import COLOUR_MAPS, OverlayStyle
from hsiviewer.imaging.shapes import Pixels, Point

SUFFIX = ".hsiproj"
Index = Annotated[int, Field(ge=0)]
Truth = Pixels | Literal["targets"] | None  # a mask, the target regions, or the cube's own


class MovedCube(InputError):
    """The project's cube is not where it was."""


class Run(Frozen):
    number: int
    recipe: Recipe
    name: str = ""
    objects: int | None = None


class View(Frozen):
    bands: Annotated[tuple[Index, ...], Field(max_length=3)] | None = None  # None is the cube's usual picture
    stretch: Stretch = "percent"
    style: OverlayStyle = OverlayStyle()
    circles: bool = True
    zoom: Annotated[float, Field(ge=1e-4, le=1e3)] | None = None  # None fits the window
    centre: Point = (0, 0)
    pins: tuple[tuple[Index, Index], ...] = ()

    @field_validator("style")
    @classmethod
    def _drawable(cls, style: OverlayStyle) -> OverlayStyle:
        if style.colour_map not in COLOUR_MAPS or not 0 <= style.opacity <= 1:
            raise ValueError(
                "Its overlay has an unknown colour map or opacity; remove 'style' from the file."
            )
        return style


class Project(Versioned):
    """Paths are absolute here, and relative to the project in its file."""

    noun = "project"
    migrations = (project_from_format_1,)

    format: int = 2

    cube: Path | None  # None is the demo scene
    variable: str | None = None
    shape: tuple[int, int, int]
    recipe: Recipe = Recipe()
    runs: tuple[Run, ...] = ()
    reviews: tuple[Review, ...] = ()
    truth: Truth = None
    library: Path | None = None
    view: View = View()
    copy_of: Path | None = None  # in an automatic copy, the project file that the work belongs in

    @field_serializer("cube", "library", "copy_of", when_used="json-unless-none")
    def _for_any_system(self, path: Path) -> str:
        return path.as_posix()

    @model_validator(mode="after")
    def _view_fits(self) -> Self:
        (rows, cols, bands), view = self.shape, self.view
        outside = any(row >= rows or col >= cols for row, col in view.pins)
        if outside or (view.bands and (len(view.bands) == 2 or max(view.bands) >= bands)):
            raise ValueError("Its view lies outside its cube; remove 'view' from the file.")
        return self

    def open_cube(self) -> Cube:
        if self.cube is not None and not self.cube.exists():
            raise MovedCube(f"The project's cube is no longer at {self.cube}; find it, or put it back.")
        cube = demo_cube() if self.cube is None else open_cube(self.cube, self.variable)
        if cube.shape != self.shape:
            found, wanted = (" × ".join(map(str, shape)) for shape in (cube.shape, self.shape))
            raise MovedCube(f"{cube.name} is {found}, and the project's cube was {wanted}; find that cube.")
        return cube.mended(self.recipe.setup.mends)

    def to_json(self, folder: Path) -> str:
        runs = tuple(
            run.model_copy(update={"recipe": run.recipe.changed(scene=None).relative_to(folder)})
            for run in self.runs
        )
        portable = self.model_copy(
            update={"recipe": self.recipe.changed(scene=None).relative_to(folder), "runs": runs}
        )
        return (
            portable._with_paths(lambda file: Path(relative_path(file, folder))).model_dump_json(indent=2)
            + "\n"
        )

    def found_from(self, folder: Path) -> Self:
        runs = tuple(run.changed(recipe=run.recipe.found_from(folder)) for run in self.runs)
        found = self.model_copy(update={"recipe": self.recipe.found_from(folder), "runs": runs})
        return found._with_paths(lambda file: found_path(file, folder))

    def _with_paths(self, change: Callable[[Path], Path]) -> Self:
        paths = {name: getattr(self, name) for name in ("cube", "library", "copy_of")}
        return self.model_copy(update={name: file and change(file) for name, file in paths.items()})
