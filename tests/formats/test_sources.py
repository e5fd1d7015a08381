"""What holds for every format that is read on demand."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest

from hsiviewer import Cancelled, Cube, InputError, detect, open_cube
from hsiviewer.imaging import decompression as packed
from hsiviewer.imaging.decompression import DecompressedCache
from hsiviewer.imaging.pictures.composite import CompositePainter, default_composite, first_picture
from hsiviewer.work import Work
from tests.products import write_hdf5, write_matlab_73, write_tiff
from tests.scenes import blend, write_envi

CUBE = blend(70, 60, 24, dtype="float32")
COMPRESSED = {
    "tiles": lambda at: write_tiff(
        at / "a.tif", CUBE, compress="deflate", tiled=True, blockxsize=32, blockysize=32
    ),
    "planes": lambda at: write_tiff(at / "a.tif", CUBE, compress="deflate", interleave="band"),
    "small chunks": lambda at: write_hdf5(at / "a.h5", CUBE, chunks=(9, 9, 9), compression="gzip"),
    "large chunks": lambda at: write_hdf5(
        at / "a.h5", CUBE, chunks=(32, 32, 10), compression="gzip", shuffle=True
    ),
    "matlab": lambda at: write_matlab_73(at / "a.mat", {"data": CUBE}, compression="gzip"),
}
WRITERS = COMPRESSED | {
    "envi": lambda at: write_envi(at, CUBE, "bsq"),
    "strips": lambda at: write_tiff(at / "a.tif", CUBE),
    "contiguous": lambda at: write_hdf5(at / "a.h5", CUBE),
}
every_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch, tmp_path):
    """So that these cubes are treated as large ones are."""
    for name in ("IN_MEMORY", "PIECE", "LARGEST_PIECE"):
        monkeypatch.setattr(packed, name, 50_000)
    monkeypatch.setattr(packed, "SPACIOUS_FOLDER", str(tmp_path))
    monkeypatch.delenv("TMPDIR", raising=False)


@every_format
def test_scores_match_those_of_the_array_while_spectra_are_being_read(tmp_path, write):
    cube = open_cube(write(tmp_path))
    with ThreadPoolExecutor(2) as pool:
        read = pool.map(cube.spectrum, range(60), range(60))
        np.testing.assert_allclose(detect(cube, "rx").scores, detect(CUBE, "rx").scores, rtol=1e-4)
    np.testing.assert_array_equal(list(read), CUBE[range(60), range(60)])


@every_format
def test_the_first_picture_of_a_small_cube_is_its_default_composite(tmp_path, write):
    cube = open_cube(write(tmp_path))
    picture, step = first_picture(cube)
    assert step == 1
    np.testing.assert_array_equal(picture, CompositePainter(cube).paint(default_composite(cube), Work()))


@every_format
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: os.truncate(path, 100)])
def test_a_file_that_vanishes_or_shrinks_is_reported(tmp_path, write, harm):
    cube = open_cube(write(tmp_path))
    with suppress(OSError):
        harm(cube.files[0])
    if cube.files[0].exists() and cube.files[0].stat().st_size > 100:
        assert os.name == "nt"  # Windows itself protects a file that is open or mapped
        np.testing.assert_array_equal(cube.spectrum(69, 59), CUBE[69, 59])
        return
    for use in (lambda: detect(cube, "rx"), lambda: cube.spectrum(69, 59), lambda: first_picture(cube)):
        with pytest.raises(InputError, match="moved, deleted or cut short"):
            use()


def flip_bytes(path):
    content = bytearray(path.read_bytes())
    content[100:] = content[:99:-1]
    path.write_bytes(content)


def flip_bytes_and_keep_the_date(path):
    before = path.stat()
    flip_bytes(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def swap_for_another(path):
    other = path.with_name("other")
    other.write_bytes(path.read_bytes()[::-1])
    other.replace(path)


@pytest.mark.skipif(os.name == "nt", reason="Windows itself refuses to rewrite a mapped file")
@every_format
@pytest.mark.parametrize("change", [flip_bytes, flip_bytes_and_keep_the_date, swap_for_another])
def test_a_file_that_is_rewritten_while_open_is_refused(tmp_path, write, change):
    cube = open_cube(write(tmp_path))
    cube.scan()
    change(cube.files[0])
    for use in (lambda: detect(cube, "rx"), lambda: cube.spectrum(0, 0)):
        with pytest.raises(InputError, match="replaced or rewritten"):
            use()


@every_format
def test_a_file_that_is_changed_in_place_is_refused(tmp_path, write):
    """Windows allows this even for a mapped file."""
    cube = open_cube(path := write(tmp_path))
    with cube.files[0].open("r+b") as file:
        file.write(b"changed")
    os.utime(cube.files[0], (0, path.stat().st_mtime + 5))
    with pytest.raises(InputError, match="replaced or rewritten"):
        cube.spectrum(0, 0)


def test_a_header_may_be_saved_again_but_not_changed(tmp_path):
    header = write_envi(tmp_path, CUBE, "bsq")
    cube = open_cube(header)
    header.write_bytes(header.read_bytes())
    cube.files[0].chmod(0o400)
    np.testing.assert_array_equal(cube.spectrum(1, 2), CUBE[1, 2])
    header.write_text(header.read_text().replace("bsq", "bil"))
    with pytest.raises(InputError, match=r"scene\.hdr has been replaced"):
        cube.spectrum(1, 2)


@pytest.mark.parametrize("write", COMPRESSED.values(), ids=COMPRESSED)
def test_damage_in_the_middle_is_reported(tmp_path, write):
    with (path := write(tmp_path)).open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(range(250)) * 8)
    with pytest.raises(InputError, match="not a sound"):
        detect(path, "rx")


@every_format
def test_dropping_a_cube_closes_its_files(tmp_path, write):
    cube = open_cube(write(tmp_path))
    cube.scan()
    files = cube.files
    del cube
    for file in files:
        file.unlink()  # Windows refuses while a file is open, and Linux lists it
    held = []
    for link in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):
            held.append(link.readlink())
    assert not [path for path in held if path.is_relative_to(tmp_path)]


def test_chunks_that_were_never_written_hold_the_fill_value(tmp_path):
    options = {"shape": CUBE.shape, "dtype": ">f4", "chunks": (35, 30, 24), "compression": "gzip"}
    with h5py.File(write_hdf5(tmp_path / "a.h5", None, fillvalue=-9999, **options), "r+") as file:
        file["cube"][:35] = CUBE[:35]
    cube = open_cube(tmp_path / "a.h5")
    assert cube.valid_mask()[:35].all()
    assert not cube.valid_mask()[35:].any()
    np.testing.assert_array_equal(cube.samples[:35], CUBE[:35])


@pytest.mark.parametrize("chunk", [(16, 16, 24), (70, 60, 1), (70, 1, 5)])
def test_a_run_reads_each_chunk_once(chunk):
    reads = np.zeros(CUBE.shape, int)

    def fill(box, out):
        assert all(span.start % step == 0 for span, step in zip(box, chunk, strict=True))
        reads[box] += 1
        out[...] = CUBE[box]

    cube = Cube(DecompressedCache(CUBE.shape, CUBE.dtype, chunk, fill))
    for detector in ("rx", "local-rx"):
        detect(cube, detector)
    assert (reads == 1).all()


@pytest.mark.parametrize("chunk", [(16, 16, 24), (8, 60, 1), (70, 60, 1)])
def test_the_scan_follows_the_decompression_whatever_the_chunks(monkeypatch, chunk):
    monkeypatch.setattr(packed, "PIECE", 2000)
    monkeypatch.setattr(packed, "LARGEST_PIECE", 30_000)
    values = CUBE.copy()
    values[:3] = values[40, 50, 7] = np.nan
    cube = Cube(
        DecompressedCache(CUBE.shape, CUBE.dtype, chunk, lambda box, out: np.copyto(out, values[box]))
    )
    np.testing.assert_array_equal(cube.scan().high, np.nanmax(values, axis=(0, 1)))
    np.testing.assert_array_equal(cube.valid_mask(), ~np.isnan(values).any(axis=2))


def test_unpacking_can_be_cancelled_and_begun_again(tmp_path):
    cube = open_cube(COMPRESSED["tiles"](tmp_path))
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        cube.scan(Work(lambda _: cancel.set(), cancel))
    np.testing.assert_array_equal(cube.samples, CUBE)


def test_a_cube_too_large_for_the_disk_says_what_it_needs():
    vast = DecompressedCache((1 << 20, 1 << 20, 1000), "f4", (1, 1, 1), lambda box, out: None)
    with pytest.raises(InputError, match=r"needs 4,398,046\.5 GB in .*TMPDIR"):
        vast.decompressed(Work())
