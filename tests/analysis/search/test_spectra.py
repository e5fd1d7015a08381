"""Spectra on their way from a library to a cube: units, recipes, commands and identification."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from hsiviewer import Cube, InputError, Library, Recipe, detect, explain, export, read_library, run_batch
from hsiviewer.cli import main
from hsiviewer.imaging.demo.spectra import GROUND, TARGETS, WAVELENGTHS
from tests.scenes import area, listed, write_envi

KNOWN = TARGETS | {"soil": GROUND["soil"]}
LIBRARY = Library("field", tuple(KNOWN), WAVELENGTHS, np.array(list(KNOWN.values())))
TARP = LIBRARY.select("tarp")
SUNLIGHT = 30 * np.prod(
    [
        1 - 0.7 * np.exp(-(((WAVELENGTHS - dip) / width) ** 2))
        for dip, width in [(761, 8), (940, 25), (1130, 25)]
    ],
    axis=0,
)


def scene(seed=0):
    """Reflectance from 0 to 1, with a whole pixel of tarpaulin, a quarter of one, and steel."""
    random = np.random.default_rng(seed)
    ground = np.array([GROUND[name] for name in ("grass", "soil", "stubble", "sand")])
    values = random.dirichlet(np.ones(4), (40, 40)) @ ground
    values[:8, 30:] = GROUND["soil"]
    values[10 + seed, 10] = TARGETS["blue tarpaulin"]
    values[30, 30] += 0.25 * (TARGETS["blue tarpaulin"] - values[30, 30])
    values[20, 5] = TARGETS["painted steel"]
    return values + random.normal(0, 0.001, values.shape)


def cube_of(values, **fields):
    return Cube(values, wavelengths=WAVELENGTHS, **fields)


def places(result):
    return sorted((found.row, found.col) for found in result.detections)


@pytest.mark.parametrize("theirs", [1, 100, 10_000])
@pytest.mark.parametrize("ours", [1, 100, 10_000])
def test_reflectance_is_matched_across_scales_and_says_so(ours, theirs):
    library = replace(LIBRARY, spectra=ours * LIBRARY.spectra).select("tarp")
    result = detect(cube_of(theirs * scene()), "matched-filter", spectra=library)
    assert result.scores[30, 30] == pytest.approx(0.25, abs=0.02)
    said = "cube's units" if ours == theirs else f"by {max(ours // theirs, theirs // ours):,}."
    assert said in " ".join(result.notes)


def test_a_dark_spectrum_from_the_cube_is_not_taken_for_percent():
    values = 10_000 * scene()
    values[:5] *= 0.02
    result = detect(values, "matched-filter", spectra=values[2, 2])
    assert result.scores[2, 2] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("cube", "library", "cause"),
    [
        (cube_of(scene() * SUNLIGHT), TARP, "is radiance: it shows the absorptions"),
        (cube_of(scene(), units="W/m2/sr/nm"), replace(TARP, quantity="reflectance"), "its file says so"),
        (cube_of(20 * scene(), units="uW/(cm^2 sr nm)"), TARP, "The cube is radiance"),
        (cube_of(scene()), replace(TARP, spectra=TARP.spectra * SUNLIGHT), "The spectra are radiance"),
        (cube_of(1000 * scene()), TARP, "could be reflectance ×1,000"),
        (cube_of(1e6 * scene()), TARP, "units differ"),
        (Cube(scene()[..., :50]), TARP, "has no wavelengths"),
        (Cube(scene(), wavelengths=WAVELENGTHS + 8000), TARP, "cover its wavelengths"),
    ],
)
def test_units_that_cannot_be_matched_are_refused(cube, library, cause):
    with pytest.raises(InputError, match=cause):
        detect(cube, "ace", spectra=library)


def test_radiance_matches_radiance_and_a_given_scale_is_obeyed():
    lit = replace(TARP, spectra=TARP.spectra * SUNLIGHT, level=None)
    assert places(detect(cube_of(scene() * SUNLIGHT), "ace", spectra=lit)) == [(10, 10), (30, 30)]
    assert places(detect(cube_of(1000 * scene()), spectra=TARP, spectra_scale=1000)) == [(10, 10), (30, 30)]


def test_a_recipe_takes_its_examples_to_another_sensor_and_scale(tmp_path):
    detect(cube_of(scene()), "similar", target=area((40, 40), 10, 10)).recipe.save(tmp_path / "recipe.json")
    pairs = 10_000 * scene(1).reshape(40, 40, -1, 2).mean(axis=3)[..., :50]
    other = Cube(
        pairs, wavelengths=WAVELENGTHS.reshape(-1, 2).mean(axis=1)[:50], band_widths=np.full(50, 28.0)
    )
    result = detect(other, Recipe.load(tmp_path / "recipe.json"))
    assert places(result) == [(11, 10), (30, 30)]
    assert "wavelengths and band widths" in " ".join(result.notes)


def test_the_command_searches_and_its_recipe_runs_a_batch_without_the_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (0, 1):
        samples = (10_000 * scene(seed)).astype("i2")
        write_envi(tmp_path, samples, extra=listed("wavelength", WAVELENGTHS), name=f"line{seed}.img")
    table = np.column_stack([WAVELENGTHS, LIBRARY.spectra.T])
    np.savetxt("field.csv", table, delimiter=",", header=",".join(["wavelength", *KNOWN]), comments="")
    line = "detect line0.hdr --spectra field.csv --material tarp --material Steel --out first"
    assert "multiplied by 10,000" in CliRunner().invoke(main, line.split(), catch_exceptions=False).output
    Path("field.csv").unlink()
    (outcome,) = run_batch(["line1.hdr"], Recipe.load("first/recipe.json"), "second")
    assert outcome.status == "done", outcome.message
    rows = csv.DictReader((outcome.folder / "detections.csv").read_text("utf-8-sig").splitlines())
    assert {(row["row"], row["material"]) for row in rows} == {
        ("11", "blue tarpaulin"),
        ("30", "blue tarpaulin"),
        ("20", "painted steel"),
    }


@pytest.mark.parametrize("wavelengths", [WAVELENGTHS, None])
def test_exported_spectra_are_a_library(tmp_path, wavelengths):
    cube = Cube(scene(), wavelengths=wavelengths, flagged_bands=(3,))
    export(detect(cube, "ace", spectra=TARP.spectra), tmp_path, kinds=["spectra"])
    library = read_library(tmp_path / "spectra.csv")
    assert np.isnan(library.spectra[:, 3]).all()
    assert places(detect(cube, "ace", spectra=library.select("row 10"))) == [(10, 10), (30, 30)]


def test_identification_allows_for_a_part_filled_pixel_and_can_find_no_match():
    result = detect(cube_of(10_000 * scene()), "rx")
    (match,) = explain(result, 30, 30, LIBRARY).matches
    assert match.name == "blue tarpaulin"
    assert match.fill == pytest.approx(0.25, abs=0.03)
    assert explain(result, 20, 5, LIBRARY).matches[0].name == "painted steel"
    assert explain(result, 20, 5, LIBRARY.select("tarp", "plastic", "soil")).matches == []
    assert explain(result, 3, 35, LIBRARY).matches[0].name == "soil"


def test_identification_in_a_large_library():
    random = np.random.default_rng(0)
    others = random.dirichlet(np.full(len(GROUND), 0.3), 300) @ np.array(list(GROUND.values()))
    others[random.random(others.shape) < 0.01] = np.nan
    names = (*map(str, range(300)), *LIBRARY.names)
    library = Library("large", names, WAVELENGTHS, np.vstack([others, LIBRARY.spectra]))
    assert explain(detect(cube_of(scene()), "rx"), 30, 30, library).matches[0].name == "blue tarpaulin"


def test_identification_says_why_it_cannot_compare():
    why = explain(detect(cube_of(scene() * SUNLIGHT), "rx"), 10, 10, LIBRARY)
    assert why.matches == []
    assert "is radiance" in why.library_problem
