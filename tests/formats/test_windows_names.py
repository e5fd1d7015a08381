import errno
from pathlib import Path

import pytest

import hsiviewer
from hsiviewer import InputError
from hsiviewer.formats import windows
from hsiviewer.formats.writing.files import staged
from tests.scenes import blend


@pytest.fixture(autouse=True)
def on_windows(monkeypatch):
    monkeypatch.setattr(windows, "IS_WINDOWS", True)


@pytest.mark.parametrize("name", ["NUL.csv", "aux.csv", "com1/van.csv", "van 12:30.csv", "van?.csv"])
def test_a_name_that_windows_reserves_is_refused_before_anything_is_written(tmp_path, name):
    cube = hsiviewer.Cube.from_array(blend())
    with pytest.raises(InputError, match="choose another name"):
        hsiviewer.write_spectra(tmp_path / name, cube, {"van": cube.spectrum(0, 0)})
    with pytest.raises(InputError, match="choose another name"):
        hsiviewer.Recipe().save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["control.csv", "com10.csv", "line.aux.xml", "../nullarbor.csv"])
def test_similar_names_are_allowed(tmp_path, name):
    hsiviewer.Recipe().save(path := tmp_path / "out" / name)
    assert path.is_file()


def test_a_path_that_is_too_long_is_reported_as_such(tmp_path):
    with pytest.raises(InputError, match="too long for Windows"), staged(tmp_path):
        raise FileNotFoundError(errno.ENOENT, "No such file or directory", str(Path(*["folder"] * 40)))
