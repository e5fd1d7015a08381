import shutil
import subprocess
import sys

from PyQt6.QtWidgets import QMessageBox

Answer = QMessageBox.StandardButton

KILLED = """
import sys
from contextlib import suppress
from pathlib import Path
from PyQt6.QtWidgets import QApplication
from tests.gui.conftest import Analyst
from tests.gui.plain_bot import PlainBot

app = QApplication([])
analyst = Analyst(PlainBot(), Path(sys.argv[1]))
analyst.open(Path(sys.argv[2]))
analyst.press("R")
analyst.drag((2, 3), (35, 70))
analyst.run()
analyst.visit(45, 60)
analyst.note("kept")
memory = Path(sys.argv[1], "memory")

def is_saved():
    with suppress(PermissionError):  # Windows refuses to open a file while it is being replaced
        return any("kept" in file.read_text() for file in memory.glob("*.hsiproj"))

analyst.qtbot.waitUntil(is_saved)
print("saved", flush=True)
app.exec()
"""


def draw(analyst):
    analyst.press("E")
    analyst.drag((2, 3), (20, 70))


def test_killing_the_process_after_an_automatic_save_loses_nothing(launch, scene, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", KILLED, tmp_path, scene], stdout=subprocess.PIPE, text=True
    ) as doomed:
        try:
            assert doomed.stdout.readline() == "saved\n"
            assert not launch().window.recovery.isVisible()  # its window still lives
        finally:
            doomed.kill()
    later = launch()
    assert "scene.img" in later.window.recovery.text()
    later.click(later.window.recovery.restore)
    later.settle()
    assert later.mask().sum() == 34 * 68
    assert later.cell((45, 60), "note") == "kept"
    assert not later.window.recovery.isVisible()
    assert len(list(tmp_path.glob("memory/*.hsiproj"))) == 1


def test_closing_with_unsaved_work_asks(analyst, launch, answers, tmp_path):
    draw(analyst)
    assert not analyst.window.close()
    assert "Save your work on scene.img" in answers.questions[0]
    answers.reply = Answer.Save  # and then no file is chosen
    assert not analyst.window.close()
    answers.reply = Answer.Discard
    assert analyst.window.close()
    assert not launch().window.recovery.isVisible()
    assert not list(tmp_path.glob("memory/*"))


def test_looking_and_one_run_are_no_reason_to_ask(analyst, answers):
    analyst.press("+")
    analyst.run()
    assert analyst.window.close()
    assert not answers.questions


def test_a_project_keeps_the_view_and_moves_with_its_cube(analyst, launch, answers, scene, tmp_path):
    draw(analyst)
    analyst.display.set_composite(bands=(4,), stretch="equalized")
    analyst.display.set_style(mode="outlines")
    analyst.display.probe(7, 9, pin=True)
    analyst.press("+")
    analyst.window.docks.by_title["Regions"].close()
    answers.file = tmp_path / "work.hsiproj"
    answers.reply = Answer.Save
    assert analyst.window.close()
    (tmp_path / "moved").mkdir()
    for file in (scene, scene.with_suffix(".img"), answers.file):
        shutil.copy(file, tmp_path / "moved")
    scene.unlink()
    later = launch()
    later.open(tmp_path / "moved/work.hsiproj")
    assert later.document.recipe == analyst.document.recipe
    assert later.display.saved_view() == analyst.display.saved_view()
    assert "row 7 col 9" in later.display.spectra()
    assert not later.window.docks.by_title["Regions"].isVisible()
    assert later.window.docks.by_title["Display"].isVisible()


def test_a_moved_cube_is_asked_for(analyst, launch, answers, scene, tmp_path):
    draw(analyst)
    answers.file = tmp_path / "work.hsiproj"
    analyst.press("Ctrl+S")
    regions = analyst.document.regions
    analyst.let_go()
    scene.with_suffix(".img").rename(tmp_path / "renamed.img")
    answers.file = scene.rename(tmp_path / "renamed.hdr")
    answers.reply = Answer.Open
    later = launch()
    later.open(tmp_path / "work.hsiproj")
    assert "no longer at" in answers.questions[0]
    assert later.document.regions == regions
    assert later.workspace.autosave.unsaved


def test_a_failed_save_says_so_and_keeps_the_window_open(analyst, answers, scene):
    draw(analyst)
    answers.file = scene / "work.hsiproj"
    answers.reply = Answer.Save
    assert not analyst.window.close()
    assert "Cannot write" in analyst.window.banner.text()
