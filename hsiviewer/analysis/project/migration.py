"""Bringing the JSON of a project from each released format to the next."""

from hsiviewer.analysis.recipe.migration import Fields, recipe_from_format_1


def project_from_format_1(old: Fields) -> Fields:
    runs = [run | {"recipe": recipe_from_format_1(run["recipe"])} for run in old.get("runs", [])]
    return old | {"recipe": recipe_from_format_1(old.get("recipe", {})), "runs": runs}
