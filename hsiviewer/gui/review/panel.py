"""The review: filters, the gallery or the table, and the verdict on what is selected."""

from functools import partial

from PyQt6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QComboBox, QLineEdit, QStackedWidget, QWidget

from hsiviewer.gui.review.editor import USUAL_CLASSES, FindingEditor
from hsiviewer.gui.review.filters import FilterBar
from hsiviewer.gui.review.gallery import Gallery
from hsiviewer.gui.review.table import CandidateTable
from hsiviewer.gui.review.tally import Tally
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, Line, Notice, button, column, named, plain_tip, row

LEAVING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape)
NOT_RUN = "Press Run to find objects.\nEach appears here as a chip, for you to confirm or reject."
NOTHING_LISTED = "Nothing stands out enough to be listed."
BEST_OFFERED = " These are the best candidates under the threshold."
NOTHING_PASSES = "No object passes these filters."


class ReviewPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._reviewer = reviewer = workspace.reviewer
        self.editor = editor = FindingEditor(workspace)
        self.filters = FilterBar(reviewer, editor)
        self.gallery = Gallery(workspace)
        self.table = CandidateTable(workspace)
        self.tally = Tally(reviewer)
        self.all_scenes = button(
            "Show all", "Show the objects of every scene.", partial(reviewer.show_scene, None)
        )
        self.one_scene = Notice(self.all_scenes)
        self.empty = Notice()
        self.coverage = Line(hint=True)
        self.confirm = button(
            "Confirm", "It is a real object (G).", partial(editor.judge, "confirmed"), "confirm"
        )
        self.reject = button(
            "Reject", "It is a false alarm (B).", partial(editor.judge, "rejected"), "reject"
        )
        self.more = button(
            "Find more", "Search for more like the selected objects (Ctrl+F).", workspace.searcher.like_chosen
        )
        self.buttons = row(self.confirm, self.reject, self.more)
        self._add_fields()
        self._views = QStackedWidget()
        self._views.addWidget(self.gallery)
        self._views.addWidget(self.table)
        self._foot = QWidget()
        self._foot.setLayout(column(self.tally, self.coverage, row(self.category, self.note), self.buttons))
        layout = column(self.filters, self.one_scene, self.empty, self._views, self._foot)
        layout.setContentsMargins(MARGIN, 0, MARGIN, MARGIN)
        layout.setStretchFactor(self._views, 1)
        self.setLayout(layout)
        self.filters.as_table.toggled.connect(self._views.setCurrentIndex)
        for switch in (self.filters.learning, self.filters.grouped, self.filters.as_table):
            switch.clicked.connect(self.focus_view)
        for control in (self.confirm, self.reject, self.more, self.all_scenes):
            control.clicked.connect(self.focus_view)
        reviewer.chosen_changed.connect(self._redraw)
        self._redraw()

    def _add_fields(self) -> None:
        self.note = named(QLineEdit(), "Note")
        self.note.setToolTip("A note on the selected objects (N). Enter goes back to the gallery.")
        self.note.textEdited.connect(self.editor.write_note)
        self._class_box = QLineEdit()
        self.category = named(QComboBox(), "Class")
        self.category.setLineEdit(self._class_box)
        self.category.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.category.setFixedWidth(self.fontMetrics().horizontalAdvance("m" * 11))
        self.category.setToolTip("The class of the selected objects (K). Choose one, or type a new one.")
        self.category.editTextChanged.connect(self.editor.classify)
        for field in (self.note, self.category):
            field.installEventFilter(self)

    def focus_view(self) -> None:
        """Gives the keyboard to the gallery or the table, or the review's keys would go to a control."""
        (self.table if self.filters.as_table.isChecked() else self.gallery).setFocus()

    def edit_note(self) -> None:
        self.note.setFocus()
        self.note.end(False)

    def edit_class(self) -> None:
        self.category.setFocus()
        self._class_box.selectAll()

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in LEAVING_KEYS
        ):
            self.focus_view()
            self._redraw()
            return True
        if watched is self.note and event and event.type() == QEvent.Type.FocusIn and len(self._notes()) > 1:
            self._reviewer.take_alone()  # or typing would replace the notes of the others
        return False

    def _notes(self) -> set[str]:
        lineup = self._reviewer.lineup
        return {getattr(lineup.queue.findings.get(item), "note", "") for item in lineup.selected}

    def _redraw(self) -> None:
        reviewer = self._reviewer
        lineup = reviewer.lineup
        queue = lineup.queue
        anything = bool(queue.items["present"].any())
        result = reviewer.result
        barren = result is not None and not result.unfinished and not queue.items["listed"].any()
        offered = barren and bool((~queue.items["found"][lineup.shown]).any())
        self.empty.say(NOTHING_LISTED + BEST_OFFERED if offered else "")
        only = queue.scenes.get(lineup.arrangement.scene or "") if lineup.arrangement.scene else None
        self.one_scene.say(f"Only {only.name}" if only else "")
        self.gallery.placeholder = NOTHING_PASSES if anything else NOTHING_LISTED if result else NOT_RUN
        self.filters.setEnabled(anything)
        self._foot.setVisible(anything)
        count = len(lineup.selected)
        for control in (self.confirm, self.reject, self.note, self.category):
            control.setEnabled(count > 0)
        for control, text, key in ((self.confirm, "Confirm", "G"), (self.reject, "Reject", "B")):
            control.setText(f"{text} {count:,}  ({key})" if count > 1 else f"{text}  ({key})")
        self.more.setEnabled(reviewer.chosen is not None)
        self._show_coverage()
        self._show_fields()

    def _show_coverage(self) -> None:
        lineup = self._reviewer.lineup
        text = ""
        if lineup.hand is not None:
            record = lineup.queue.items[lineup.hand]
            place = lineup.queue.key(lineup.hand), int(record["row"]), int(record["col"])
            text = self._reviewer.campaign.coverage(*place)
        self.coverage.setText(text)
        self.coverage.setToolTip(text and plain_tip(text))
        # Once it has been needed it keeps its room, or the gallery would change its height at each step.
        self.coverage.setVisible(bool(text) or (self.coverage.isVisible() and len(lineup.queue.scenes) > 1))

    def _show_fields(self) -> None:
        """A field is blank if the selected objects differ in it. What is being typed is left alone."""
        lineup = self._reviewer.lineup
        findings = [lineup.queue.findings.get(item) for item in lineup.selected]
        notes = self._notes()
        classes = {review.category if review else "" for review in findings}
        self.note.setPlaceholderText("Several notes" if len(notes) > 1 else "Note (N)")
        self._class_box.setPlaceholderText("Several" if len(classes) > 1 else "Class (K)")
        note = notes.pop() if len(notes) == 1 else ""
        category = classes.pop() if len(classes) == 1 else ""
        if note != self.note.text():
            self.note.setText(note)
        with QSignalBlocker(self.category):
            if not self.category.hasFocus():
                self.category.clear()
                self.category.addItems(dict.fromkeys([*self.editor.classes, *USUAL_CLASSES]))
                self.category.setCurrentIndex(-1)
            if category != self.category.currentText().strip():
                self.category.setEditText(category)
