import gc
import threading

import pytest
from PyQt6.QtCore import QPoint, QPointF, QSettings, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox

from hsiviewer.gui.shell.theme import apply_theme
from hsiviewer.gui.shell.window import MainWindow
from hsiviewer.gui.state.workspace import Workspace
from tests.scenes import blend, listed, plant, write_envi

LEFT = Qt.MouseButton.LeftButton
NONE = Qt.KeyboardModifier.NoModifier
Answer = QMessageBox.StandardButton


class Analyst:
    """Works the window with mouse and key events. Places on the image are (row, col) of pixels."""

    def __init__(self, qtbot, folder):
        self.qtbot = qtbot
        self.workspace = Workspace(
            QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat), folder / "memory"
        )
        self.document = self.workspace.document
        self.display = self.workspace.display
        self.runner = self.workspace.runner
        self.reviewer = self.workspace.reviewer
        self.window = MainWindow(self.workspace)
        self.canvas = self.window.canvas
        self.window.showNormal()
        self.window.resize(1366, 740)
        with qtbot.waitActive(self.window):
            self.window.activateWindow()

    def settle(self):
        def idle():
            rerun_due = self.runner.live.pending
            return not rerun_due and not any(queue.busy for queue in self.workspace.queues)

        self.qtbot.waitUntil(idle, timeout=60_000)
        self.qtbot.wait(15)

    def open(self, path):
        self.workspace.open(path)
        self.settle()

    def let_go(self):
        """Windows neither moves nor rewrites a cube's file until the window has gone on to another."""
        self.workspace.open_demo()
        self.settle()

    def at(self, row, col):
        return self.canvas.to_screen.map(QPointF(col + 0.5, row + 0.5)).toPoint()

    def click(self, target, modifier=NONE, button=LEFT):
        if isinstance(target, tuple):
            QTest.mouseClick(self.canvas.viewport(), button, modifier, self.at(*target))
        else:
            self.reveal(target)
            assert target.isVisible()
            assert target.isEnabled()
            QTest.mouseClick(target, button, modifier, QPoint(8, target.height() // 2))

    def reveal(self, control):
        """Turn to the side panel that holds a control, or unfold the detector's settings."""
        window = self.window
        for title, dock in window.docks.by_title.items():
            if dock.isAncestorOf(control):
                window.docks.reveal(title)
        if window.detector.settings.isAncestorOf(control):
            window.detector.disclose.setChecked(True)
        QApplication.processEvents()

    def drag(self, *pixels, **options):
        self.drag_on(self.canvas, *(self.at(*pixel) for pixel in pixels), **options)

    def drag_in_plot(self, plot, *places):
        self.drag_on(
            plot, *(plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(*place))) for place in places)
        )

    def drag_on(self, view, first, *rest, button=LEFT, modifier=NONE):
        port = view.viewport()
        for point in (first + QPoint(0, 1), first):
            self.qtbot.wait(15)  # pyqtgraph drops moves that come faster
            QTest.mouseMove(port, point)
        QTest.mousePress(port, button, modifier, first)
        for point in ((first + rest[0]) / 2, *rest):
            self.qtbot.wait(15)
            QTest.mouseMove(port, point)
        QTest.mouseRelease(port, button, modifier, rest[-1])

    def press(self, *keys):
        for key in keys:
            self.canvas.setFocus()
            QTest.keySequence(self.canvas, key)

    def type(self, field, text):
        field.box.setFocus()
        field.box.selectAll()
        QTest.keyClicks(field.box, text)
        QTest.keyClick(field.box, Qt.Key.Key_Return)

    def choose(self, choice, text):
        choice.setFocus()
        steps = choice.findText(text) - choice.currentIndex()
        assert choice.findText(text) >= 0
        for _ in range(abs(steps)):
            QTest.keyClick(choice, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)

    def run(self):
        self.press("Ctrl+R")
        self.settle()
        return self.runner.result

    def menu(self, name):
        action = self.window.commands.actions[name]
        assert action.isEnabled()
        action.trigger()
        self.settle()

    @property
    def dialog(self):
        return next(dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible())

    def finish(self, control):
        """Press the button that closes a dialog."""
        self.click(control)
        self.settle()
        with self.qtbot.waitActive(self.window):
            self.window.activateWindow()

    def export(self, folder, *kinds):
        self.press("Ctrl+E")
        self.dialog.folder.box.setText(str(folder))
        for kind in kinds:
            self.click(self.dialog.kinds[kind])
        self.finish(self.dialog.start)

    def visit(self, row, col, modifier=NONE, button=LEFT):
        """Click the chip of the object that holds this pixel."""
        gallery = self.window.review.gallery
        position = list(self.reviewer.lineup.shown).index(self.reviewer.item_at(row, col))
        gallery.reveal(position)
        QTest.mouseClick(gallery.viewport(), button, modifier, gallery.card(position).center().toPoint())
        self.settle()

    def rank(self, row, col):
        """Of the listed object that holds this pixel, or 0."""
        return int(self.runner.lister.detections.rank_image()[row, col])

    def cell(self, pixel, name):
        """The table's text for the object that holds this pixel, under a heading such as "verdict"."""
        rows = self.window.review.table.rows
        headings = [rows.headerData(i, Qt.Orientation.Horizontal).lower() for i in range(rows.columnCount())]
        position = list(self.reviewer.lineup.shown).index(self.reviewer.item_at(*pixel))
        return rows.index(position, headings.index(name)).data()

    def note(self, text):
        self.press("N")
        QTest.keyClicks(QApplication.focusWidget(), text)
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
        self.qtbot.wait(10)
        self.settle()

    def mask(self, index=-1):
        return self.document.regions[index].mask(self.document.cube.shape)


class Answers:
    """Stands in for the analyst in the dialogs that block: file choosers and questions."""

    def __init__(self, monkeypatch):
        self.file = ""
        self.reply = Answer.Cancel
        self.questions = []
        for chooser in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, chooser, lambda *_: (str(self.file), ""))
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (list(map(str, self.file)), ""))
        monkeypatch.setattr(QMessageBox, "exec", lambda box: self.questions.append(box.text()) or self.reply)


@pytest.fixture(autouse=True)
def answers(monkeypatch):
    return Answers(monkeypatch)


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme("Dark")


@pytest.fixture
def launch(qtbot, themed, tmp_path):
    """Opens windows, and checks that closing them leaves no thread behind."""
    analysts = []
    threads = threading.active_count()
    gc.disable()  # as in the application: Qt objects must not be collected on a worker's thread
    yield lambda: analysts.append(Analyst(qtbot, tmp_path)) or analysts[-1]
    for analyst in analysts:
        analyst.window.interrupt()
        analyst.window.deleteLater()
    qtbot.wait(10)
    analysts.clear()
    gc.collect()
    gc.enable()
    assert threading.active_count() == threads


@pytest.fixture
def scene(tmp_path):
    cube = plant(blend(60, 80, 21, dtype="int16"), (45, 60), (52, 12))
    return write_envi(tmp_path, cube, extra=listed("wavelength", range(400, 2401, 100)))


@pytest.fixture
def analyst(launch, scene):
    analyst = launch()
    analyst.open(scene)
    return analyst
