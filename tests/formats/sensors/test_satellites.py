"""Tanager, DESIS, EnMAP's variants, Hyperion, PRISMA's error matrix and EMIT's masks."""

import h5py
import numpy as np
import pytest

from hsiviewer import InputError, open_cube, read_area
from tests import products
from tests.products import GRID, UTM, spectra, write_hdf5, write_tanager, write_tiff
from tests.scenes import area, blend

CUBE = blend(7, 5, 6, dtype="int16")
CENTRES = np.array([450.0, 550, 650, 1050, 1650, 2150])


@pytest.mark.parametrize(("zone", "crs"), [(33, UTM), (-19, "EPSG:32719")])
@pytest.mark.parametrize("rows", [slice(0), slice(1, 2), slice(1, 7)])
def test_tanager_scores_its_clouds_and_offers_them_as_a_mask(tmp_path, zone, crs, rows):
    cirrus = area(CUBE.shape, rows)
    others = {
        "Data Fields/beta_cirrus_mask": np.uint8(cirrus),
        "Data Fields/nodata_pixels": np.uint8(area(CUBE.shape, 0, 0)),
        "Data Fields/surface_reflectance_uncertainty": np.moveaxis(CUBE, 2, 0),
    }
    path = write_tanager(tmp_path / "a.h5", CUBE, CENTRES, others, zone=zone)
    cube = open_cube(path)
    assert (cube.crs, cube.geotransform) == (crs, GRID)
    assert cube.truth is None
    assert cube.bad_bands == [1]
    assert cube.band_widths.tolist() == [5.5] * 6
    assert np.argwhere(~cube.valid_mask()).tolist() == [[0, 0]]
    np.testing.assert_array_equal(spectra(cube)[1:], CUBE[1:])
    np.testing.assert_array_equal(read_area(path, cube), cirrus)


def test_a_basic_tanager_product_is_a_swath(tmp_path):
    rows, cols = np.indices(CUBE.shape[:2]) * 3e-4
    others = {"Geolocation Fields/Latitude": 40 - rows + cols / 3, "Geolocation Fields/Longitude": 9 + cols}
    cube = open_cube(write_tanager(tmp_path / "a.h5", CUBE, CENTRES, others, "SWATHS", "toa_radiance"))
    assert np.ravel(cube.georeference.longitude_latitude(2, 3)) == pytest.approx([9.0009, 39.9997], abs=1e-7)


def test_desis_orders_its_bands_by_number_and_has_its_own_background(tmp_path):
    stored = CUBE.copy()
    stored[3, 3, 2] = -7
    bands = "".join(
        f"<band><bandNumber>{band + 1}</bandNumber><wavelengthCenterOfBand>{CENTRES[band]}"
        "</wavelengthCenterOfBand><wavelengthWidthOfBand>3.5</wavelengthWidthOfBand>"
        f"<gainOfBand>{band + 1}</gainOfBand><offsetOfBand>0.5</offsetOfBand></band>"
        for band in reversed(range(6))
    )
    write_tiff(tmp_path / "DESIS-HSI-L1C-DT1-V0220-SPECTRAL_IMAGE.tif", stored)
    metadata = tmp_path / "DESIS-HSI-L1C-DT1-V0220-METADATA.xml"
    metadata.write_text(
        "<hsi_doc><specific><backgroundValue>-7</backgroundValue>"
        f"<bandCharacterisation>{bands}</bandCharacterisation></specific></hsi_doc>"
    )
    cube = open_cube(metadata)
    assert cube.crs == UTM
    assert cube.band_widths.tolist() == [3.5] * 6
    np.testing.assert_array_equal(cube.wavelengths, CENTRES)
    np.testing.assert_array_equal(spectra(cube), np.where(stored < 0, np.nan, stored * np.arange(1, 7) + 0.5))


def test_enmap_with_the_suffix_geotiff(tmp_path):
    write_tiff(tmp_path / f"{products.ENMAP}-SPECTRAL_IMAGE.GEOTIFF", CUBE)
    cube = open_cube(products.write_enmap_metadata(tmp_path, CENTRES, [2] * 6, [0] * 6))
    np.testing.assert_array_equal(spectra(cube), 2 * CUBE)


def test_enmap_level_1b_has_no_map(tmp_path):
    name = f"{products.ENMAP.replace('L2A', 'L1B')}-SPECTRAL_IMAGE_VNIR.TIF"
    cube = open_cube(write_tiff(tmp_path / name, CUBE))
    assert cube.georeference is None
    assert "sensor geometry" in cube.notes[0]


@pytest.mark.parametrize("options", [{}, {"compress": "lzw"}])
def test_hyperion_joins_its_files_and_needs_only_the_calibrated_ones(tmp_path, options):
    stored = blend(7, 5, 242, dtype="int16")
    empty = [*range(7), *range(57, 76), *range(224, 242)]
    stored[..., empty] = 0
    stored[0, 0] = 0
    files = [tmp_path / f"EO1H0010012010001110KF_B{band + 1:03}_L1GST.TIF" for band in range(242)]
    for band in range(3, 230):
        write_tiff(files[band], stored[..., [band]], **options)
    metadata = tmp_path / "EO1H0010012010001110KF_MTL_L1GST.TXT"
    metadata.write_text("GROUP = A\n SCALING_FACTOR_VNIR = 20\n SCALING_FACTOR_SWIR = 50\nEND_GROUP = A\nEND")
    cube = open_cube(metadata)
    assert cube.bad_bands == empty
    assert (cube.crs, cube.geotransform) == (UTM, GRID)
    assert np.argwhere(~cube.valid_mask()).tolist() == [[0, 0]]
    assert cube.wavelengths[[49, 149]] == pytest.approx([854.2, 1648.9], abs=0.1)
    np.testing.assert_allclose(spectra(cube)[1:], stored[1:] / np.repeat([20, 50], [70, 172]))
    files[29].unlink()
    with pytest.raises(InputError, match="bands 30 are not beside"):
        open_cube(files[100])


def test_prismas_invalid_samples_are_no_data_and_its_negative_ones_are_not(tmp_path):
    path = products.write_prisma(tmp_path / "a.he5", CUBE.astype("u2"), CENTRES, 3)
    with h5py.File(path, "r+") as file:
        fields = file["HDFEOS/SWATHS/PRS_L2D_HCO/Data Fields"]
        fields["VNIR_PIXEL_L2_ERR_MATRIX"][2, 3, 4] = 1
        fields["VNIR_PIXEL_L2_ERR_MATRIX"][1, 1, 1] = 2
        fields["SWIR_PIXEL_L2_ERR_MATRIX"][:, 1] = 1
    cube = open_cube(path)
    assert cube.bad_bands == [5]
    assert np.argwhere(~cube.valid_mask()).tolist() == [[2, 4]]
    assert np.flatnonzero(np.isnan(cube.spectrum(2, 4))).tolist() == [0, 5]


def test_emits_mask_product_is_a_cloud_mask_of_its_own_granule(tmp_path):
    scene = tmp_path / "EMIT_L2A_RFL_001_20240101T000000_1_001.nc"
    cube = open_cube(products.write_emit(scene, CUBE, CENTRES, [1] * 6, np.indices(CUBE.shape[:2]) + 1))
    names = ["Cloud flag", "Cirrus flag", "Water flag", "Dilated Cloud Flag", "AOD550"]
    layers = np.float32([area(CUBE.shape, row) for row in range(5)]).transpose(1, 2, 0)
    layers[6] = -9999
    mask = scene.with_name(scene.name.replace("RFL", "MASK"))
    write_hdf5(mask, layers, "mask", others={"sensor_band_parameters/mask_bands": names})
    np.testing.assert_array_equal(read_area(mask, cube), area(CUBE.shape, slice(2)))
    with pytest.raises(InputError, match="another scene"):
        read_area(mask.rename(mask.with_name(mask.name.replace("T000000", "T000012"))), cube)
