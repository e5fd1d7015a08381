import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from hsiviewer import Cancelled, InputError
from hsiviewer.formats.writing.files import locked, staged
from hsiviewer.formats.writing.manifest import Manifest, WouldLoseWork
from hsiviewer.work import Work

MANIFEST = Manifest(".manifest.json")
WRITER = """
import sys
from pathlib import Path
from hsiviewer.formats.writing.files import locked, staged
folder = Path(sys.argv[1])
with locked(folder), staged(folder) as scratch:
    (scratch / "theirs").write_text("half")
    print("writing", flush=True)
    sys.stdin.read()
"""


def write(folder, force=False, **files):
    with MANIFEST.replacing(folder, ["a", "b", "c"], force=force) as scratch:
        for name, text in files.items():
            (scratch / name).write_text(text)


def texts(folder):
    return {file.name: file.read_text() for file in folder.glob("[a-z]")}


def test_an_untouched_set_is_replaced_whole(tmp_path):
    write(tmp_path, a="1", b="1")
    write(tmp_path, a="2", c="2")
    assert texts(tmp_path) == {"a": "2", "c": "2"}
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("name", ["a", "b"], ids=["edited", "never ours"])
def test_the_users_file_is_refused_or_moved_aside(tmp_path, name):
    write(tmp_path, a="1", c="1")
    (tmp_path / name).write_text("mine")
    before = texts(tmp_path)
    with pytest.raises(WouldLoseWork, match=f"holds {name}, which you"):
        write(tmp_path, a="2", b="2")
    assert texts(tmp_path) == before
    write(tmp_path, force=True, a="2", b="2")
    [shelf] = tmp_path.glob("replaced-*")
    assert texts(tmp_path) == {"a": "2", "b": "2"}
    assert texts(shelf) == {name: "mine"}


def test_an_edit_made_during_the_write_is_noticed(tmp_path):
    write(tmp_path, a="1")
    with pytest.raises(WouldLoseWork), MANIFEST.replacing(tmp_path, ["a"]) as scratch:
        (scratch / "a").write_text("2")
        (tmp_path / "a").write_text("mine")
    assert texts(tmp_path) == {"a": "mine"}


def test_scratch_and_locks_last_exactly_as_long_as_their_writer(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write(tmp_path, a="1")
        assert list(tmp_path.glob(".writing-*/*/theirs"))
        with pytest.raises(InputError, match="Another program is writing"), locked(tmp_path, patience=0):
            pass
        writer.kill()
    with locked(tmp_path):
        write(tmp_path, a="2")
    assert {file.name for file in tmp_path.iterdir()} == {"a", MANIFEST.name}


def test_a_lock_makes_threads_take_turns(tmp_path):
    (counter := tmp_path / "counter").write_text("0")

    def count():
        for _ in range(10):
            with locked(counter), staged(tmp_path) as scratch:
                (scratch / counter.name).write_text(str(int(counter.read_text()) + 1))

    threads = [threading.Thread(target=count) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counter.read_text() == "30"
    assert list(tmp_path.iterdir()) == [counter]


def test_waiting_for_a_lock_can_be_cancelled(tmp_path):
    cancel = threading.Event()
    with locked(tmp_path), pytest.raises(Cancelled):
        threading.Timer(0.05, cancel.set).start()
        with locked(tmp_path, work=Work(cancel=cancel)):
            pass


def test_a_file_that_another_program_holds_is_named_and_nothing_changes(tmp_path, monkeypatch):
    write(tmp_path, a="1", b="1", c="1")
    replace = Path.replace

    def as_on_windows(source, target):
        if tmp_path / "b" in (source, target):
            raise PermissionError(13, "The process cannot access the file")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(InputError, match="b is open in another program"):
        write(tmp_path, a="2", b="2", c="2")
    assert texts(tmp_path) == {"a": "1", "b": "1", "c": "1"}


def test_a_read_only_folder_is_refused_at_once(read_only):
    for writing in (staged, locked):
        with pytest.raises(InputError, match="Permission denied"), writing(read_only):
            pass


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_the_scratch_folder_is_no_more_private_than_any_other(tmp_path):
    (usual := tmp_path / "usual").mkdir()
    with staged(tmp_path) as scratch:
        modes = {stat.S_IMODE(folder.stat().st_mode) for folder in (usual, scratch, scratch.parent)}
    assert len(modes) == 1
