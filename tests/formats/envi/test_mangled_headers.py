"""Whatever a header says, the answer is a cube that can be used, or InputError."""

from contextlib import nullcontext, suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from hsiviewer import InputError, open_cube
from hsiviewer.formats.spectra.library import read_library
from hsiviewer.formats.spectra.wavelengths import read_wavelengths
from hsiviewer.imaging.facts import facts
from hsiviewer.imaging.pictures.composite import first_picture
from tests import products
from tests.scenes import blend, listed, write_envi

CUBE = blend(4, 3, 5, dtype="int16")
WAVELENGTHS = np.arange(5) * 100.0 + 450
EXTRA = (
    listed("wavelength", WAVELENGTHS)
    + listed("bbl", [1, 1, 0, 1, 1])
    + listed("data gain values", [2] * 5)
    + "wavelength units = nm\ndata ignore value = -9999\nreflectance scale factor = 100\n"
    + "default bands = {3, 2, 1}\nmap info = {UTM, 1, 1, 5e5, 4e6, 2, 2, 33, North, WGS-84, rotation=30}\n"
)
WORDS = [
    "",
    "0",
    "-1",
    "1",
    "7",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "9" * 30,
    "{",
    "}",
    ",",
    ";",
    "=",
    "\n",
    "µ",
    '"',
]

mangling = settings(
    max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
new_words = st.lists(st.tuples(st.integers(0, 999), st.sampled_from(WORDS) | st.text(max_size=4)), max_size=3)
new_bytes = st.lists(
    st.tuples(st.integers(0, 9999), st.sampled_from([0, 1, 2, 127, 255]) | st.integers(0, 255)), max_size=4
)


def reworded(text, changes):
    words = text.replace("\n", " \n ").replace(",", " , ").replace("{", "{ ").replace("}", " }").split(" ")
    for place, word in changes:
        words[place % len(words)] = word
    return " ".join(words).encode(errors="replace")


def refusable(changes):
    """Each test's example without changes is its control, which must open."""
    return suppress(InputError) if changes else nullcontext()


def assert_usable_or_refused(path, changes):
    with refusable(changes):
        cube = open_cube(path)
        assert changes or cube.shape == CUBE.shape
        assert cube.spectrum(-1, -1).shape == cube.shape[2:]
        assert first_picture(cube)[0].shape[2] == 4
        assert facts(cube)["Size"].endswith(f"{cube.shape[2]} bands")


@mangling
@example(changes=[])
@given(new_words)
def test_envi_headers(tmp_path, changes):
    header = write_envi(tmp_path, CUBE, extra=EXTRA)
    header.write_bytes(reworded(header.read_text(), changes))
    assert_usable_or_refused(header, changes)


@mangling
@example(changes=[])
@given(new_words)
def test_spectral_libraries(tmp_path, changes):
    extra = EXTRA + "file type = ENVI Spectral Library\nspectra names = {a, b, c}"
    header = write_envi(tmp_path, CUBE[0, ..., None], extra=extra)
    header.write_bytes(reworded(header.read_text(), changes))
    with refusable(changes):
        library = read_library(header)
        assert library.resampled(WAVELENGTHS).shape == (len(library.names), 5)


@mangling
@example(changes=[])
@given(new_words)
def test_wavelength_lists(tmp_path, changes):
    text = "band, wavelength, fwhm\n" + "".join(f"{n}, {centre}, 9\n" for n, centre in enumerate(WAVELENGTHS))
    (tmp_path / "list.csv").write_bytes(reworded(text, changes))
    with refusable(changes):
        found = read_wavelengths(tmp_path / "list.csv", 5)
        assert found.shape == (5,)
        assert np.isfinite(found).all()
        assert (found > 0).all()


OTHER_HEADERS = {
    "a.hdr": "NROWS 4\nNCOLS 3\nNBANDS 5\nNBITS 16\nLAYOUT BIP\nBYTEORDER I\nSKIPBYTES 0\nTOTALROWBYTES 30\n"
    "ULXMAP 5\nULYMAP 9\nXDIM 2\nNODATA -1\nWAVELENGTHS\n400\n500\n600\n700\n800\nWAVELENGTHS_END",
    "a.lbl": 'PDS_VERSION_ID = PDS3\nRECORD_BYTES = 30\n^IMAGE = ( "a.img" , 1 )\nOBJECT = IMAGE\nLINES = 4\n'
    "LINE_SAMPLES = 3\nBANDS = 5\nSAMPLE_BITS = 16\nSAMPLE_TYPE = LSB_INTEGER\nSCALING_FACTOR = 2\n"
    "MISSING_CONSTANT = -1\nLINE_PREFIX_BYTES = 0\nBAND_BIN_CENTER = ( 1 , 2 , 3 , 4 , 5 )\nEND_OBJECT\nEND",
}


@pytest.mark.parametrize("name", OTHER_HEADERS)
@mangling
@example(changes=[])
@given(new_words)
def test_esri_headers_and_pds_labels(tmp_path, name, changes):
    CUBE.tofile(tmp_path / "a.img")
    (tmp_path / name).write_bytes(reworded(OTHER_HEADERS[name], changes))
    assert_usable_or_refused(tmp_path / name, changes)


def write_npy(path):
    with path.open("wb") as file:
        np.save(file, CUBE)
    return path


def write_enmap(path):
    products.write_tiff(path.with_name(f"{products.ENMAP}-SPECTRAL_IMAGE.TIF"), CUBE)
    return products.write_enmap_metadata(path.parent, WAVELENGTHS, [2] * 5, [1] * 5)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: products.write_tiff(path, CUBE),
        lambda path: products.write_tiff(path, CUBE, compress="deflate", bigtiff="yes", interleave="band"),
        lambda path: products.write_stack(path, np.moveaxis(CUBE, 2, 0).astype("u2")),
        lambda path: products.write_lan(path, CUBE, corner=(10, 10, 2, 2)),
        write_npy,
        write_enmap,
    ],
)
@mangling
@example(changes=[])
@given(new_bytes)
def test_binary_headers(tmp_path, write, changes):
    (tmp_path / "scene").unlink(missing_ok=True)
    data = bytearray((path := write(tmp_path / "scene")).read_bytes())
    for place, value in changes:
        data[place % len(data)] = value
    path.write_bytes(data)
    assert_usable_or_refused(path, changes)
