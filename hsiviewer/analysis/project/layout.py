"""The text of a project file, with a line for each setting and for each finding."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from hsiviewer.analysis.project.scene import ProjectScene
from hsiviewer.analysis.recipe.migration import Fields
from hsiviewer.formats.writing.json_text import json_text

INDENT = "  "


class SceneTexts:
    """Remembers the text of each scene, so that writing a campaign again costs only what has changed."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, Path], tuple[ProjectScene, str]] = {}

    def of(self, scenes: Sequence[ProjectScene], folder: Path) -> list[str]:
        known = {}
        for scene in scenes:
            earlier = self._known.get((scene.id, folder))
            unchanged = earlier and (earlier[0] is scene or earlier[0] == scene)
            known[scene.id, folder] = (
                scene,
                earlier[1] if earlier and unchanged else _scene_text(scene, folder),
            )
        self._known = known
        return [text for _, text in known.values()]


def project_text(fields: Fields, scenes: Iterable[str]) -> str:
    return _block("{}", [*_lines(fields), '"scenes": ' + _block("[]", scenes, 1)], 0) + "\n"


def _scene_text(scene: ProjectScene, folder: Path) -> str:
    fields = scene.relative_to(folder).model_dump(mode="json", exclude={"reviews"})
    # One at a time, since a single call for thousands would hold up every other thread.
    reviews = (json_text(review, indent=None).rstrip() for review in scene.reviews)
    return _block("{}", [*_lines(fields), '"reviews": ' + _block("[]", reviews, 3)], 2)


def _lines(fields: Fields) -> list[str]:
    return [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items()]


def _block(brackets: str, lines: Iterable[str], depth: int) -> str:
    body = ",\n".join(INDENT * (depth + 1) + line for line in lines)
    return f"{brackets[0]}\n{body}\n{INDENT * depth}{brackets[1]}" if body else brackets
