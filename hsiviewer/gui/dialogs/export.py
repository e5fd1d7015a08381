"""What to export, and where."""

from collections.abc import Collection
from pathlib import Path

from PyQt6.QtCore import QSettings
from PyQt6.QtWidgets import QCheckBox, QGridLayout, QWidget

from hsiviewer.analysis.export.export import EXPORTS, check_folder
from hsiviewer.errors import InputError
from hsiviewer.formats.writing.manifest import WouldLoseWork
from hsiviewer.gui.dialogs.base import DIALOG_MARGIN, Answer, Dialog, FolderField, ask
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Notice, button, check_box, column, form, label, row

NEEDS_FOLDER = "Choose a folder, or type its full path."


def remembered_kinds(settings: QSettings) -> Collection[str]:
    usual = [name for name, kind in EXPORTS.items() if kind.default]
    return [name for name in settings.value("export/kinds", usual, list) if name in EXPORTS]


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, usual_folder: Path) -> None:
        super().__init__(parent, "Export", 36)
        self._workspace, settings, result = workspace, workspace.settings, workspace.runner.result
        assert result
        self._cube, chosen = result.cube, remembered_kinds(settings)
        stem = self._cube.files[0].stem if self._cube.files else "demo"
        # Another scene gets a folder of its own, beside the last one.
        last = Path(settings.value("export/folder", str(usual_folder / "_")))
        start = last if settings.value("export/scene") == stem else last.parent / f"{stem}-results"
        self.folder = FolderField("Folder", "It is made if it does not exist.", str(start))
        self.kinds: dict[str, QCheckBox] = {}
        grid = QGridLayout()
        for index, (name, kind) in enumerate(EXPORTS.items()):
            applies = kind.applies(self._cube)
            tip = ", ".join(kind.files) if applies else f"This needs a scene with {kind.needs}."
            box = self.kinds[name] = check_box(kind.label, tip, lambda _: None)
            box.setEnabled(applies)
            box.setChecked(applies and name in chosen)
            grid.addWidget(box, *divmod(index, -(-len(EXPORTS) // 2))[::-1])
        self.legend = check_box("Legend on the PNG", "Add a colour bar under the picture.", lambda _: None)
        self.legend.setChecked(settings.value("export/legend", False, bool))
        self.notice, self._stem = Notice(), stem
        if workspace.runner.stale:
            self.notice.say(
                "The settings have changed since this run. The run on show is what is exported.", "warning"
            )
        self.start = button("Export", "Write the files in the background.", self._export, "primary")
        self.start.setDefault(True)
        buttons = row(
            label("recipe.json is always written.", hint=True),
            None,
            button("Cancel", "Export nothing.", self.reject),
            self.start,
        )
        layout = column(
            form({"Folder": self.folder}), grid, self.legend, self.notice, None, buttons, margin=DIALOG_MARGIN
        )
        layout.setSpacing(10)
        self.setLayout(layout)

    def _export(self) -> None:
        folder, settings = self.folder.folder, self._workspace.settings
        kinds = [name for name, box in self.kinds.items() if box.isChecked()]
        if folder is None:
            self.notice.say(NEEDS_FOLDER, "error")
            return
        force = False
        try:
            check_folder(folder, kinds, self._cube, self._workspace.document.reviews)
        except WouldLoseWork as conflict:
            question = f"{conflict.reason}. Move what is in the way to a subfolder, and export?"
            if ask(self, "Export", question, Answer.Yes | Answer.No, Answer.No) != Answer.Yes:
                return
            force = True
        except InputError as error:
            self.notice.say(str(error), "error")
            return
        # What this scene cannot offer stays chosen for the next one that can.
        dormant = [name for name in remembered_kinds(settings) if not self.kinds[name].isEnabled()]
        choices = {
            "kinds": kinds + dormant,
            "legend": self.legend.isChecked(),
            "folder": str(folder),
            "scene": self._stem,
        }
        for key, value in choices.items():
            settings.setValue(f"export/{key}", value)
        self._workspace.files.export(folder, kinds, self.legend.isChecked(), force)
        self.accept()
