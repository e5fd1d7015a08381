import numpy as np
import pytest

from hsiviewer import InputError, open_cube
from tests.products import spectra
from tests.scenes import blend, listed, write_envi

CUBE = blend(7, 5, 6, dtype="int16")
WAVELENGTHS = [450, 550.5, 650, 850, 1650, 2200]


@pytest.mark.parametrize("interleave", ["bsq", "Bil", "BIP"])
@pytest.mark.parametrize("dtype", ["<i2", ">u2", ">f4", "<f8", "<i4"])
def test_every_layout_gives_the_same_values(tmp_path, interleave, dtype):
    cube = open_cube(write_envi(tmp_path, CUBE.astype(dtype), interleave, offset=3))
    np.testing.assert_array_equal(spectra(cube), CUBE)
    np.testing.assert_array_equal(
        cube.read((slice(2, 5), slice(1, 4)), np.array([0, 1, 4])), CUBE[2:5, 1:4, [0, 1, 4]]
    )
    np.testing.assert_array_equal(
        cube.gather(np.array([34, 0, 6]), np.arange(6)), CUBE.reshape(-1, 6)[[34, 0, 6]]
    )
    assert not cube.samples.flags.writeable
    assert not cube.samples.flags.owndata


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.upper().encode(),
        lambda text: text.replace(" = ", "\t=\t").replace("{", "\n{").encode(),
        lambda text: text.replace(", ", ",\n; a comment = {\n").replace("}", ",}").encode(),
        lambda text: (text + "description = {café, bands = 9}\n;lines = 2\n").encode("latin-1"),
        lambda text: text.replace("ENVI\n", "ENVI\nhistory = {" + "x, " * 9000 + "}\n").encode(),
        lambda text: text.replace(
            "ENVI\n", "ENVI\ndescription = {\n  a {nested} brace\n  bands = 2}\n"
        ).encode(),
    ],
)
def test_headers_as_people_save_them(tmp_path, resave):
    header = write_envi(tmp_path, CUBE, extra=listed("wavelength", WAVELENGTHS))
    header.write_bytes(resave(header.read_text()))
    cube = open_cube(header)
    np.testing.assert_array_equal(spectra(cube), CUBE)
    assert cube.wavelengths.tolist() == WAVELENGTHS


@pytest.mark.parametrize(
    "extra",
    [
        listed("wavelength", np.divide(WAVELENGTHS, 1000)) + "wavelength units = Micrometers",
        listed("wavelength", np.divide(WAVELENGTHS, 1000)) + "wavelength units = Nanometers",
        listed("wavelength", np.divide(1e7, WAVELENGTHS)) + "wavelength units = Wavenumber",
        listed("band names", WAVELENGTHS),
        listed("band names", [f"Resize (Band {n}:a.img) ({w / 1000:f})" for n, w in enumerate(WAVELENGTHS)]),
        listed("band names", [f"Band {n} ({w} Nanometers)" for n, w in enumerate(WAVELENGTHS)]),
    ],
)
def test_wavelengths_come_out_in_nanometres(tmp_path, extra):
    assert open_cube(write_envi(tmp_path, CUBE, extra=extra)).wavelengths == pytest.approx(WAVELENGTHS)


@pytest.mark.parametrize("names", [range(3, 9), [f"Band {n}" for n in range(200, 206)]])
def test_band_numbers_are_not_wavelengths(tmp_path, names):
    assert open_cube(write_envi(tmp_path, CUBE, extra=listed("band names", names))).wavelengths is None


def test_a_grid_whose_rows_run_north_as_gdal_writes_it(tmp_path):
    extra = "map info = {Geographic Lat/Lon, 1, 1, 10, 50, 0.5, 0.25, WGS-84, rotation=180}"
    cube = open_cube(write_envi(tmp_path, CUBE, extra=extra))
    assert (cube.crs, cube.geotransform) == ("EPSG:4326", (10, 0.5, 0, 50, 0, 0.25))


def test_a_stale_wavelength_list_is_dropped_with_a_note(tmp_path):
    cube = open_cube(write_envi(tmp_path, CUBE, extra=listed("wavelength", WAVELENGTHS[1:])))
    assert cube.wavelengths is None
    assert "5 wavelengths for 6 bands" in cube.notes[0]


def test_no_data_is_masked_before_scaling_and_empty_bands_before_pixels(tmp_path):
    stored = CUBE.copy()
    stored[0, 0] = -9999
    stored[3, 3, 1] = -9999
    stored[..., 4] = -9999
    stored[2, 2, 5] = -9999
    gains = listed("data gain values", [2] * 6) + listed("data offset values", range(6))
    extra = (
        gains
        + listed("bbl", [1, 1, 1, 1, 1, 0])
        + "data ignore value = -9.999e3\nreflectance scale factor = 100"
    )
    cube = open_cube(write_envi(tmp_path, stored, extra=extra))
    assert cube.bad_bands == [4, 5]
    assert np.argwhere(~cube.valid_mask()).tolist() == [[0, 0], [3, 3]]
    assert cube.spectrum(1, 1)[:4] == pytest.approx((2 * CUBE[1, 1, :4] + np.arange(4)) / 100)
    assert np.isnan(cube.spectrum(0, 0)).all()


@pytest.mark.parametrize(
    ("fill", "extra"), [(0, ""), (0, "data ignore value = 0"), (-9999, ""), (-3.4e38, ""), (np.nan, "")]
)
def test_a_filled_border_is_no_data_but_one_dark_band_is_not(tmp_path, fill, extra):
    stored = CUBE.astype("f4")
    stored[0] = fill
    stored[4, 4, 2] = 0
    valid = open_cube(write_envi(tmp_path, stored, extra=extra)).valid_mask()
    assert not valid[0].any()
    assert valid[1:].all()


def test_rotation_about_any_tie_point(tmp_path):
    info = "map info = {UTM, %s, 581226.666764, 7916192.56364, 5.2, 5.2, 4, North, WGS-84, rotation = 42}"
    corner = open_cube(write_envi(tmp_path, CUBE, extra=info % "1, 1"))
    assert corner.crs == "EPSG:32604"
    assert corner.georeference.pixel_area == pytest.approx(5.2**2)
    assert corner.geotransform == pytest.approx(
        (581226.666764, 3.864353, 3.479479, 7916192.56364, 3.479479, -3.864353), abs=1e-6
    )
    middle = open_cube(write_envi(tmp_path, CUBE, extra=info % "3.5, 5.5", name="middle.img"))
    assert middle.georeference.position(4, 2) == pytest.approx((581226.666764, 7916192.56364), abs=1e-6)


@pytest.mark.parametrize(
    ("zone", "crs"), [("15, T", "EPSG:32615"), ("15, H", "EPSG:32715"), ("15, south", "EPSG:32715")]
)
def test_hemispheres_and_latitude_bands(tmp_path, zone, crs):
    extra = f"map info = {{UTM, 1, 1, 441371, 4855941, 2, 2, {zone}, WGS-84, units  meters}}"
    assert open_cube(write_envi(tmp_path, CUBE, extra=extra)).crs == crs


@pytest.mark.parametrize(
    ("data", "header"), [("a", "a.hdr"), ("a.rfl", "a.hdr"), ("a.img", "a.img.hdr"), ("a.1.DAT", "a.1.HDR")]
)
def test_either_file_opens_the_pair(tmp_path, data, header):
    write_envi(tmp_path, CUBE, name=data).rename(tmp_path / header)
    (tmp_path / "a.log").write_text("finished")
    assert (
        open_cube(tmp_path / data).files
        == open_cube(tmp_path / header).files
        == (tmp_path / data, tmp_path / header)
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("lines = 7", "lines = 8", "too short: it has 420 bytes and its header needs 480"),
        ("lines = 7", "lines = 900000000000", "too short"),
        ("lines = 7", "lines = 6", "1.17 times the size"),
        ("lines = 7", "lines = seven", "'lines'"),
        ("data type = 2", "data type = 6", "complex"),
        ("data type = 2", "data type = 77", "data type 77"),
        ("interleave = bil", "", "no 'interleave' field"),
        ("ENVI", "ENVI\nfile type = ENVI Spectral Library", "spectral library"),
        ("byte order = 0", "wavelength = {400, 500", "never closes"),
        ("ENVI", "BYTEORDER I", "does not start with 'ENVI'"),
    ],
)
def test_a_wrong_header_is_refused_with_its_cause(tmp_path, old, new, cause):
    header = write_envi(tmp_path, CUBE)
    header.write_text(header.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"scene.*{cause}"):
        open_cube(header)


def test_missing_ambiguous_and_foreign_files(tmp_path):
    header = write_envi(tmp_path, CUBE)
    data = tmp_path / "scene.img"
    (tmp_path / "scene.dat").write_bytes(data.read_bytes())
    with pytest.raises(InputError, match=r"could describe scene\.dat and scene\.img"):
        open_cube(header)
    header.rename(tmp_path / "other.hdr")
    for path, cause in [
        ("other.hdr", "No data file"),
        ("scene.dat", "No .hdr header"),
        ("gone", "does not exist"),
        ("", "folder"),
    ]:
        with pytest.raises(InputError, match=cause):
            open_cube(tmp_path / path)
