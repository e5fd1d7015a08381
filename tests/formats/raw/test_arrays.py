import numpy as np
import pytest

from hsiviewer import InputError, open_cube
from tests.products import write_lan
from tests.scenes import blend

CUBE = blend(7, 5, 6, dtype="int16") // 32


@pytest.mark.parametrize("dtype", ["u1", ">i2", "f2", "<f8"])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("batch", [(), (None,)])
def test_npy_in_any_type_and_order(tmp_path, dtype, order, batch):
    np.save(tmp_path / "scene.npy", CUBE[batch].astype(dtype, order))
    np.testing.assert_array_equal(open_cube(tmp_path / "scene.npy").samples, CUBE)


@pytest.mark.parametrize(
    ("array", "cause"),
    [(CUBE[0], r"only an array of shape \(5, 6\)"), (CUBE.astype(object), "object"), (CUBE * 1j, "complex")],
)
def test_npy_without_a_cube(tmp_path, array, cause):
    np.save(tmp_path / "scene.npy", array)
    with pytest.raises(InputError, match=cause):
        open_cube(tmp_path / "scene.npy")


def test_an_array_whose_bands_seem_to_come_first_gets_a_note(tmp_path):
    np.save(tmp_path / "scene.npy", blend(6, 20, 20))
    assert "bands come first" in open_cube(tmp_path / "scene.npy").notes[0]


@pytest.mark.parametrize("dtype", ["u1", "<i2", ">i2"])
@pytest.mark.parametrize("magic", [b"HEAD74", b"HEADER"])
def test_lan_in_any_packing_and_byte_order(tmp_path, dtype, magic):
    cube = open_cube(write_lan(tmp_path / "scene.lan", CUBE.astype(dtype), magic))
    np.testing.assert_array_equal(cube.samples, CUBE)
    assert cube.georeference is None


def test_lan_gives_a_grid_but_no_coordinate_system(tmp_path):
    cube = open_cube(write_lan(tmp_path / "scene.lan", CUBE, corner=(1015, 1985, 30, 30)))
    assert (cube.geotransform, cube.crs) == ((1000, 30, 0, 2000, 0, -30), None)


def test_a_truncated_file_is_refused(tmp_path):
    np.save(tmp_path / "scene.npy", CUBE)
    for path in (tmp_path / "scene.npy", write_lan(tmp_path / "scene.lan", CUBE)):
        path.write_bytes(path.read_bytes()[:-2])
        with pytest.raises(InputError, match="too short: it has 546 bytes and its header needs 548"):
            open_cube(path)


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [("a.npz", b"PK\3\4", "archive"), ("a.png", b"\x89PNG", "picture"), ("a.tif", b"<html>", "sound TIFF")],
)
def test_other_files_are_named_for_what_they_are(tmp_path, name, start, cause):
    (tmp_path / name).write_bytes(start + bytes(200))
    with pytest.raises(InputError, match=cause):
        open_cube(tmp_path / name)
