"""Wavelengths and band widths, however a file gives them."""

import numpy as np
import pytest
from scipy.io import savemat

from hsiviewer import InputError, open_cube, read_wavelengths
from tests.products import write_hdf5, write_tiff
from tests.scenes import blend, listed, write_envi

CUBE = blend(7, 5, 6, dtype="float32")
CENTRES = np.array([450.0, 550, 650, 750, 850, 950])
WIDTHS = np.array([5.0, 5, 6, 6, 7, 8])


@pytest.mark.parametrize(
    "text",
    [
        "[450. 550. 650.\n 750. 850. 950.]",
        "[\n450, 550, 650,\n750, 850, 950\n]",
        "['450', '550', '650', '750', '850', '950']",
        "{[450, 550, 650, 750, 850, 950]}",
        "(450, 550, 650, 750, 850, 950)",
        "array([450., 550., 650.,\n 750., 850., 950.], dtype=float32)",
        str(list(CENTRES)),
    ],
)
def test_lists_as_python_prints_them(tmp_path, text):
    cube = open_cube(write_envi(tmp_path, CUBE, extra=f"wavelength = {text}\nbbl = [1 1 0\n 1 1 1]"))
    np.testing.assert_array_equal(cube.wavelengths, CENTRES)
    assert cube.bad_bands == [2]


@pytest.mark.parametrize(
    ("pattern", "numbers", "are_wavelengths"),
    [
        ("Band_{:.0f}", CENTRES, True),
        ("Rrs {:.1f}", CENTRES, True),
        ("B{:.0f}", CENTRES, True),
        ("Band_{}", range(401, 407), False),
        ("Band {}", [301, 302, 303, 340, 341, 342], False),
        ("Band {}", range(10, 70, 10), False),
    ],
)
def test_numbers_in_band_names(tmp_path, pattern, numbers, are_wavelengths):
    cube = open_cube(write_envi(tmp_path, CUBE, extra=listed("band names", map(pattern.format, numbers))))
    np.testing.assert_array_equal(cube.wavelengths, numbers if are_wavelengths else None)


@pytest.mark.parametrize(
    ("name", "unit"), [("wavlength", 1), ("wavelenght", 1e3), ("bands", 1), ("centers", 1e3), ("axis3", 1)]
)
def test_a_matlab_vector_under_another_name(tmp_path, name, unit):
    others = {"tgt_spectra": np.linspace(500, 900, 6), "grass": np.linspace(0.3, 0.8, 6)}
    savemat(tmp_path / "a.mat", {"data": CUBE, **others})
    assert open_cube(tmp_path / "a.mat").wavelengths is None
    savemat(tmp_path / "a.mat", {"data": CUBE, **others, name: CENTRES / unit, "fwhm": WIDTHS / unit})
    cube = open_cube(tmp_path / "a.mat")
    np.testing.assert_allclose(cube.wavelengths, CENTRES)
    np.testing.assert_allclose(cube.band_widths, WIDTHS)


def tag_bands(dataset):
    for band, centre, width in zip(dataset.indexes, CENTRES, WIDTHS, strict=True):
        dataset.update_tags(band, ns="IMAGERY", CENTRAL_WAVELENGTH_UM=centre / 1e3, FWHM_UM=width / 1e3)


def envi(centres, widths, units):
    extra = listed("wavelength", centres) + listed("fwhm", widths) + f"wavelength units = {units}"
    return lambda folder: write_envi(folder, CUBE, extra=extra)


@pytest.mark.parametrize(
    "write",
    [
        envi(CENTRES, WIDTHS, "nm"),
        envi(CENTRES / 1e3, WIDTHS / 1e3, "Micrometers"),
        envi(CENTRES / 1e3, WIDTHS, "Micrometers"),
        envi(1e7 / CENTRES, WIDTHS * 1e7 / CENTRES**2, "Wavenumber"),
        lambda folder: write_tiff(folder / "a.tif", CUBE, describe=tag_bands),
        lambda folder: write_hdf5(folder / "a.h5", CUBE, others={"wavelength": CENTRES, "FWHM": WIDTHS}),
    ],
)
def test_band_widths_are_in_nanometres(tmp_path, write):
    np.testing.assert_allclose(open_cube(write(tmp_path)).band_widths, WIDTHS)


@pytest.mark.parametrize("widths", [[], [0] * 6, [5, 5], ["wide"] * 6])
def test_unusable_band_widths_are_none(tmp_path, widths):
    assert open_cube(envi(CENTRES, widths, "nm")(tmp_path)).band_widths is None


@pytest.mark.parametrize("separator", ["\n", ","])
def test_a_list_far_longer_than_any_cube_is_refused_unparsed(tmp_path, separator):
    (tmp_path / "list.txt").write_text(separator.join(["400.5"] * 400_000))
    with pytest.raises(InputError, match="too long"):
        read_wavelengths(tmp_path / "list.txt", 6)
