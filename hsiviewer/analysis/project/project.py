"""All of an analyst's work on one scene or a campaign, as one JSON file. Scores are left out."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from hsiviewer.analysis.project.layout import SceneTexts, project_text
from hsiviewer.analysis.project.merging import merged_project
from hsiviewer.analysis.project.migration import project_from_format_1
from hsiviewer.analysis.project.scene import ProjectScene, Run, Truth, digest, setup_digest
from hsiviewer.analysis.project.store import gathered, remove_unused
from hsiviewer.analysis.project.unavailable import with_any_detector
from hsiviewer.analysis.project.view import View
from hsiviewer.analysis.recipe.method import Method
from hsiviewer.analysis.recipe.migration import Fields
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import found_path, relative_path
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.analysis.recipe.versioned import PortablePath, Versioned
from hsiviewer.analysis.review.review import Review
from hsiviewer.errors import InputError
from hsiviewer.formats.writing.files import locked, staged
from hsiviewer.imaging.cube import Cube

SUFFIX = ".hsiproj"


@dataclass(frozen=True)
class _Knowledge:
    """What a project has learned while in use. It is no part of the project's value."""

    bases: dict[Path, Fields] = field(default_factory=dict, compare=False)  # as last read or saved, by file
    opened: dict[str, ProjectScene] = field(default_factory=dict, compare=False)  # by scene


class Project(Versioned):
    """One `method`, and any number of `scenes`, each with its own setup, runs and findings.

    `recipe`, `runs`, `reviews` and `open_cube()` are those of the `current` scene, which is the one that the
    window last showed. A project never changes: `changed` and `with_scenes` return a new one. Paths are
    absolute here, and relative to the project in its file.

    Example:
        hsiviewer.run_batch(["scene.hdr"], hsiviewer.Recipe(), "campaign")
        project = hsiviewer.Project.load("campaign/campaign.hsiproj")
        van = hsiviewer.Review(row=45, col=60, verdict="confirmed")
        project.changed(reviews=[*project.reviews, van]).save("campaign/campaign.hsiproj")
    """

    noun = "project"
    migrations = (project_from_format_1,)

    format: int = 2
    method: Method = Method()
    fitted_on: SceneSetup | None = None  # the setup of the scene whose model is reused
    library: PortablePath | None = None
    copy_of: PortablePath | None = None  # in an automatic copy, the project file that the work belongs in
    current: str | None = None  # the id of a scene; None is the first
    scenes: Annotated[tuple[ProjectScene, ...], Field(min_length=1)]

    _knowledge: _Knowledge = PrivateAttr(default_factory=_Knowledge)

    @field_validator("method", mode="before")
    @classmethod
    def _any_detector(cls, method: Any) -> Any:
        return with_any_detector(method)

    @model_validator(mode="after")
    def _distinct_scenes(self) -> Self:
        if len({scene.id for scene in self.scenes}) < len(self.scenes):
            raise ValueError("Two of its scenes have the same id; remove one of them.")
        return self

    @classmethod
    def of(cls, cube: Cube, recipe: Recipe) -> Self:
        """Returns a new project of one scene. The recipe's pixels and bands must refer to this cube."""
        scene = ProjectScene(cube=None, setup=recipe.setup).opened(cube)
        return cls(method=recipe.method, fitted_on=recipe.fitted_on, scenes=(scene,), current=scene.id)

    # The current scene

    @property
    def scene(self) -> ProjectScene:
        return next((scene for scene in self.scenes if scene.id == self.current), self.scenes[0])

    @property
    def recipe(self) -> Recipe:
        return Recipe(method=self.method, setup=self.scene.setup, fitted_on=self.fitted_on)

    @property
    def runs(self) -> tuple[Run, ...]:
        return self.scene.runs

    @property
    def reviews(self) -> tuple[Review, ...]:
        return self.scene.reviews

    @property
    def truth(self) -> Truth:
        return self.scene.truth

    @property
    def view(self) -> View:
        return self.scene.view

    def open_cube(self) -> Cube:
        """Opens the current scene's cube. Raises InputError if it is gone, or is now another cube."""
        scene = self.scene
        cube = scene.open_cube()
        if scene.checksum is None:
            self._knowledge.opened[scene.id] = scene.opened(cube)
        return cube

    @property
    def names(self) -> dict[str, str]:
        """A distinct name for each scene, by its id. Namesakes are told apart by their folders."""
        namesakes = Counter(scene.name for scene in self.scenes)
        uses: Counter[str] = Counter()
        names = {}
        for scene in self.scenes:
            is_shared = namesakes[scene.name] > 1
            name = f"{scene.cube.parent.name}/{scene.name}" if scene.cube and is_shared else scene.name
            uses[name] += 1
            names[scene.id] = name if uses[name] == 1 else f"{name} ({uses[name]})"
        return names

    # Changes

    def changed(self, **fields: Any) -> Self:
        """Returns the project with these fields changed, be they its own or its current scene's."""
        of_scene = {name: fields.pop(name) for name in ProjectScene.model_fields if name in fields}
        project = super().changed(**fields)
        project._knowledge = self._knowledge
        return project.with_scenes([project.scene.changed(**of_scene)]) if of_scene else project

    def with_scenes(self, scenes: Iterable[ProjectScene]) -> Self:
        """Returns the project with these scenes added, or put in place of those that have their ids."""
        by_id = {scene.id: scene for scene in (*self.scenes, *scenes)}
        return self.changed(scenes=tuple(by_id.values()))

    @property
    def method_digest(self) -> str:
        """Changes whenever the method would give other candidates."""
        model = self.fitted_on and (
            setup_digest(self.fitted_on),
            self.fitted_on.scene and self.fitted_on.scene.fingerprint,
        )
        return digest([self.method.model_dump(mode="json", exclude_defaults=True), model])

    # The file

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a project that this release or any earlier one saved. No cube is opened."""
        project = super().load(path)
        return project.based_on(path, project)

    def based_on(self, path: str | os.PathLike[str], base: Self) -> Self:
        """Returns the same project, whose next save to this file writes how it differs from `base`."""
        project = self.model_copy()
        bases = self._knowledge.bases | {Path(path).resolve(): dict(base)}
        project._knowledge = replace(self._knowledge, bases=bases)
        return project

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file, keeping what others have saved in it since this project was read."""
        self.saved(path)

    def saved(self, path: str | os.PathLike[str]) -> Self:
        """Does `save`, and returns what the file then holds."""
        file = Path(path).resolve()
        with staged(file.parent), locked(file):  # the first makes the folder if need be
            mine = self.changed(scenes=gathered(map(self._as_opened, self.scenes), file))
            theirs = self._saved_in(file)
            fields = theirs and merged_project(self._knowledge.bases.get(file), dict(mine), dict(theirs))
            if fields is None and file.is_file() and (theirs is None or theirs._has_findings):
                _keep_copy(file)
            merged = mine.changed(**fields) if fields else mine
            Versioned.save(merged, file)
            remove_unused(theirs.scenes if theirs and fields else (), merged.scenes, file)
        self._knowledge = self.based_on(file, mine)._knowledge
        return merged.based_on(file, merged)

    @property
    def _has_findings(self) -> bool:
        return any(scene.reviews for scene in self.scenes)

    def _saved_in(self, file: Path) -> Self | None:
        try:
            return self.load(file)
        except InputError:
            return None

    def _as_opened(self, scene: ProjectScene) -> ProjectScene:
        """A scene from format 1 learns to know its cube when that is first opened."""
        known = self._knowledge.opened.get(scene.id)
        if known is None or scene.checksum:
            return scene
        setup = scene.setup.changed(scene=known.setup.scene)
        return scene.changed(shape=known.shape, checksum=known.checksum, setup=setup)

    def to_json(self, folder: Path, texts: SceneTexts | None = None) -> str:
        """Returns the text of a file in `folder`. `texts` remembers the scenes from one call to the next."""
        paths = {name: getattr(self, name) for name in ("library", "copy_of")}
        relative = {name: path and Path(relative_path(path, folder)) for name, path in paths.items()}
        fitted_on = self.fitted_on and self.fitted_on.relative_to(folder)
        portable = self.model_copy(update=relative | {"fitted_on": fitted_on})
        fields = portable.model_dump(mode="json", exclude={"scenes"})
        return project_text(fields, (texts or SceneTexts()).of(self.scenes, folder))

    def found_from(self, folder: Path) -> Self:
        return self.changed(
            library=self.library and found_path(self.library, folder),
            copy_of=self.copy_of and found_path(self.copy_of, folder),
            fitted_on=self.fitted_on and self.fitted_on.found_from(folder),
            scenes=[scene.found_from(folder) for scene in self.scenes],
        )


def _keep_copy(file: Path) -> None:
    """A file that cannot be merged may hold verdicts all the same."""
    copies = (file.with_stem(f"{file.stem}-replaced-{number}") for number in count(1))
    shutil.copyfile(file, next(copy for copy in copies if not copy.exists()))
