from dataclasses import replace

import numpy as np
import pytest
import rasterio
from click.testing import CliRunner

from hsiviewer import Cube, InputError, Mends, open_cube, write_subset
from hsiviewer.cli import main
from hsiviewer.imaging.shapes import Pixels
from tests.outputs import full_disk, swath
from tests.scenes import area, blend, listed, write_envi

STORED = blend(dtype="int16")
STORED[6, 11] = -9999
WAVELENGTHS = np.linspace(400, 2300, 20)
BANDS = [1, 2, 3, 8, 15]
EXTRA = (
    "map info = {UTM, 1, 1, 500000, 4100000, 2, 2, 33, North, WGS-84, rotation=30}\n"
    "data ignore value = -9999\nreflectance scale factor = 10000\n"
    + listed("wavelength", WAVELENGTHS)
    + listed("fwhm", [90] * 20)
    + listed("bbl", (np.arange(20) != 8).astype(int))
)


@pytest.fixture
def cube(tmp_path, monkeypatch):
    monkeypatch.setattr("hsiviewer.formats.writing.subsets.BLOCK", 2000)
    return open_cube(write_envi(tmp_path, STORED, extra=EXTRA))


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("name", ["part.img", "part.tif"])
def test_a_subset_keeps_its_values_map_and_bands(cube, tmp_path, name, masked):
    want = np.where(STORED == -9999, np.nan, STORED / 1e4)
    if masked:
        cube = cube.mended(Mends(masked=Pixels.of(area(STORED.shape, 20))))
        want[20] = np.nan
    write_subset(tmp_path / name, cube, slice(5, 25), slice(10, None), BANDS)
    part = open_cube(tmp_path / name)
    np.testing.assert_allclose(part[...], want[5:25, 10:, BANDS], rtol=1e-6)
    np.testing.assert_allclose(part.wavelengths, WAVELENGTHS[BANDS])
    np.testing.assert_allclose(part.band_widths, 90)
    assert part.bad_bands == [3]
    with rasterio.open(tmp_path / name) as saved, rasterio.open(cube.files[0]) as whole:
        assert saved.dtypes[0] == ("float32" if masked else "int16")
        assert saved.crs.to_epsg() == 32633
        assert saved.xy(3, 4) == pytest.approx(whole.xy(8, 14), abs=1e-6)


def test_a_swath_is_projected_onto_its_map(tmp_path):
    cube = replace(Cube(blend()), georeference=swath())
    write_subset(tmp_path / "part.tif", cube, slice(4, 10), slice(20, 30))
    with rasterio.open(tmp_path / "part.tif") as saved:
        assert saved.shape == (10, 6)
        np.testing.assert_array_equal(next(saved.sample([cube.georeference.position(7, 22)])), blend()[7, 22])


@pytest.mark.parametrize("name", ["part.img", "part.tif"])
def test_a_full_disk_leaves_no_file(cube, tmp_path, name):
    with full_disk(STORED.nbytes - 100), pytest.raises(InputError, match="Cannot write"):
        write_subset(tmp_path / "new" / name, cube)
    assert not (tmp_path / "new").exists()


def test_the_command_saves_and_refuses(cube, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def said(options):
        return CliRunner().invoke(main, f"subset scene.hdr {options}".split(), catch_exceptions=False).output

    assert "Wrote" in said("--out part.hdr --area 5:25,10: --bands 2-4,9,16")
    np.testing.assert_array_equal(open_cube("part.hdr").samples, STORED[5:25, 10:, BANDS])
    assert "exists already" in said("--out part.dat")
    assert "Wrote" in said("--out part.img --overwrite")
    assert "is an input" in said("--out scene.dat --overwrite")
    assert "no rectangle" in said("--out other.tif --area 50:60,:")
    assert "not an area" in said("--out other.tif --area left")
    assert "has 20 bands" in said("--out other.tif --bands 21")
    assert "names no format" in said("--out other.png")
