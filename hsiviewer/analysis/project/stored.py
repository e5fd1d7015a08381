"""The candidates of one scene in a file, so that they can be reviewed without its cube or its scores.

The file is a series of NumPy arrays, followed by the chips. Each chip is compressed by itself and is read
when it is shown, so that memory does not grow as the analyst steps through a campaign.
"""

import json
import math
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.project.coverage import Coverage
from hsiviewer.analysis.review.candidates import Candidates, candidates_of
from hsiviewer.imaging.pictures.composite import CompositePainter, default_composite
from hsiviewer.imaging.pictures.thumbnails import chip
from hsiviewer.imaging.shapes import Pixels
from hsiviewer.work import Work

MOST_CHIPS = 2000  # the chips of weaker candidates are drawn once their scene is open


@dataclass(frozen=True, eq=False)
class StoredCandidates:
    file: Path
    candidates: Candidates
    boxes: Array  # (n, 4): the top, left, rows and columns of each outline
    coverage: Coverage | None  # None if the scene is not placed on the Earth
    chip_offsets: Array  # where each chip starts in the file, and where the last one ends

    def chip(self, index: int) -> Array | None:
        """Returns the (side, side, 4) picture around a candidate, or None if the file does not have it."""
        if index + 1 >= len(self.chip_offsets):
            return None
        start, end = self.chip_offsets[index : index + 2].tolist()
        try:
            with self.file.open("rb") as file:
                file.seek(start)
                values = np.frombuffer(bytearray(zlib.decompress(file.read(end - start))), np.uint8)
        except (OSError, zlib.error):
            return None
        return values.reshape(math.isqrt(len(values) // 4), -1, 4)


def write_candidates(path: Path, result: Result, work: Work, picture: Array | None = None) -> None:
    """Stores the result's candidates, with chips cut from `picture` or from the cube's usual picture."""
    if picture is None:
        picture = CompositePainter(result.cube).paint(default_composite(result.cube), work)
    candidates = candidates_of(result, work=work)
    outlines = []
    for index in range(len(candidates)):
        work.check()
        outlines.append(candidates.outline(index))
    chips = [zlib.compress(chip(picture, outline).tobytes(), 1) for outline in outlines[:MOST_CHIPS]]
    coverage = Coverage.of(np.isfinite(result.scores), result.cube.georeference)
    facts = {
        "listed": candidates.listed,
        "sensor": candidates.sensor,
        "coverage": coverage and coverage.to_json(),
        "outlines": [outline.bits for outline in outlines],
    }
    arrays = [
        np.frombuffer(json.dumps(facts).encode(), np.uint8),
        np.rec.fromarrays(
            list(candidates.columns.values()),
            dtype=[(name, column.dtype) for name, column in candidates.columns.items()],
        ),
        candidates.strength,
        candidates.descriptors.astype(np.float16),
        np.array([(each.top, each.left, each.rows, each.cols) for each in outlines], np.int32).reshape(-1, 4),
        np.cumsum([0, *map(len, chips)]),
    ]
    with path.open("wb") as file:
        for array in arrays:
            np.save(file, array, allow_pickle=False)
        file.writelines(chips)


def read_candidates(path: Path) -> StoredCandidates | None:
    """Returns None if the file is missing or damaged. Running the scene gives its content again."""
    try:
        with path.open("rb") as file:
            text, table, strength, descriptors, boxes, offsets = (np.load(file) for _ in range(6))
            offsets += file.tell()
        facts = json.loads(text.tobytes())
        bits = facts["outlines"]
        coverage = facts["coverage"] and Coverage.from_json(facts["coverage"])
        columns = {name: table[name] for name in table.dtype.names}
    except (OSError, EOFError, ValueError, LookupError, TypeError):
        return None

    def outline(index: int) -> Pixels:
        top, left, rows, cols = boxes[index].tolist()
        return Pixels(top=top, left=left, rows=rows, cols=cols, bits=bits[index])

    candidates = Candidates(
        columns=columns,
        listed=facts["listed"],
        outline=outline,
        strength=strength,
        descriptors=descriptors,
        sensor=facts["sensor"],
    )
    return StoredCandidates(path, candidates, boxes, coverage, offsets)
