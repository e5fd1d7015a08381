"""Running one recipe on many cubes, into a folder whose campaign then opens for review."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import (
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QProgressBar,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from hsiviewer.analysis.batch.batch import CAMPAIGN, Outcome, run_batch
from hsiviewer.analysis.batch.files import cube_files
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.formats.writing.manifest import WouldLoseWork
from hsiviewer.gui.campaign.drops import dropped_paths
from hsiviewer.gui.dialogs.base import DIALOG_MARGIN, Answer, Dialog, FolderField, ask
from hsiviewer.gui.dialogs.choosers import CUBES, Choosers
from hsiviewer.gui.dialogs.export import NEEDS_FOLDER, remembered_kinds
from hsiviewer.gui.state.jobs import Post
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import (
    Choice,
    Notice,
    button,
    check_box,
    column,
    counted,
    form,
    label,
    named,
    plain_tip,
    row,
)
from hsiviewer.work import Work

CURRENT = "current"
LOADED = "loaded"
LOAD = "load"
PURPOSE = "Runs one recipe on many cubes, exports each result, and opens them all for review as one campaign."
WAITING = "Another batch is at work in that folder. This one starts when it has finished."


class BatchDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, choosers: Choosers) -> None:
        super().__init__(parent, "Batch", 46)
        self._workspace = workspace
        self._choosers = choosers
        self._jobs = workspace.files.batch
        self._finding = workspace.scenes.finding
        self._rows: dict[Path, QTreeWidgetItem] = {}
        self._loaded: tuple[str, Recipe] | None = None
        self._campaign: Path | None = None  # once a batch has written it
        self._make_controls()
        self._lay_out()
        self.setAcceptDrops(True)
        self.finished.connect(self._jobs.cancel)
        self.finished.connect(self._finding.cancel)
        self._jobs.changed.connect(self._redraw)
        self._list_recipes()
        self._redraw()

    def _make_controls(self) -> None:
        self.list = named(QTreeWidget(), "Files")
        self.list.setHeaderLabels(["File", "Status", "Detections", "Message"])
        self.list.setRootIsDecorated(False)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.setToolTip("The cubes to run. You can also drop files or folders here.")
        header = self.list.header()
        assert header
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.add = button(
            "Add files…", "Choose one file of each product, such as its header.", self._ask_for_files
        )
        self.add_folder = button(
            "Add a folder…", "Add its cubes, and those in its subfolders.", self._ask_for_folder
        )
        self._remove = button("Remove", "Take the selected files off the list.", self._remove_selected)
        self.recipe = Choice({}, "The settings that every file is run with.", self._choose_recipe)
        earlier = self._workspace.settings.value("batch/folder", "")
        self.folder = FolderField("Folder", "Where the results and the campaign go.", earlier)
        self.reuse = check_box(
            "Reuse the model of the recipe's own scene",
            "Fit once and apply that model to every file, whose bands must match. "
            "Otherwise each file gets its own fit.",
            lambda _: None,
        )
        self.scheduler = QLineEdit()
        self.scheduler.setPlaceholderText("This machine")
        self.scheduler.setToolTip("The address of a dask scheduler, to share the files among its workers.")
        self.notice = Notice()
        self.bar = named(QProgressBar(), "Progress")
        self.bar.setTextVisible(False)
        self.review = button("Review", "Open the campaign with the files that are done.", self._open_campaign)
        tip = "Start, or stop. Running again carries on from where it stopped."
        self.start = button("Run", tip, self._run_or_stop, "primary")
        self.start.setDefault(True)

    def _lay_out(self) -> None:
        settings = form({"Recipe": self.recipe, "Folder": self.folder, "Scheduler": self.scheduler})
        settings.addRow("", self.reuse)
        close = button("Close", "Stop, and close this dialog.", self.reject)
        buttons = row(self.bar, close, self.review, self.start)
        buttons.setStretchFactor(self.bar, 1)
        layout = column(
            label(PURPOSE, hint=True),
            self.list,
            row(self.add, self.add_folder, self._remove, None),
            settings,
            self.notice,
            buttons,
            margin=DIALOG_MARGIN,
        )
        layout.setSpacing(8)
        self.setLayout(layout)

    # The files and the recipe

    def _ask_for_files(self) -> None:
        self._add(
            map(Path, QFileDialog.getOpenFileNames(self, "Add Cubes", str(self._choosers.folder), CUBES)[0])
        )

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self, "Add a Folder of Cubes", str(self._choosers.folder)
        ):
            self._find([Path(name)])

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and dropped_paths(event) and not self._jobs.busy:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:
            self._find(dropped_paths(event))

    def _find(self, paths: list[Path]) -> None:
        def add(files: Iterable[Path]) -> None:
            self.notice.say("" if files else "No cubes were found there.", "warning")
            self._add(files)

        self._finding.start(lambda work, _: cube_files(paths, work), add, self._refuse)

    def _add(self, files: Iterable[Path]) -> None:
        for file in files:
            if file not in self._rows:
                self._rows[file] = QTreeWidgetItem(self.list, [file.name])
                self._rows[file].setToolTip(0, plain_tip(str(file)))
        self.folder.box.setFocus()
        self.folder.box.selectAll()
        self._redraw()

    def _remove_selected(self) -> None:
        for path in [path for path, item in self._rows.items() if item.isSelected()]:
            self.list.takeTopLevelItem(self.list.indexOfTopLevelItem(self._rows.pop(path)))
        self._redraw()

    def _list_recipes(self) -> None:
        current = f"The window's settings ({self._workspace.document.recipe.method.detector.title})"
        loaded = {LOADED: self._loaded[0]} if self._loaded else {}
        self.recipe.set_options({CURRENT: current, **loaded, LOAD: "Load a recipe…"})
        self.recipe.show_value(LOADED if loaded else CURRENT)

    def _choose_recipe(self, choice: str) -> None:
        def load(path: Path) -> None:
            self._loaded = path.name, Recipe.load(path)

        if choice == LOAD:
            try:
                self._choosers.existing("Load a Recipe", load)
            except InputError as error:
                self._refuse(error)
            self._list_recipes()

    # The run

    def _run_or_stop(self) -> None:
        if self._jobs.busy:
            self._jobs.cancel()
            self.notice.say("Stopped. Finished files are kept, and Run carries on from there.")
        elif folder := self.folder.folder:
            self._run(folder, force=False)
        else:
            self.notice.say(NEEDS_FOLDER, "error")

    def _run(self, folder: Path, force: bool) -> None:
        loaded = self._loaded if self.recipe.value == LOADED else None
        run = partial(
            run_batch,
            list(self._rows),
            loaded[1] if loaded else self._workspace.files.recipe(),
            folder,
            reuse_model=self.reuse.isChecked(),
            scheduler=self.scheduler.text().strip() or None,
            kinds=remembered_kinds(self._workspace.settings),
            force=force,
        )

        def work_through(work: Work, post: Post) -> list[Outcome]:
            return run(
                work=work,
                on_file=lambda outcome: post(partial(self._show, outcome)),
                on_wait=lambda: post(partial(self.notice.say, WAITING)),
            )

        self._workspace.settings.setValue("batch/folder", str(folder))
        self._campaign = None
        self.notice.say("")
        for item in self._rows.values():
            _set_cells(item, "Waiting", "", "")
        refuse = partial(self._refuse, retry=partial(self._run, folder, force=True))
        self._jobs.start(work_through, partial(self._finish, folder), refuse)

    def _show(self, outcome: Outcome) -> None:
        self.notice.say("")
        if outcome.status != "failed":
            self._campaign = outcome.folder.parent / CAMPAIGN
        if item := self._rows.get(outcome.file):
            found = "" if outcome.detections is None else f"{outcome.detections:,}"
            _set_cells(item, outcome.status.capitalize(), found, outcome.message)
            self.list.scrollToItem(item)

    def _finish(self, folder: Path, outcomes: list[Outcome]) -> None:
        """The dialog stays only if it has failures to tell of."""
        if failed := sum(outcome.status == "failed" for outcome in outcomes):
            done = counted(len(outcomes) - failed, "file")
            self.notice.say(f"{done} done, {failed:,} failed. The summary is in {folder}.", "warning")
        else:
            self._open_campaign()

    def _open_campaign(self) -> None:
        def open_it(_: object) -> None:
            self.accept()
            self._choosers.open(self._campaign)

        # A batch that was stopped may still be writing its campaign, so this waits in line behind it.
        self._jobs.start(lambda *_: None, open_it, self._refuse)

    def _refuse(self, error: Exception, retry: Callable[[], object] | None = None) -> None:
        if not (retry and isinstance(error, WouldLoseWork)):
            self.notice.say(str(error), "error")
            return
        question = f"{error.reason}. Move what is in the way to a subfolder, and go on?"
        if ask(self, "Batch", question, Answer.Yes | Answer.No, Answer.No) == Answer.Yes:
            retry()

    def _redraw(self) -> None:
        busy = self._jobs.busy
        self.start.setText("Stop" if busy else "Run")
        self.start.setEnabled(bool(self._rows))
        self.review.setVisible(self._campaign is not None and not busy)
        self.bar.setValue(round(100 * self._jobs.progress) if busy else 0)
        settings = self.recipe, self.folder, self.reuse, self.scheduler
        for control in (self.add, self.add_folder, self._remove, *settings):
            control.setEnabled(not busy)


def _set_cells(item: QTreeWidgetItem, status: str, detections: str, message: str) -> None:
    for place, text in enumerate((status, detections, message), 1):
        item.setText(place, text)
    item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    item.setToolTip(3, plain_tip(message) if message else "")
