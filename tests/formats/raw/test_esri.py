import numpy as np
import pytest
import rasterio

from hsiviewer import InputError, open_cube
from tests.products import GRID, UTM, spectra
from tests.scenes import blend

CUBE = blend(7, 5, 6, dtype="int16")
SIZE = "NROWS 7\nNCOLS 5\nNBANDS 6\n"


def write(folder, header, content, name="a.bil"):
    (folder / name).write_bytes(content)
    (folder / "a.hdr").write_text(header)
    return folder / name


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "int32", "float32"])
def test_files_that_gdal_writes(tmp_path, dtype):
    stored = (CUBE // 20).astype(dtype)
    stored[0, 0, 2] = 7
    place = {"crs": UTM, "transform": rasterio.Affine.from_gdal(*GRID)}
    with rasterio.open(tmp_path / "a.bil", "w", "EHdr", 5, 7, 6, dtype=dtype, nodata=7, **place) as dataset:
        dataset.write(np.moveaxis(stored, 2, 0))
    for name in ("a.bil", "a.hdr", "a.prj"):
        cube = open_cube(tmp_path / name)
        assert (cube.crs, cube.geotransform) == (UTM, GRID)
        np.testing.assert_array_equal(spectra(cube), np.where(stored == 7, np.nan, stored))


@pytest.mark.parametrize(
    ("fields", "arrange"),
    [
        ("layout bip", lambda cube: cube),
        ("LAYOUT BSQ", lambda cube: cube.transpose(2, 0, 1)),
        (
            "LAYOUT BSQ\nBANDGAPBYTES 10",
            lambda cube: np.pad(cube.transpose(2, 0, 1), [(0, 0), (0, 1), (0, 0)]),
        ),
        ("BANDROWBYTES 12\nTOTALROWBYTES 84", lambda cube: np.pad(cube.mT, [(0, 0), (0, 1), (0, 1)])),
    ],
)
def test_layouts_and_padding(tmp_path, fields, arrange):
    header = f"{SIZE}NBITS 16\nBYTEORDER M\nSKIPBYTES 3\n{fields}\n"
    cube = open_cube(write(tmp_path, header, bytes(3) + arrange(CUBE).astype(">u2").tobytes()))
    np.testing.assert_array_equal(spectra(cube), CUBE)
    assert cube.georeference is None


def test_a_cameras_wavelengths_and_a_world_file(tmp_path):
    header = f"{SIZE}NBITS 16\nWAVELENGTHS\n400.5\n500\n600\n700\n800\n900\nWAVELENGTHS_END\n"
    (tmp_path / "a.blw").write_text("30\n0\n0\n-30\n500015\n4099985\n")
    cube = open_cube(write(tmp_path, header, CUBE.mT.tobytes()))
    assert cube.wavelengths.tolist() == [400.5, 500, 600, 700, 800, 900]
    assert cube.geotransform == GRID


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("NBITS 32", "too short"),
        ("NBITS 8", "2 times"),
        ("NBITS 4", "NBITS"),
        ("NBITS 16\nLAYOUT X", "LAYOUT"),
    ],
)
def test_a_header_that_does_not_fit_is_refused(tmp_path, fields, cause):
    with pytest.raises(InputError, match=cause):
        open_cube(write(tmp_path, SIZE + fields, CUBE.tobytes()))
