import random
from contextlib import suppress

import numpy as np
import pytest

from hsiviewer import Cube, InputError, band_math
from hsiviewer.analysis.masks import band_math as evaluation
from hsiviewer.analysis.masks.expression import split_threshold

VALUES = np.random.default_rng(0).integers(1, 30_000, (9, 7, 30)).astype("int16")
BLUE, GREEN, RED, NEAR = (VALUES[..., band].astype(float) for band in (1, 5, 10, 21))


def cube(values=VALUES, **fields):
    return Cube(values, wavelengths=450.0 + 20 * np.arange(30), **fields)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(R868 - R650) / (R868 + R650)", (NEAR - RED) / (NEAR + RED)),
        ("b22 - B11 - 2 * r650", NEAR - 3 * RED),
        ("-R650 ^ 2 / 2 ** 3 ^ 2", -(RED**2) / 512),
        (
            "sqrt(abs(R650 - R870)) + log10(max(R470, R550, 1e3))",
            abs(RED - NEAR) ** 0.5 + np.log10(np.maximum(BLUE, GREEN).clip(1e3)),
        ),
        ("R650 / median(R650)", RED / np.median(RED)),
        ("R650 > 9000 & R870 < 9000 | ~ R470 > 500", (RED > 9000) & (NEAR < 9000) | (BLUE <= 500)),
        ("5000 < R650 <= 20000", (RED > 5000) & (RED <= 20000)),
        ("b11 GT b22 AND NOT (b2 lt 9000)", (RED > NEAR) & (BLUE >= 9000)),
    ],
)
def test_expressions_mean_what_they_do_in_numpy(text, expected, monkeypatch):
    monkeypatch.setattr(evaluation, "BLOCK_PIXELS", 5)
    found = band_math(cube(), text)
    assert found.dtype == (bool if expected.dtype == bool else np.float32)
    assert np.allclose(found, expected, rtol=1e-6)


def test_no_data_and_division_by_zero_have_no_value_and_are_never_chosen():
    values = VALUES.astype(float)
    values[0, 0] = np.nan
    values[1, 1, 10] = 0
    assert np.argwhere(np.isnan(band_math(cube(values), "R870 / R650"))).tolist() == [[0, 0], [1, 1]]
    assert np.argwhere(~band_math(cube(values), "R870 / R650 > 0")).tolist() == [[0, 0], [1, 1]]


def test_a_wavelength_is_the_nearest_good_band_in_physical_units():
    assert np.allclose(band_math(cube(flagged_bands=(20,), gains=np.full(30, 1e-4)), "R852"), NEAR / 1e4)


@pytest.mark.parametrize(
    ("preset", "spectrum"),
    [
        ("vegetation", [4, 8, 4, 45]),
        ("water", [12, 14, 10, 5]),
        ("shadow", [3, 3, 3, 4]),
        ("cloud", [70] * 4),
    ],
)
@pytest.mark.parametrize("scale", [0.01, 100])
def test_each_preset_chooses_its_material_in_any_units(preset, spectrum, scale):
    values = np.random.default_rng(0).normal([12, 17, 22, 28], 0.5, (6, 6, 4))
    values[2, 3] = spectrum
    chosen = band_math(Cube(values * scale, wavelengths=np.array([470.0, 560, 650, 860])), preset)
    assert np.argwhere(chosen).tolist() == [[2, 3]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("R1600", "the nearest is at 1030 nm"),
        ("B31", "B1 to B30"),
        ("(R650 + 1", "'\\(' at character 1 is never closed"),
        ("R650 + 1)", "no opening bracket"),
        ("R650 >", "ends too soon"),
        ("R650 R870", "'R870' at character 6 is out of place"),
        ("R650 > 0,4", "decimals with a point"),
        ("ndvy > 0", "did you mean ndvi"),
        ("R650 and R870", "needs conditions"),
        ("(R650 > 1) * 2", "needs numbers"),
        ("max(R650)", "two or more"),
        ("1 > 0", "uses no band"),
        ("__import__('os')", "not a known name"),
        ("R650.real", "out of place"),
        ("(" * 200 + "R650" + ")" * 200, "too many brackets"),
        ("R650+" * 200, "longer than"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        band_math(cube(), text)


def test_a_cube_without_wavelengths_takes_only_band_numbers():
    assert np.array_equal(band_math(VALUES, "B11"), RED)
    with pytest.raises(InputError, match="load its wavelengths"):
        band_math(VALUES, "R650")


def test_any_text_gives_an_image_or_a_message():
    vocabulary = "R650 b2 1 1e999 0 ( ) ( ) , + - * / ^ > < and not median max log ndvi water İ ٣ . $"
    words = [*vocabulary.split(), "\u00a0"]
    chance = random.Random(0)
    texts = [" ".join(chance.choices(words, k=chance.randint(1, 5))) for _ in range(1500)]
    shapes = set()
    for text in [*texts, "b1" + "+1" * 248]:
        with suppress(InputError):
            shapes.add(band_math(cube(), text).shape)
    assert shapes == {(9, 7)}


def test_only_a_lone_comparison_with_a_number_has_a_threshold():
    assert split_threshold("ndvi >= -0.2") == ("ndvi", ">=", -0.2)
    assert split_threshold("b1 > 1 or b2 > 3") is None
    assert split_threshold("0 < ndvi < 0.5") is None
