import numpy as np
import pytest

from hsiviewer import InputError, open_cube
from tests.products import spectra
from tests.scenes import blend, listed, write_envi

CUBE = blend(7, 5, 6, dtype="int16")
ORDERS = {"BAND_SEQUENTIAL": (2, 0, 1), "LINE_INTERLEAVED": (0, 2, 1), "SAMPLE_INTERLEAVED": (0, 1, 2)}


def label(pointer='"A.IMG"', kind="PC_REAL", bits=32, storage="LINE_INTERLEAVED", lines=7, image="", top=""):
    return (
        (
            f'PDS_VERSION_ID = PDS3\nNOTE = "Two lines,\n LINES = 3"\n/* BANDS = 2 */\n{top}\nOBJECT = FILE\n'
            f"  ^IMAGE = {pointer}\n  RECORD_BYTES = 20\n  OBJECT = IMAGE\n    LINES = {lines} /* rows */\n"
            f"    LINE_SAMPLES = 5\n    BANDS = 6\n    SAMPLE_TYPE = {kind}\n    SAMPLE_BITS = {bits}\n"
            f"    BAND_STORAGE_TYPE = {storage}\n{image}\n  END_OBJECT = IMAGE\nEND_OBJECT\nEND\n"
        )
        .replace("\n", "\r\n")
        .encode()
    )


def write(folder, text, content, stem="a"):
    (folder / f"{stem}.img").write_bytes(content)
    (folder / f"{stem}.lbl").write_bytes(text)
    return folder / f"{stem}.lbl"


@pytest.mark.parametrize("storage", ORDERS)
@pytest.mark.parametrize(
    ("kind", "dtype", "pointer", "offset"),
    [
        ("PC_REAL", "<f4", '"A.IMG"', 0),
        ("IEEE_REAL", ">f4", '("a.img", 3)', 40),
        ("MSB_INTEGER", ">i2", '("A.IMG",\n 8 <BYTES>)', 7),
        ('"LSB_UNSIGNED_INTEGER"', "<u2", '("A.IMG", 1)', 0),
    ],
)
def test_either_file_opens_any_layout(tmp_path, storage, kind, dtype, pointer, offset):
    content = bytes(offset) + CUBE.transpose(ORDERS[storage]).astype(dtype).tobytes() + bytes(900)
    path = write(tmp_path, label(pointer, kind, 8 * int(dtype[-1]), storage), content)
    for file in (path, path.with_suffix(".img")):
        np.testing.assert_array_equal(spectra(open_cube(file)), CUBE)


def test_an_attached_label_with_scaling_line_prefixes_and_a_missing_value(tmp_path):
    stored = CUBE.astype(">i2")
    stored[1, 1, 1] = -1
    fields = "SCALING_FACTOR = 0.5\nOFFSET = 2\nMISSING_CONSTANT = 16#FFFF#\nLINE_PREFIX_BYTES = 4"
    lines = b"".join(bytes(4) + line.T.tobytes() for line in stored)
    (tmp_path / "a.img").write_bytes(label(51, "MSB_INTEGER", 16, image=fields).ljust(1000) + lines)
    np.testing.assert_array_equal(
        spectra(open_cube(tmp_path / "a.img")), np.where(stored < 0, np.nan, stored / 2 + 2)
    )


def test_crism_has_its_fill_and_takes_wavelengths_from_their_own_product(tmp_path):
    stored = CUBE.astype("<f4")
    stored[2, 2, 3] = 65535
    top = 'INSTRUMENT_ID = CRISM\nMRO:WAVELENGTH_FILE_NAME = "WA.IMG"'
    path = write(tmp_path, label(top=top), stored.mT.tobytes())
    assert np.argwhere(~open_cube(path).valid_mask()).tolist() == [[2, 2]]
    assert "WA.IMG" in open_cube(path).notes[0]
    centres = np.arange(1500, 900, -100)
    table = np.add.outer(centres, [0, 0, -1, 0, 1]).astype("<f4")
    table[:, :2] = 65535
    write(tmp_path, label('"WA.IMG"', lines=1), table.tobytes(), "wa")
    np.testing.assert_array_equal(open_cube(path).wavelengths, centres)


def test_an_envi_header_beside_the_label_adds_its_wavelengths(tmp_path):
    header = write_envi(
        tmp_path, CUBE.astype("<f4"), extra=listed("wavelength", range(400, 1000, 100)), name="a.img"
    )
    (tmp_path / "a.lbl").write_bytes(label())
    for path in (header, tmp_path / "a.lbl", tmp_path / "a.img"):
        assert open_cube(path).wavelengths[0] == 400
    (tmp_path / "a.lbl").write_bytes(label(storage="BAND_SEQUENTIAL"))
    with pytest.raises(InputError, match="different layouts"):
        open_cube(header)


def test_a_map_projection(tmp_path):
    projection = (
        'TARGET_NAME = MARS\nOBJECT = IMAGE_MAP_PROJECTION\nMAP_PROJECTION_TYPE = "EQUIRECTANGULAR"\n'
        "A_AXIS_RADIUS = 3396.0 <KM>\nC_AXIS_RADIUS = 3396.0 <KM>\nCENTER_LATITUDE = 0.0\n"
        "CENTER_LONGITUDE = 70.0\nMAP_SCALE = 0.018 <KM/PIXEL>\nLINE_PROJECTION_OFFSET = 100.5\n"
        "SAMPLE_PROJECTION_OFFSET = 50.5\nEND_OBJECT = IMAGE_MAP_PROJECTION"
    )
    cube = open_cube(write(tmp_path, label(top=projection), CUBE.astype("<f4").mT.tobytes()))
    assert cube.geotransform[1] == pytest.approx(18)
    assert "3396000" in cube.crs


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (label(lines=80), "too short"),
        (label(kind="VAX_REAL"), "VAX_REAL"),
        (label('"../a.img"'), "not found beside"),
        (label(lines="many"), "LINES"),
    ],
    ids=["size", "type", "folder", "number"],
)
def test_a_label_that_does_not_fit_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        open_cube(write(tmp_path, text, CUBE.astype("<f4").tobytes()))
