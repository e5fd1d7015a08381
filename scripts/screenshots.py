"""Draws the manual's pictures by working the window on the demo scene: `make screenshots`."""

import os
import tempfile
from pathlib import Path

from PIL import Image
from PyQt6.QtCore import qInstallMessageHandler
from PyQt6.QtWidgets import QApplication, QWidget

from hsiviewer.gui.shell.theme import apply_theme
from tests.gui.conftest import Analyst
from tests.gui.plain_bot import PlainBot

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"


def take(name: str, widget: QWidget) -> None:
    PlainBot.wait(200)
    widget.grab().save(str(PICTURES / name))
    Image.open(PICTURES / name).convert("RGB").save(PICTURES / name, optimize=True)


def first_analysis(analyst: Analyst) -> None:
    window = analyst.window
    window.resize(1366, 768)
    analyst.click(window.welcome.demo)
    analyst.settle()
    window.banner.say("")
    analyst.run()
    analyst.press("Down", "F")
    analyst.settle()
    take("window.png", window)

    analyst.press("G", "G", "G")
    analyst.settle()
    analyst.note("beside the track")
    take("review.png", window)

    analyst.press("F", "Ctrl+3")
    analyst.document.choose_detector("rx")
    analyst.settle()
    analyst.press("S")
    analyst.settle()
    take("compare.png", window)

    analyst.press("S", "Ctrl+E")
    analyst.dialog.folder.box.setText("/data/demo-results")
    take("export.png", analyst.dialog)
    window.interrupt()


os.environ["QT_QPA_PLATFORM"] = "offscreen"
qInstallMessageHandler(lambda *_: None)  # the offscreen platform is chatty
app = QApplication([])
apply_theme("Dark")
with tempfile.TemporaryDirectory() as folder:
    first_analysis(Analyst(PlainBot(), Path(folder)))
