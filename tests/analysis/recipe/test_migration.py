import json
from pathlib import Path

import pytest

from hsiviewer import InputError, Recipe

SAMPLE = Path(__file__).with_name("recipe-format-1.json")
BOX = {"kind": "rectangle", "top": 0, "left": 0, "bottom": 9, "right": 9}


def test_a_recipe_of_format_1_opens_whole_and_saves_as_format_2(tmp_path):
    old = json.loads(SAMPLE.read_text())
    recipe = Recipe.load(SAMPLE)
    recipe.save(tmp_path / "new.json")
    new = json.loads((tmp_path / "new.json").read_text())
    assert new["format"] == 2
    assert new["setup"]["regions"] == old["regions"]
    assert new["method"]["bands"]["indexes"] == old["bands"]
    assert new["method"]["bands"]["keep_flagged"] == old["keep_flagged"]
    for name in ("detector", "local_tile", "seed", "rule", "rate", "delta", "threshold"):
        assert new["method"][name] == old[name]
    assert [int(region.mask((60, 80)).sum()) for region in recipe.setup.regions] == [351, 40, 4]
    assert Recipe.load(tmp_path / "new.json") == recipe


@pytest.mark.parametrize(
    ("regions", "rule"),
    [
        ([], "top-share"),
        ([{"shapes": [BOX]}], "false-alarm"),
        ([{"role": "exclude", "shapes": [BOX]}], "top-share"),
    ],
)
def test_format_1_keeps_the_rule_that_it_implied(regions, rule):
    assert Recipe.from_json(json.dumps({"format": 1, "regions": regions})).method.rule == rule


@pytest.mark.parametrize("stated", [{}, {"subsets": 80}])
def test_skad_of_format_1_is_not_pruned(stated):
    old = {"format": 1, "detector": {"name": "skad"} | stated}
    skad = Recipe.from_json(json.dumps(old)).method.detector
    assert skad.prune_to == skad.subsets == stated.get("subsets", 50)


def test_the_regions_of_a_reused_model_stay_with_its_scene():
    recipe = Recipe.from_json(json.dumps({"regions": [{"shapes": [BOX]}], "reuse_model": True}))
    assert recipe.fitted_on.has("background")
    assert not recipe.setup.regions


@pytest.mark.parametrize("number", ['"1"', "1.0"])
def test_a_format_number_may_be_written_in_another_way(number):
    assert Recipe.from_json(f'{{"format": {number}, "seed": 3}}').method.seed == 3


@pytest.mark.parametrize("number", ['"one"', "0", "null", "true", "1.5"])
def test_a_format_that_is_no_number_is_named_as_the_cause(number):
    with pytest.raises(InputError, match="must be a whole number"):
        Recipe.from_json(f'{{"format": {number}}}')


def test_fields_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match="not those of format 1"):
        Recipe.from_json('{"regions": 5}')
