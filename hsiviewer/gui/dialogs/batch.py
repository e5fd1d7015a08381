"""Running one recipe over a campaign's files."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QProgressBar,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from hsiviewer.analysis.batch.batch import Outcome, run_batch
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.gui.dialogs.base import DIALOG_MARGIN, Dialog, FolderField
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

CURRENT, LOADED, LOAD = "current", "loaded", "load"
PURPOSE = "Runs one recipe on many cubes, and gathers their detections. Finished files are skipped."


class BatchDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, choosers: Choosers) -> None:
        super().__init__(parent, "Batch", 46)
        self._workspace, self._choosers, self._lane = workspace, choosers, workspace.files.batch
        self._rows: dict[Path, QTreeWidgetItem] = {}
        self._loaded: tuple[str, Recipe] | None = None
        self.list = named(QTreeWidget(), "Files")
        self.list.setHeaderLabels(["File", "Status", "Detections", "Message"])
        self.list.setRootIsDecorated(False)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.setToolTip("The cubes to run. Each gets a folder of its own.")
        header = self.list.header()
        assert header
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.add = button("Add files…", "Any one file of each product will do.", self._ask_for_files)
        self._remove = button("Remove", "Take the selected files off the list.", self._remove_selected)
        self.recipe = Choice({}, "The settings that every file is run with.", self._choose_recipe)
        self.folder = FolderField(
            "Folder", "Where the results and their summary go.", workspace.settings.value("batch/folder", "")
        )
        self.reuse = check_box(
            "Reuse the model of the recipe's own scene",
            "Fit once and apply that model to every file, whose bands must match. "
            "Otherwise each file gets its own fit.",
            lambda _: None,
        )
        self.scheduler = QLineEdit()
        self.scheduler.setPlaceholderText("This machine")
        self.scheduler.setToolTip("The address of a dask scheduler, to share the files among its workers.")
        self.notice, self.bar = Notice(), named(QProgressBar(), "Progress")
        self.bar.setTextVisible(False)
        self.start = button(
            "Run",
            "Start, or stop. Running again carries on from where it stopped.",
            self._run_or_stop,
            "primary",
        )
        settings = form({"Recipe": self.recipe, "Folder": self.folder, "Scheduler": self.scheduler})
        settings.addRow("", self.reuse)
        buttons = row(self.bar, button("Close", "Stop, and close this dialog.", self.reject), self.start)
        buttons.setStretchFactor(self.bar, 1)
        layout = column(
            label(PURPOSE, hint=True),
            self.list,
            row(self.add, self._remove, None),
            settings,
            self.notice,
            buttons,
            margin=DIALOG_MARGIN,
        )
        layout.setSpacing(8)
        self.setLayout(layout)
        self.finished.connect(self._lane.cancel)
        self._lane.changed.connect(self._redraw)
        self._list_recipes()
        self._redraw()

    def _ask_for_files(self) -> None:
        for name in QFileDialog.getOpenFileNames(self, "Add Cubes", str(self._choosers.folder), CUBES)[0]:
            if (path := Path(name)) not in self._rows:
                self._rows[path] = QTreeWidgetItem(self.list, [path.name])
                self._rows[path].setToolTip(0, plain_tip(name))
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
        if choice == LOAD:
            try:
                self._choosers.existing(
                    "Load a Recipe", lambda path: setattr(self, "_loaded", (path.name, Recipe.load(path)))
                )
            except InputError as error:
                self._refuse(error)
            self._list_recipes()

    def _run_or_stop(self) -> None:
        if self._lane.busy:
            self._lane.cancel()
            self.notice.say("Stopped. Finished files are kept, and Run carries on from there.")
            return
        if (folder := self.folder.folder) is None:
            self.notice.say(NEEDS_FOLDER, "error")
            return
        loaded = self._loaded if self.recipe.value == LOADED else None
        run = partial(
            run_batch,
            list(self._rows),
            loaded[1] if loaded else self._workspace.files.recipe(),
            folder,
            reuse_model=self.reuse.isChecked(),
            scheduler=self.scheduler.text().strip() or None,
            kinds=remembered_kinds(self._workspace.settings),
        )

        def work_through(work: Work, post: Post) -> list[Outcome]:
            return run(work=work, on_file=lambda outcome: post(partial(self._show, outcome)))

        self._workspace.settings.setValue("batch/folder", str(folder))
        self.notice.say("")
        for item in self._rows.values():
            for place, text in enumerate(("Waiting", "", ""), 1):
                item.setText(place, text)
        self._lane.start(work_through, partial(self._finish, folder), self._refuse)

    def _show(self, outcome: Outcome) -> None:
        if item := self._rows.get(outcome.file):
            found = "" if outcome.detections is None else f"{outcome.detections:,}"
            for place, text in enumerate((outcome.status.capitalize(), found, outcome.message), 1):
                item.setText(place, text)
            item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setToolTip(3, plain_tip(outcome.message))

    def _finish(self, folder: Path, outcomes: list[Outcome]) -> None:
        failed = sum(outcome.status == "failed" for outcome in outcomes)
        text = (
            f"{counted(len(outcomes) - failed, 'file')} "
            f"done{f', {failed:,} failed' * bool(failed)}. The summary is in {folder}."
        )
        self.notice.say(text, "warning" if failed else "info")

    def _refuse(self, error: Exception) -> None:
        self.notice.say(str(error), "error")

    def _redraw(self) -> None:
        busy = self._lane.busy
        self.start.setText("Stop" if busy else "Run")
        self.start.setEnabled(bool(self._rows))
        self.bar.setValue(round(100 * self._lane.progress) if busy else 0)
        for control in (self.add, self._remove, self.recipe, self.folder, self.reuse, self.scheduler):
            control.setEnabled(not busy)
