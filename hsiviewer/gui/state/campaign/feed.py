"""Gives the stored candidates of all scenes to the review's queue."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.project.sightings import Seen, Shared, Sightings
from hsiviewer.analysis.project.stored import StoredCandidates
from hsiviewer.analysis.review.candidates import no_candidates
from hsiviewer.analysis.review.queue import Campaign, QueuedScene
from hsiviewer.analysis.review.review import Review
from hsiviewer.gui.state.campaign.project import OpenProject
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.gui.state.reviewer import Reviewer
from hsiviewer.work import Work

MOST_NAMED = 4  # scenes in a sentence


class CandidateFeed(QObject):
    changed = pyqtSignal()  # `stored`
    failed = pyqtSignal(Exception)

    def __init__(self, document: Document, project: OpenProject, reviewer: Reviewer) -> None:
        super().__init__(document)
        self._document = document
        self._project = project
        self._reviewer = reviewer
        self._reading = JobQueue(self)
        self._fed: list[tuple[str, Path | None]] = []  # each scene's file, as last given to the queue
        self.stored: dict[str, StoredCandidates] = {}
        self.lost: set[str] = set()  # the scenes whose file of candidates is missing or damaged
        project.opened.connect(self._forget)
        project.changed.connect(self._follow)

    def _forget(self) -> None:
        self._reading.cancel()
        self._fed = []
        self.stored = {}
        self.lost = set()
        self._reviewer.show_campaign(None)

    def _follow(self) -> None:
        """A read under way is left to finish, or a run of many scenes would never let one through."""
        if not self._project.is_campaign:
            if self._fed:
                self._forget()
            return
        files = [
            (scene.id, scene.candidates.path if scene.candidates else None) for scene in self._project.scenes
        ]
        project = self._project.snapshot()
        if project is None or files == self._fed or self._reading.busy:
            return
        self._fed = files
        known = {each.file: each for each in self.stored.values()}
        self._reading.start(partial(_read, project, known), self._show, self.failed.emit)

    def _show(self, found: tuple[dict[str, StoredCandidates], Campaign, list[Shared]]) -> None:
        self.stored, campaign, shared = found
        self.lost = {key for key, file in self._fed if file and key not in self.stored}
        self._share(shared)
        self._reviewer.show_campaign(campaign)
        self.changed.emit()
        self._follow()

    def _share(self, shared: Sequence[Shared]) -> None:
        """A scene that is run later takes the verdicts that its objects already have in other scenes."""
        findings = self._document.findings
        added: dict[str, tuple[Review, ...]] = {}
        for source, original, target, copy in shared:
            reviews = added.get(target, findings.get(target, ()))
            if original in findings.get(source, ()) and all(review.id != copy.id for review in reviews):
                added[target] = (*reviews, copy)
                self._document.history.link(source, target, copy)
        if added:
            self._document.set_findings(added)


def _read(
    project: Project, known: Mapping[Path, StoredCandidates], work: Work, _: Post
) -> tuple[dict[str, StoredCandidates], Campaign, list[Shared]]:
    stored = {}
    for scene in project.scenes:
        work.check()
        if scene.candidates and (found := known.get(scene.candidates.path) or scene.stored()):
            stored[scene.id] = found
    names = project.names
    maps = {scene.id: scene.georeference for scene in project.scenes}
    sightings = Sightings(stored)

    def coverage(key: str, row: int, col: int) -> str:
        return _sentences(sightings.seen(key, row, col, maps.get(key)), names)

    scenes = {key: QueuedScene(name, no_candidates()) for key, name in names.items()}
    scenes |= {key: QueuedScene(names[key], each.candidates, each.chip) for key, each in stored.items()}
    shared = sightings.shared({scene.id: scene.reviews for scene in project.scenes})
    return stored, Campaign(scenes, sightings.others, coverage, sightings.repeats()), shared


def _sentences(seen: Seen, names: Mapping[str, str]) -> str:
    covers = "covers" if len(seen.absent) == 1 else "cover"
    forms = [
        (seen.listed, "Also seen in {}."),
        (seen.faint, "Under the threshold in {}."),
        (seen.absent, f"Not seen in {{}}, which {covers} this place."),
    ]
    return " ".join(form.format(_named([names[key] for key in keys])) for keys, form in forms if keys)


def _named(names: list[str]) -> str:
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more scenes"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
