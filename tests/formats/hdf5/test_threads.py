import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hsiviewer.formats.hdf5.samples import datasets, opened
from tests.products import write_hdf5
from tests.scenes import blend


@pytest.fixture
def restless_threads():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def test_many_threads_open_read_and_close_one_file(tmp_path, restless_threads):
    """This crashes the process with h5py before 3.16, so it guards the lowest allowed version."""
    cube = blend(32, 32, 10, dtype="float32")
    path = write_hdf5(tmp_path / "a.h5", cube, chunks=(32, 32, 10), compression="gzip")
    with opened(path, "HDF5") as file:
        (dataset,) = datasets(file, path, "HDF5").values()
    everything = tuple(slice(0, length) for length in cube.shape)
    with ThreadPoolExecutor(4) as pool:
        reads = list(pool.map(dataset.read, [everything] * 3000))
    assert (np.stack(reads) == cube).all()
