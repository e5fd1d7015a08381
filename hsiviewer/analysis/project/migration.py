"""Bringing the JSON of a project from each released format to the next."""

import zlib

from hsiviewer.analysis.recipe.migration import Fields, recipe_from_format_1

SCENE_FIELDS = ("cube", "variable", "shape", "reviews", "truth", "view")


def project_from_format_1(old: Fields) -> Fields:
    """Format 1 held one scene, whose fields were the project's own."""
    project = dict(old)
    recipe = recipe_from_format_1(project.pop("recipe", {}))
    runs = [run | {"recipe": recipe_from_format_1(run["recipe"])} for run in project.pop("runs", [])]
    scene = {name: project.pop(name) for name in SCENE_FIELDS if name in project}
    # Two readers of one file must give its scene the same identity, or their saves could not be merged.
    identity = f"{zlib.crc32(ascii([scene['cube'], scene['shape']]).encode()):08x}"
    return project | {
        "method": recipe.get("method", {}),
        "fitted_on": recipe.get("fitted_on"),
        "scenes": [scene | {"id": identity, "setup": recipe.get("setup", {}), "runs": runs}],
    }
