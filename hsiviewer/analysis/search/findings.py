"""Spectra taken from places in a scene: examples to search for, and libraries of confirmed findings."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.engine import Engine
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.recipe.spectra import Spectra
from hsiviewer.analysis.review.review import Review
from hsiviewer.analysis.search.targets import examples, mean_spectra
from hsiviewer.analysis.search.units import SceneUnits, example_factor
from hsiviewer.errors import InputError
from hsiviewer.formats.spectra.curves import Curves
from hsiviewer.formats.spectra.library import Library
from hsiviewer.formats.spectra.merging import merged
from hsiviewer.formats.writing.files import protect, staged
from hsiviewer.formats.writing.tables import write_csv
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region
from hsiviewer.work import Work

LONGEST_NOTE = 40  # characters of a note that stand in a name


def plain_engine(cube: Cube) -> Engine:
    """Returns what reads the good bands of a cube that has not been run."""
    valid = cube.valid_mask()
    return Engine(cube, cube.good_bands, valid, valid)


def examples_in(engine: Engine, areas: Mapping[str, Region]) -> Spectra:
    """Returns the mean spectrum of each named area, to search for."""
    pixels = _pixels(engine, areas)
    units = SceneUnits.of(engine.cube, engine.bands, engine.valid)
    return examples(engine.cube, pixels, units, engine.bands, engine.spectra)


def place_name(kind: str, row: int, col: int, scene: str = "") -> str:
    return f"{kind} ({scene}{', ' * bool(scene)}row {row}, col {col})"


def finding_name(review: Review, scene: str = "") -> str:
    kind = review.category or " ".join(review.note.split())[:LONGEST_NOTE] or "Finding"
    return place_name(kind, review.row, review.col, scene)


def write_findings_library(path: Path, project: Project, open_cube: Cube, work: Work) -> int:
    """Writes the mean spectrum of each confirmed finding as a CSV library, and returns how many there are.

    `open_cube` is that of the project's current scene, which need not be opened again.
    """
    parts = []
    first: SceneUnits | None = None
    seen: set[str] = set()  # sightings of one object in several scenes share their id
    for done, scene in enumerate(project.scenes):
        work.report(done / len(project.scenes))
        confirmed = [each for each in scene.reviews if each.verdict == "confirmed" and each.id not in seen]
        if not confirmed:
            continue
        seen.update(review.id for review in confirmed)
        cube = open_cube if scene.id == project.scene.id else scene.setup.corrected(scene.open_cube())
        protect([path], cube.files)
        shown = project.names[scene.id] if len(project.scenes) > 1 else ""
        areas = {finding_name(review, shown): Region(shapes=(review.place,)) for review in confirmed}
        engine = plain_engine(cube)
        values = mean_spectra(cube, _pixels(engine, areas), engine.bands, engine.spectra)
        units = SceneUnits.of(cube, engine.bands, engine.valid)
        first = first or units
        source = Library("", (*areas,), cube.wavelengths, values, units.quantity, level=units.bright)
        factor, _ = example_factor(source, values, cube.wavelengths, first)  # one library has one scale
        parts.append(Curves(list(areas), cube.wavelengths, factor * values, widths=cube.band_widths))
    if not parts:
        raise InputError("No finding is confirmed yet; confirm some, and then save them as a library.")
    library = merged("The library of findings", parts)
    with staged(path.parent) as scratch:
        write_csv(scratch / path.name, _columns(library))
    return len(library.names)


def _pixels(engine: Engine, areas: Mapping[str, Region]) -> dict[str, Array]:
    found = {}
    for name, region in areas.items():
        window, mask = region.patch(engine.valid.shape)
        rows, cols = np.nonzero(mask & engine.valid[window])
        if not len(rows):
            raise InputError(f"{name} holds no pixel with data; choose another example.")
        found[name] = (rows + window[0].start) * engine.valid.shape[1] + cols + window[1].start
    return found


def _columns(library: Curves) -> dict[str, Array]:
    columns: dict[str, Array] = {"band": np.arange(1, library.values.shape[1] + 1)}
    if library.wavelengths is not None:
        columns = {"wavelength_nm": library.wavelengths.round(6)}
    if library.wavelengths is not None and library.widths is not None:
        columns["fwhm_nm"] = library.widths.round(6)
    return columns | dict(zip(library.names, library.values.astype(np.float32), strict=True))
