import h5py
import numpy as np
import pytest
from scipy.io import netcdf_file

from hsiviewer import open_cube, read_regions, write_regions
from hsiviewer.formats import SeveralCubes
from hsiviewer.imaging.region import Region
from tests.products import spectra, write_hdf5
from tests.scenes import area, blend

CUBE = blend(14, 11, 6, dtype="int16")
CENTRES = [412, 443, 490, 865, 1020, 2250]
ROWS, COLS = np.indices(CUBE.shape[:2])


@pytest.mark.parametrize("name", ["cirrus_mask", "land_mask", "mask", "quality_map", "Length_map"])
@pytest.mark.parametrize("rows", [slice(2), slice(12)])
def test_an_unknown_mask_is_given_no_meaning(tmp_path, name, rows):
    others = {name: np.uint8(area(CUBE.shape, rows)), "cube_uncertainty": CUBE}
    cube = open_cube(write_hdf5(tmp_path / "a.h5", CUBE, others=others))
    assert cube.truth is None
    assert cube.valid_mask().all()


def test_masks_with_plain_names_are_read(tmp_path):
    truth = area(CUBE.shape, 3, 4)
    valid = area(CUBE.shape, slice(12))
    cube = open_cube(write_hdf5(tmp_path / "a.h5", CUBE, others={"ground_truth": truth, "valid_mask": valid}))
    np.testing.assert_array_equal(cube.truth, truth)
    np.testing.assert_array_equal(cube.valid_mask(), valid)


def write_bands(path, stems=("Rrs_",), **options):
    with h5py.File(path, "w") as file:
        file["data/aot_862"] = file["data/Kd_490"] = CUBE[..., 0]
        for stem in stems:
            for band, centre in enumerate(CENTRES):
                dataset = file.create_dataset(f"data/{stem}{centre}", data=CUBE[..., band], **options)
                dataset.attrs.update(scale_factor=band + 1.0, add_offset=0.5, _FillValue=np.int16(-band - 1))
                dataset[band, 0] = -band - 1
    return path


@pytest.mark.parametrize("options", [{}, {"chunks": (4, 4), "compression": "gzip"}])
def test_a_variable_for_each_band_keeps_each_ones_packing(tmp_path, options):
    cube = open_cube(write_bands(tmp_path / "a.nc", ("Rrs_", "Rrs_unc_"), **options))
    expected = CUBE * np.arange(1, 7) + 0.5
    expected[range(6), 0, range(6)] = np.nan
    assert cube.wavelengths.tolist() == CENTRES
    np.testing.assert_array_equal(spectra(cube), expected)
    assert np.count_nonzero(~cube.valid_mask()) == 6


def test_two_quantities_are_a_choice(tmp_path):
    path = write_bands(tmp_path / "a.nc", ("rhos_", "rhot_"))
    with pytest.raises(SeveralCubes, match=r"data/rhos_\*, data/rhot_\*"):
        open_cube(path)
    assert open_cube(path, "data/rhot_*").shape == CUBE.shape


@pytest.mark.parametrize("stated", [True, False])
def test_numbered_bands_in_a_classic_file(tmp_path, stated):
    with netcdf_file(tmp_path / "a.nc", "w") as file:
        file.createDimension("y", 14)
        file.createDimension("x", 11)
        for band, centre in enumerate(CENTRES):
            variable = file.createVariable(f"Band{band + 8}", "i2", ("y", "x"))
            variable[:] = CUBE[..., band]
            if stated:
                variable.wavelength = centre + 0.5
    cube = open_cube(tmp_path / "a.nc")
    np.testing.assert_array_equal(spectra(cube), CUBE)
    np.testing.assert_array_equal(cube.wavelengths, np.add(CENTRES, 0.5) if stated else None)


def write_pace(path, longitudes, latitudes):
    others = {
        "geophysical_data/Rrs_unc": CUBE,
        "sensor_band_parameters/wavelength": np.linspace(300, 2300, 9),
        "sensor_band_parameters/wavelength_3d": CENTRES,
        "navigation_data/longitude": longitudes,
        "navigation_data/latitude": latitudes,
    }
    return write_hdf5(path, CUBE, "geophysical_data/Rrs", others=others)


@pytest.mark.parametrize("west", [-76, 179.93])
def test_a_swath_places_each_pixel_and_its_regions_read_back(tmp_path, west):
    longitudes = (west + 0.01 * COLS + 0.0006 * COLS**2 - 0.004 * ROWS + 180) % 360 - 180
    latitudes = 37 + 0.01 * ROWS + 0.003 * COLS
    cube = open_cube(write_pace(tmp_path / "a.nc", longitudes, latitudes))
    assert cube.wavelengths.tolist() == CENTRES
    found = cube.georeference.longitude_latitude(ROWS.ravel(), COLS.ravel())
    np.testing.assert_allclose(found, [longitudes.ravel(), latitudes.ravel()], atol=1e-9)
    mask = np.random.default_rng(0).random(ROWS.shape) < 0.4
    write_regions(tmp_path / "a.geojson", [Region.from_mask(mask)], cube)
    np.testing.assert_array_equal(read_regions(tmp_path / "a.geojson", cube)[0][0].mask(cube.shape), mask)


def test_a_swath_over_a_pole(tmp_path):
    x = COLS - 5.3
    y = ROWS - 6.4
    longitudes = np.degrees(np.arctan2(y, x))
    latitudes = 90 - 0.01 * np.hypot(x, y)
    place = open_cube(write_pace(tmp_path / "a.nc", longitudes, latitudes)).georeference
    found = place.longitude_latitude(ROWS.ravel(), COLS.ravel())
    np.testing.assert_allclose(found, [longitudes.ravel(), latitudes.ravel()], atol=1e-6)


def test_lines_without_a_position_are_placed_by_their_neighbours(tmp_path):
    latitudes = 37 + 0.01 * ROWS
    latitudes[[0, 5]] = -999
    cube = open_cube(write_pace(tmp_path / "a.nc", 10 + 0.01 * COLS, latitudes))
    np.testing.assert_allclose(cube.georeference.longitude_latitude([0, 5], [2, 2])[1], [37, 37.05])
    assert "without a position" in cube.notes[0]
