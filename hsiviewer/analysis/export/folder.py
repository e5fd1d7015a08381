"""The folder of an export, in which a new export may replace only an untouched earlier one."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hsiviewer.analysis.export.kinds import EXPORTS, WITH_VERDICTS
from hsiviewer.analysis.export.record import RECORD, check_none_lost, write_record
from hsiviewer.analysis.review.review import Review
from hsiviewer.formats.writing.files import check_writable, protect
from hsiviewer.formats.writing.manifest import Manifest

MANIFEST = Manifest(".export.json")


@dataclass(frozen=True)
class Plan:
    """The files that an export will write to a folder, and the findings that it was given for them."""

    folder: Path
    names: Sequence[str]
    reviews: Sequence[Review]
    inputs: Collection[Path] = ()

    @property
    def files(self) -> list[Path]:
        return [self.folder / name for name in self.names]

    @property
    def replaced(self) -> list[Path]:
        """The files of an earlier export that this one would replace or remove."""
        return [
            file
            for name in MANIFEST.read(self.folder)
            if name != RECORD and (file := self.folder / name).exists()
        ]

    def check(self, force: bool = False) -> None:
        """Raises InputError if the export would be refused, so that no long work need come first."""
        protect(self.files, self.inputs)
        check_writable(self.folder)
        if not force:
            MANIFEST.check(self.folder, self.names)
            self._check_findings()

    @contextmanager
    def writing(self, force: bool) -> Iterator[Path]:
        """Gives a scratch folder, whose files replace the earlier export once all of them are written."""
        protect(self.files, self.inputs)
        earlier = MANIFEST.read(self.folder)
        with MANIFEST.replacing(
            self.folder, earlier, force=force, inputs=self.inputs, precious=self._check_findings
        ) as scratch:
            yield scratch
            write_record(scratch, self._written_reviews)

    @property
    def _written_reviews(self) -> Sequence[Review]:
        return self.reviews if any(map(_holds_verdicts, self.names)) else ()

    def _check_findings(self) -> None:
        if any(_holds_verdicts(file.name) for file in self.replaced):
            check_none_lost(self.folder, self._written_reviews)


def _holds_verdicts(name: str) -> bool:
    return name.endswith(".gpkg") or any(name in EXPORTS[kind].files for kind in WITH_VERDICTS)
