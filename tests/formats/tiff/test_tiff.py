import struct

import numpy as np
import pytest
from PIL import Image

from hsiviewer import InputError, open_cube
from hsiviewer.formats import SeveralCubes
from tests.products import GRID, UTM, write_stack, write_tiff
from tests.scenes import blend, listed, write_envi

CUBE = blend(40, 37, 12, dtype="uint16")
PAGES = np.moveaxis(CUBE, 2, 0)
WAVELENGTHS = np.arange(12) * 100 + 412.5


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scene.tif"


def each_band(**tags):
    def describe(dataset):
        for band, centre in enumerate(WAVELENGTHS, 1):
            filled = {key: text.format(nm=centre, um=centre / 1000) for key, text in tags.items()}
            dataset.set_band_description(band, filled.pop("description", ""))
            dataset.update_tags(band, **filled)

    return describe


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"blockysize": 3, "endianness": "big", "bigtiff": "yes"},
        {"compress": "lzw", "predictor": 2, "blockysize": 7},
        {"tiled": True, "blockxsize": 16, "blockysize": 16},
        {"tiled": True, "blockxsize": 16, "blockysize": 32, "compress": "deflate"},
        {"nbits": 14},
    ],
)
def test_every_layout_gives_the_same_values(path, interleave, options):
    cube = open_cube(write_tiff(path, CUBE, interleave=interleave, **options))
    np.testing.assert_array_equal(cube.spectrum(33, 20), CUBE[33, 20])
    np.testing.assert_array_equal(cube.samples[5:35, 3:30, 2:9], CUBE[5:35, 3:30, 2:9])
    np.testing.assert_array_equal(cube.samples, CUBE)
    assert (cube.crs, cube.geotransform) == (UTM, GRID)


@pytest.mark.parametrize("interleave", ["pixel", "band"])
def test_uncompressed_strips_are_mapped(path, interleave):
    assert isinstance(open_cube(write_tiff(path, CUBE, interleave=interleave)).samples, np.ndarray)


@pytest.mark.parametrize(
    "describe",
    [
        each_band(wavelength="{nm}"),
        each_band(WAVELENGTH="{um}", WAVELENGTH_UNITS="Micrometers"),
        each_band(wavelength="{nm} nm"),
        each_band(ns="IMAGERY", CENTRAL_WAVELENGTH_UM="{um}"),
        each_band(description="band 7 ({um} Micrometers)"),
        each_band(description="{nm}"),
        lambda dataset: dataset.update_tags(wavelength=str(WAVELENGTHS.tolist())),
    ],
)
def test_wavelengths_wherever_writers_put_them(path, describe):
    assert open_cube(write_tiff(path, CUBE, describe=describe)).wavelengths == pytest.approx(WAVELENGTHS)


def test_scale_no_data_bad_bands_and_masks(path):
    stored = CUBE.copy()
    shown = np.ones(CUBE.shape[:2], bool)
    stored[0, 0] = 9
    shown[1, 1] = False

    def describe(dataset):
        dataset.scales = [0.5] * 12
        dataset.offsets = range(12)
        dataset.write_mask(shown)
        for band in dataset.indexes:
            dataset.update_tags(band, bbl=int(band != 3))

    cube = open_cube(write_tiff(path, stored, None, describe, nodata=9))
    assert cube.spectrum(2, 2) == pytest.approx(CUBE[2, 2] / 2 + np.arange(12))
    assert np.argwhere(~cube.valid_mask()).tolist() == [[0, 0], [1, 1]]
    assert cube.bad_bands == [2]
    assert cube.georeference is None


@pytest.mark.parametrize("picked", ["scene.tif", "scene.hdr", "scene.tfw"])
def test_an_envi_header_describes_the_tiff_beside_it(tmp_path, path, picked):
    write_envi(tmp_path, CUBE, "bsq", listed("wavelength", WAVELENGTHS) + "data ignore value = 7")
    (tmp_path / "scene.img").unlink()
    write_tiff(path, CUBE, compress="deflate", tfw="yes")
    cube = open_cube(tmp_path / picked)
    np.testing.assert_array_equal(cube.samples, CUBE)
    assert cube.wavelengths.tolist() == WAVELENGTHS.tolist()
    assert cube.no_data.sample == (7,)
    assert cube.files == (path, tmp_path / "scene.hdr")
    assert cube.geotransform == GRID


def test_the_header_of_another_file_is_not_applied(tmp_path, path):
    header = write_envi(tmp_path, CUBE, extra="reflectance scale factor = 100")
    assert open_cube(write_tiff(path, CUBE)).gains is None
    assert open_cube(header).files[0].suffix == ".img"
    (tmp_path / "scene.img").unlink()
    cube = open_cube(write_tiff(path, CUBE[1:]))
    assert cube.gains is None
    assert "another size" in cube.notes[0]


@pytest.mark.parametrize("options", [{}, {"compression": "tiff_adobe_deflate"}, {"big_tiff": True}])
def test_pages_are_bands_in_their_own_order(path, options):
    cube = open_cube(write_stack(path, [np.zeros((4, 4), np.uint8), *PAGES], **options))
    np.testing.assert_array_equal(cube.samples, CUBE)
    assert cube.georeference is None
    assert "pages 2-13" in cube.notes[0]


def test_a_stack_that_imagej_describes_in_one_page(path):
    Image.fromarray(PAGES[0].copy()).save(path, description="ImageJ=1.54\nimages=12\nslices=12\n")
    path.write_bytes(path.read_bytes() + PAGES[1:].tobytes())
    np.testing.assert_array_equal(open_cube(path).samples, CUBE)


def test_among_several_images_it_asks(path):
    colours = (CUBE // 32).astype(np.uint8)
    write_stack(path, [colours[..., :3], colours[..., 3:6]])
    with pytest.raises(SeveralCubes, match="page 1, page 2"):
        open_cube(path)
    np.testing.assert_array_equal(open_cube(path, "page 2").samples, colours[..., 3:6])


@pytest.mark.parametrize("kept", [0.001, 0.5, 0.99])
@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_tiff(path, CUBE),
        lambda path: write_tiff(path, CUBE, compress="deflate"),
        lambda path: write_stack(path, PAGES),
    ],
)
def test_a_truncated_file_is_refused_on_opening(path, write, kept):
    whole = write(path).read_bytes()
    path.write_bytes(whole[: int(len(whole) * kept)])
    with pytest.raises(InputError, match=r"scene\.tif is (cut|too) short"):
        open_cube(path)


@pytest.mark.parametrize("cols", [400, 2_000_000_000])
def test_a_false_size_is_refused(path, cols):
    width = struct.pack("<HHII", 256, 3, 1, 37)
    path.write_bytes(
        write_tiff(path, CUBE).read_bytes().replace(width, struct.pack("<HHII", 256, 4, 1, cols))
    )
    with pytest.raises(InputError, match=f"claims 40 × {cols:,} × 12"):
        open_cube(path)


def test_complex_values_are_refused(path):
    with pytest.raises(InputError, match="complex"):
        open_cube(write_tiff(path, CUBE.astype("c8")))
