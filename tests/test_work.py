import threading

from click.testing import CliRunner

from hsiviewer.cli import main
from hsiviewer.errors import OUT_OF_MEMORY
from hsiviewer.gui.state.jobs import JobQueue
from tests.scenes import blend, write_envi


def refuse(thread):
    raise RuntimeError("can't start new thread")


def test_a_command_whose_threads_cannot_start_says_that_memory_ran_out(tmp_path, monkeypatch):
    scene = write_envi(tmp_path, blend(100, 100))
    monkeypatch.setattr(threading.Thread, "start", refuse)
    outcome = CliRunner().invoke(
        main, ["detect", str(scene), "--out", str(tmp_path / "out")], catch_exceptions=False
    )
    assert outcome.exit_code == 1
    assert OUT_OF_MEMORY in outcome.output


def test_so_does_a_job_of_the_window(qapp, monkeypatch):
    queue = JobQueue(qapp)
    heard = []
    monkeypatch.setattr(threading.Thread, "start", refuse)
    queue.start(lambda *_: "done", heard.append, heard.append)
    assert list(map(str, heard)) == [OUT_OF_MEMORY]
    assert not queue.busy


def test_the_help_for_a_shared_flag_gives_each_detector_its_own_meaning():
    text = " ".join(CliRunner().invoke(main, ["detect", "--help"]).output.split())
    assert "[svm] The cost of a training pixel on the wrong side" in text
