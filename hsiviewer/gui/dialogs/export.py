"""What to export, and where."""

from collections import Counter
from collections.abc import Collection
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSettings
from PyQt6.QtWidgets import QCheckBox, QGridLayout, QWidget

from hsiviewer.analysis.export.campaign_files import CAMPAIGN_KINDS, likely_names
from hsiviewer.analysis.export.export import export_plan
from hsiviewer.analysis.export.folder import Plan
from hsiviewer.analysis.export.kinds import EXPORTS, named_kinds
from hsiviewer.analysis.export.objects import INCLUDES, included
from hsiviewer.analysis.review.review import Review
from hsiviewer.errors import InputError
from hsiviewer.formats.writing.manifest import WouldLoseWork
from hsiviewer.gui.dialogs.base import DIALOG_MARGIN, Answer, Dialog, FolderField, ask
from hsiviewer.gui.state.files import ExportChoices
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Choice, Notice, button, check_box, column, form, label, row

NEEDS_FOLDER = "Choose a folder, or type its full path."
STALE = "The settings have changed since this run. The run on show is what is exported."
MOST_NAMED = 8  # files, in a question


def remembered_kinds(settings: QSettings) -> Collection[str]:
    return [name for name in settings.value("export/kinds", named_kinds(None), list) if name in EXPORTS]


def can_export(workspace: Workspace) -> bool:
    """A campaign has stored detections, and findings need no run."""
    return bool(workspace.runner.result or workspace.campaign.is_campaign or workspace.document.reviews)


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, usual_folder: Path) -> None:
        super().__init__(parent, "Export", 36)
        project = workspace.project()
        assert project
        assert workspace.document.cube
        self._workspace = workspace
        self._project = project
        self._cube = workspace.document.cube
        self._usual_folder = usual_folder
        self._settings = settings = workspace.settings
        self._wanted = set(remembered_kinds(settings))  # some may not apply to this scene

        scopes = {
            "all": f"All {len(project.scenes):,} scenes",
            "one": f"Only {project.names[project.scene.id]}",
        }
        self.scenes = Choice(scopes, "The whole campaign, or the scene on show.", self._choose_scenes)
        self.scenes.show_value("all" if len(project.scenes) > 1 else "one")
        self.include = Choice(
            INCLUDES,
            "Choose which objects to export. Every file holds the same ones.",
            lambda _: self._redraw(),
        )
        remembered = settings.value("export/include", "all")
        if remembered in INCLUDES and any(review.verdict for review in self._reviews):
            self.include.show_value(remembered)
        self._suggested = self._suggestion()
        self.folder = FolderField("Folder", "The folder is created if it does not exist.", self._suggested)
        fields: dict[str, QWidget] = {"Scenes": self.scenes} if len(project.scenes) > 1 else {}
        fields |= {"Objects": self.include, "Folder": self.folder}

        self.kinds: dict[str, QCheckBox] = {}
        grid = QGridLayout()
        for index, (name, kind) in enumerate(EXPORTS.items()):
            self.kinds[name] = check_box(kind.label, "", partial(self._choose_kind, name))
            across, down = divmod(index, -(-len(EXPORTS) // 2))
            grid.addWidget(self.kinds[name], down, across)
        self.legend = check_box(
            "Colour bar under the overlay", "The colour bar is added to overlay.png.", lambda _: None
        )
        self.legend.setChecked(settings.value("export/legend", False, bool))
        grid.addWidget(self.legend, down + 1, across)

        self.notice = Notice()
        self.summary = label(hint=True)
        self.start = button("Export", "Write the files in the background.", self._export, "primary")
        self.start.setDefault(True)
        buttons = row(self.summary, None, button("Cancel", "Export nothing.", self.reject), self.start)
        layout = column(form(fields), grid, self.notice, None, buttons, margin=DIALOG_MARGIN)
        layout.setSpacing(10)
        self.setLayout(layout)
        self._redraw()

    @property
    def _is_campaign(self) -> bool:
        return self.scenes.value == "all"

    @property
    def _reviews(self) -> list[Review]:
        scenes = self._project.scenes if self._is_campaign else [self._project.scene]
        return [review for scene in scenes for review in scene.reviews]

    @property
    def _subject(self) -> str:
        """A name for what is exported, which no other scene or campaign is likely to have."""
        if not self._is_campaign:
            return self._cube.files[0].stem if self._cube.files else "scene"
        saved = self._workspace.autosave.path
        if saved is None:
            return "campaign"
        return saved.parent.name if saved.stem == "campaign" else saved.stem  # every batch uses that name

    def _suggestion(self) -> str:
        """Another scene gets a folder of its own, beside the last one."""
        last = Path(self._settings.value("export/folder", str(self._usual_folder / "_")))
        is_same = self._settings.value("export/scene") == self._subject
        return str(last if is_same else last.parent / f"{self._subject}-results")

    def _choose_scenes(self, _: str) -> None:
        if self.folder.box.text() == self._suggested:
            self._suggested = self._suggestion()
            self.folder.box.setText(self._suggested)
        self._redraw()

    def _choose_kind(self, name: str, is_wanted: bool) -> None:
        (self._wanted.add if is_wanted else self._wanted.discard)(name)

    def _obstacle(self, name: str) -> str:
        """Says why a kind cannot be written, if it cannot."""
        kind = EXPORTS[name]
        if not self._is_campaign:
            return "" if kind.applies(self._cube) else f"This needs a scene with {kind.needs}."
        if name not in CAMPAIGN_KINDS:
            return "This needs the scores, so export one scene at a time."
        has_map = kind.applies(self._cube) or any(scene.georeference for scene in self._project.scenes)
        return "" if has_map else f"This needs a scene with {kind.needs}."

    def _redraw(self) -> None:
        for name, box in self.kinds.items():
            obstacle = self._obstacle(name)
            box.setEnabled(not obstacle)
            box.setChecked(not obstacle and name in self._wanted)
            box.setToolTip(obstacle or ", ".join(EXPORTS[name].files))
        self.legend.setEnabled(not self._is_campaign)
        verdicts = Counter(review.verdict for review in {each.id: each for each in self._reviews}.values())
        self.summary.setText(f"{verdicts['confirmed']:,} confirmed, {verdicts['rejected']:,} rejected")
        if self.include.value == "confirmed" and not verdicts["confirmed"]:
            self.notice.say("Nothing is confirmed yet, so the files would hold no objects.", "warning")
        else:
            self.notice.say(
                STALE if self._workspace.runner.stale and not self._is_campaign else "", "warning"
            )

    def _export(self) -> None:
        folder = self.folder.folder
        if folder is None:
            self.notice.say(NEEDS_FOLDER, "error")
            return
        kinds = [name for name, box in self.kinds.items() if box.isChecked()]
        plan = self._plan(folder, kinds)
        force = False
        try:
            plan.check()
            question = _replacing(plan.replaced)
        except WouldLoseWork as conflict:
            question = f"{conflict.reason}. Move what is in the way to a subfolder, and export?"
            force = True
        except InputError as error:
            self.notice.say(str(error), "error")
            return
        if question and ask(self, "Export", question, Answer.Yes | Answer.No, Answer.No) != Answer.Yes:
            return
        self._remember(folder)
        choices = ExportChoices(folder, kinds, self.include.value, self.legend.isChecked(), force)
        if self._is_campaign or self._workspace.runner.result is None:
            scene = None if self._is_campaign else self._project.scene.id
            self._workspace.files.export_project(self._project, scene, choices)
        else:
            self._workspace.files.export(choices)
        self.accept()

    def _plan(self, folder: Path, kinds: list[str]) -> Plan:
        reviews = included(self._reviews, self.include.value)
        if not self._is_campaign:
            return export_plan(folder, kinds, self._cube, reviews)
        return Plan(folder, likely_names(self._project, kinds), reviews)

    def _remember(self, folder: Path) -> None:
        choices = {
            "kinds": named_kinds(self._wanted),
            "include": self.include.value,
            "legend": self.legend.isChecked(),
            "folder": str(folder),
            "scene": self._subject,
        }
        for key, value in choices.items():
            self._settings.setValue(f"export/{key}", value)


def _replacing(files: list[Path]) -> str:
    names = ", ".join(file.name for file in files[:MOST_NAMED]) + (" and more" if files[MOST_NAMED:] else "")
    return f"This folder holds an earlier export: {names}. Replace it?" if files else ""
