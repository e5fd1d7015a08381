import numpy as np
import pytest

from hsiviewer import Cube, open_cube
from hsiviewer.imaging.decompression import DecompressedCache
from hsiviewer.imaging.pictures import preview as preview
from hsiviewer.imaging.pictures.composite import CompositePainter, default_composite, first_picture
from hsiviewer.work import Work
from tests.products import write_tiff
from tests.scenes import blend

CUBE = blend(201, 130, 40, dtype="float32")


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """So that this cube is treated as a large one is."""
    monkeypatch.setattr(preview, "PICTURE_PIXELS", 3000)
    monkeypatch.setattr(preview, "LEAST_READ", 500)
    monkeypatch.setattr(preview, "BUDGET", CUBE.nbytes // 8)


def test_it_looks_like_the_default_composite_despite_dead_bands_and_no_data():
    values = CUBE.copy()
    values[..., 5:15] = 0
    values[:20] = np.nan
    cube = Cube(values)
    picture, step = first_picture(cube)
    full = CompositePainter(cube).paint(default_composite(cube), Work())[::step, ::step]
    assert step == 5
    assert np.abs(picture.astype(int) - full).mean() < 2
    np.testing.assert_array_equal(picture[..., 3], full[..., 3])


@pytest.mark.parametrize(
    ("chunk", "whole"), [((1, 130, 40), False), ((201, 130, 1), True), ((32, 32, 40), False)]
)
def test_it_reads_a_small_part_of_a_compressed_file(chunk, whole):
    chunks = []

    def fill(box, out):
        out[...] = CUBE[box]
        chunks.append(np.prod([-(-s.stop // n) - s.start // n for s, n in zip(box, chunk, strict=True)]))

    picture, step = first_picture(Cube(DecompressedCache(CUBE.shape, CUBE.dtype, chunk, fill)))
    assert sum(chunks) * np.prod(chunk) < CUBE.size / 5
    assert picture.shape == (*CUBE[::step, ::step].shape[:2], 4)
    assert picture[100 // step, 65 // step, 3]
    assert picture[..., 3].all() == whole


def test_a_tiled_file_is_shown_from_its_overviews(tmp_path):
    options = {"tiled": True, "blockxsize": 64, "blockysize": 64, "compress": "deflate"}
    path = write_tiff(
        tmp_path / "a.tif", CUBE, describe=lambda dataset: dataset.build_overviews([2, 4]), **options
    )
    picture, step = first_picture(open_cube(path))
    assert step == 4
    assert picture.shape == (51, 33, 4)
    assert picture[..., 3].all()
