import h5py
import numpy as np
import pytest
from scipy.io import netcdf_file

from hsiviewer import InputError, open_cube
from hsiviewer.formats import SeveralCubes
from tests import products
from tests.products import ENMAP, GRID, UTM, spectra, write_hdf5, write_tiff
from tests.scenes import area, blend

CUBE = blend(7, 5, 8, dtype="int16")
WAVELENGTHS = np.array([450, 550, 650, 980, 960, 1400, 1650, 2200.0])
PACKING = [{}, {"chunks": (3, 2, 3), "compression": "gzip"}]


def with_hole(cube, fill):
    holed = cube.copy()
    holed[0, 0] = fill
    return holed


def assert_holds(cube, values, wavelengths=WAVELENGTHS):
    np.testing.assert_allclose(spectra(cube), with_hole(values.astype(float), np.nan), rtol=1e-6)
    assert cube.wavelengths == pytest.approx(wavelengths)
    assert np.argwhere(~cube.valid_mask()).tolist() == [[0, 0]]


@pytest.mark.parametrize("packing", PACKING)
def test_neon(tmp_path, packing):
    path = products.write_neon(tmp_path / "neon.h5", with_hole(CUBE, -9999), WAVELENGTHS, **packing)
    with h5py.File(path, "r+") as file:
        file["SITE/Reflectance"].attrs["Band_Window_1_Nanometers"] = [1340, 1445]
    assert_holds(cube := open_cube(path), CUBE / 10000)
    assert (cube.crs, cube.geotransform, cube.bad_bands) == (UTM, GRID, [5])


def test_emit_is_read_as_the_sensor_saw_it_and_placed_through_its_table(tmp_path):
    lookup = np.pad(np.rot90(np.indices((7, 5)) + 1, axes=(1, 2)), ((0, 0), (1, 1), (2, 2)))
    scene = tmp_path / "EMIT_L2A_RFL_001_x.nc"
    products.write_emit(scene, with_hole(CUBE.astype("f4"), -9999), WAVELENGTHS, WAVELENGTHS != 1400, lookup)
    cube = open_cube(write_hdf5(tmp_path / "EMIT_L2A_MASK_001_x.nc", CUBE, "mask"))
    assert_holds(cube, CUBE)
    assert (cube.files, cube.crs, cube.geotransform, cube.bad_bands) == (
        (scene,),
        "EPSG:4326",
        products.EMIT_GRID,
        [5],
    )
    np.testing.assert_array_equal(cube.georeference.on_grid(CUBE, 0)[1:-1, 2:-2], np.rot90(CUBE))
    assert np.ravel(cube.georeference.longitude_latitude(0, 4)) == pytest.approx(
        [-116.49875, 32.79925], abs=1e-9
    )


@pytest.mark.parametrize("lookup", [np.full((2, 3, 3), 9), np.zeros((2, 3, 3))])
def test_emit_with_a_table_that_does_not_fit_has_no_map(tmp_path, lookup):
    cube = open_cube(products.write_emit(tmp_path / "crop.nc", CUBE, WAVELENGTHS, np.ones(8), lookup))
    assert cube.georeference is None
    assert "lookup table" in cube.notes[0]


def test_emit_without_its_table_is_not_laid_on_the_tables_grid(tmp_path):
    path = write_hdf5(tmp_path / "crop.nc", CUBE, "reflectance")
    with h5py.File(path, "r+") as file:
        file.attrs.update(instrument="EMIT", geotransform=products.EMIT_GRID)
    assert open_cube(path).georeference is None


@pytest.mark.parametrize("packing", PACKING)
@pytest.mark.parametrize("axes", [(2, 0, 1), (0, 1, 2), (0, 2, 1), (2, 1, 0), (1, 0, 2)])
def test_aviris3_in_any_order_of_axes(tmp_path, axes, packing):
    stored = with_hole(CUBE.astype("f4"), -9999)
    cube = open_cube(products.write_aviris3(tmp_path / "av3.nc", stored, WAVELENGTHS, axes, **packing))
    assert_holds(cube, CUBE)
    assert (cube.crs, cube.geotransform) == (UTM, GRID)


def test_coordinates_overrule_the_stale_geotransform_of_a_crop(tmp_path):
    cube = open_cube(products.write_aviris3(tmp_path / "av3.nc", CUBE, WAVELENGTHS, left=500_300))
    assert cube.geotransform == (500_300, *GRID[1:])


@pytest.mark.parametrize("packing", PACKING)
@pytest.mark.parametrize("centred", [True, False])
def test_prisma(tmp_path, centred, packing):
    stored = with_hole(CUBE.astype("u2"), 0)
    cube = open_cube(products.write_prisma(tmp_path / "prs.he5", stored, WAVELENGTHS, 4, centred, **packing))
    values = np.dstack([CUBE[..., :4] / 65535, 0.1 + CUBE[..., 4:] * 0.5 / 65535])
    order = WAVELENGTHS.argsort()
    assert_holds(cube, values[..., order], WAVELENGTHS[order])
    assert (cube.crs, cube.geotransform) == (UTM, GRID)


@pytest.mark.parametrize("picked", ["SPECTRAL_IMAGE.TIF", "METADATA.XML", "QL_VNIR.TIF"])
def test_any_file_of_an_enmap_product_opens_it(tmp_path, picked):
    stored = with_hole(CUBE, -32768)
    gains = np.arange(1, 9) / 1e4
    stored[..., 5] = -32768
    image = write_tiff(tmp_path / f"{ENMAP}-SPECTRAL_IMAGE.TIF", stored)
    write_tiff(tmp_path / f"{ENMAP}-QL_VNIR.TIF", CUBE[..., :3])
    metadata = products.write_enmap_metadata(tmp_path, WAVELENGTHS, gains, [0.5] * 8)
    cube = open_cube(tmp_path / f"{ENMAP}-{picked}")
    assert_holds(cube, np.where(stored < 0, np.nan, CUBE * gains + 0.5))
    assert (cube.files, cube.crs, cube.bad_bands) == ((image, metadata), UTM, [5])


def test_enmap_with_an_image_for_each_sensor_or_none(tmp_path):
    metadata = products.write_enmap_metadata(tmp_path, WAVELENGTHS, [1] * 8, [0] * 8)
    with pytest.raises(InputError, match="No SPECTRAL_IMAGE"):
        open_cube(metadata)
    write_tiff(tmp_path / f"{ENMAP}-SPECTRAL_IMAGE_VNIR.TIF", CUBE[..., :3])
    write_tiff(tmp_path / f"{ENMAP}-SPECTRAL_IMAGE_SWIR.TIF", CUBE[..., 3:])
    with pytest.raises(SeveralCubes, match="SWIR, VNIR"):
        open_cube(metadata)
    assert open_cube(metadata, "SWIR").wavelengths.tolist() == WAVELENGTHS[3:].tolist()


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1), (0, 2, 1)])
def test_a_plain_file_shows_its_axes_by_its_wavelengths(tmp_path, axes):
    packed = {"scale_factor": 0.5, "add_offset": 3, "_FillValue": -1}
    others = {"meta/wavelengths": WAVELENGTHS / 1000, "gt": area(CUBE.shape, 4, 2)}
    cube = open_cube(
        write_hdf5(tmp_path / "a.h5", with_hole(CUBE, -1).transpose(axes), "a/b", packed, others)
    )
    assert_holds(cube, CUBE / 2 + 3)
    assert np.argwhere(cube.truth).tolist() == [[4, 2]]


def test_classic_netcdf_on_a_grid_of_degrees(tmp_path):
    coordinates = {"wavelength": WAVELENGTHS, "lat": 50 - np.arange(7) / 4, "lon": 10 + np.arange(5) / 2}
    with netcdf_file(tmp_path / "a.nc", "w") as file:
        for name, values in coordinates.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "d", (name,))[:] = values
        file.createVariable("rho", "h", tuple(coordinates))[:] = with_hole(CUBE, -9999).transpose(2, 0, 1)
    assert_holds(cube := open_cube(tmp_path / "a.nc"), CUBE)
    assert (cube.crs, cube.geotransform) == ("EPSG:4326", (9.75, 0.5, 0, 50.125, 0, -0.25))


def test_among_several_datasets_it_asks(tmp_path):
    path = write_hdf5(tmp_path / "a.h5", CUBE, "dark", others={"run/scene": 2 * CUBE, "rgb": CUBE[..., :3]})
    with pytest.raises(SeveralCubes) as asked:
        open_cube(path)
    assert asked.value.names == ["dark", "run/scene"]
    cube = open_cube(path, "/run/scene")
    np.testing.assert_array_equal(open_cube(cube.files[0], cube.variable).samples, 2 * CUBE)


def test_refusals(tmp_path):
    with pytest.raises(InputError, match=r"only 'cube' \(5 × 8\)"):
        open_cube(write_hdf5(tmp_path / "flat.h5", CUBE[0]))
    with pytest.raises(InputError, match="complex"):
        open_cube(write_hdf5(tmp_path / "radar.h5", CUBE * 1j))
    with pytest.raises(InputError, match="far too large"):
        open_cube(
            write_hdf5(tmp_path / "vast.h5", None, shape=(200_000, 100_000, 16), dtype="f4", chunks=True)
        )
    path = write_hdf5(tmp_path / "short.h5", CUBE)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(InputError, match="cut short"):
        open_cube(path)
