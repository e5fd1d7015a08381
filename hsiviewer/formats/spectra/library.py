"""Spectral libraries: named spectra of known materials, from a file or a folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.reading import readable
from hsiviewer.formats.regions.features import listed
from hsiviewer.formats.spectra.curves import Curves, Quantity, level_of
from hsiviewer.formats.spectra.envi_library import read_envi_library
from hsiviewer.formats.spectra.merging import merged, on_one_scale
from hsiviewer.formats.spectra.resampling import resample, without_water_noise
from hsiviewer.formats.spectra.text_library import read_text_library
from hsiviewer.formats.spectra.usgs import USGS_AXIS
from hsiviewer.work import Work

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".asc", ".sed")
MOST_FILES = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Library:
    """Named spectra on common wavelengths, as `read_library` gives them.

    `spectra` is (len(names), len(wavelengths)), with NaN where a spectrum has no data. `wavelengths` are in
    nm and ascend. They are None only for spectra that were saved from a cube without any. If `quantity` is
    "reflectance" the values run from 0 to 1, and if it is empty the files do not state their units.

    Example:
        library = hsiviewer.read_library("minerals.sli")
        result = hsiviewer.detect(cube, "similar", spectra=library.select("kaolinite"))
    """

    name: str
    names: tuple[str, ...]
    wavelengths: Array | None
    spectra: Array
    quantity: Quantity = ""
    band_widths: Array | None = None  # FWHM in nm
    notes: tuple[str, ...] = ()  # what the reader left out or converted
    level: float | None = None  # how high the whole library runs, if this is a selection from one

    def __repr__(self) -> str:
        return f"<Library {self.name!r}: {len(self.names)} spectra of {self.spectra.shape[1]} samples>"

    @cached_property
    def cleaned(self) -> Array:
        """The spectra, with NaN also where a water band holds only noise."""
        return (
            self.spectra if self.wavelengths is None else without_water_noise(self.spectra, self.wavelengths)
        )

    def resampled(self, wavelengths: Array, band_widths: Array | None = None) -> Array:
        """Returns the (n, bands) spectra at these wavelengths in nm, with NaN where they do not reach."""
        if self.wavelengths is None:
            raise InputError(f"{self.name} has no wavelengths; add a column of them.")
        wanted = np.asarray(wavelengths, float)
        return resample(self.cleaned, self.wavelengths, self.band_widths, wanted, band_widths)

    def search(self, text: str) -> list[int]:
        """Returns the places of the names that hold every word of the text, in any letter case."""
        words = text.casefold().split()
        return [
            index for index, name in enumerate(self.names) if all(word in name.casefold() for word in words)
        ]

    def select(self, *materials: str) -> "Library":
        """Returns the library of these materials. Part of a name will do, if it fits only one."""
        return self.at([self._place_of(material) for material in materials])

    def at(self, places: Sequence[int]) -> "Library":
        """Returns the library of the spectra at these places."""
        places = list(dict.fromkeys(places))
        names = tuple(self.names[place] for place in places)
        return replace(
            self, names=names, spectra=self.spectra[places], level=self.level or level_of(self.cleaned)
        )

    def _place_of(self, material: str) -> int:
        if material in self.names:
            return self.names.index(material)
        found = self.search(material)
        found = [place for place in found if self.names[place].casefold() == material.casefold()] or found
        if len(found) == 1:
            return found[0]
        if found:
            fitting = listed([self.names[place] for place in found])
            raise InputError(
                f"{material!r} fits {len(found)} names in {self.name}: {fitting}; give more of one."
            )
        nearest = get_close_matches(material, self.names) or self.names
        raise InputError(f"{self.name} has no material named {material!r}; it has {listed(nearest)}.")


def read_library(path: str | os.PathLike[str], work: Work | None = None) -> Library:
    """Reads named spectra from a file, or from every library file in a folder and its subfolders.

    Args:
        path: Either file of an ENVI spectral library; a CSV or text table; an ASD export; an ENVI plot file;
            a USGS or ECOSTRESS text file; a spectra.csv of an export; or a folder of these.
        work: Reports the progress through a folder, and may cancel it.

    Example:
        library = hsiviewer.read_library("minerals.sli")
        print(library.names, library.wavelengths[0], library.spectra.shape)
    """
    path = Path(path).expanduser().absolute()
    notes: list[str] = []
    name = path.name if path.is_dir() else path.stem.removesuffix(".sli")
    found = merged(name, _read_folder(path, notes, work or Work()) if path.is_dir() else _read_file(path))
    return Library(
        name, tuple(found.names), found.wavelengths, found.values, found.quantity, found.widths, tuple(notes)
    )


def library_files(path: Path) -> list[Path]:
    """Returns the files that may be read for the library at this path."""
    if not path.is_dir():
        return [path]
    found: list[Path] = []
    for file in path.rglob("*"):
        hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
        if file.suffix.lower() in (*TEXT_SUFFIXES, ".hdr") and not hidden:
            found.append(file)
        if len(found) > MOST_FILES:
            raise InputError(f"{path} holds over {MOST_FILES:,} text files; choose one of its subfolders.")
    return sorted(found)


def _read_file(path: Path) -> list[Curves]:
    with readable(path) as file:
        suffix = file.suffix.lower()
        paired = file.with_suffix(".hdr").exists() or file.with_name(f"{file.name}.hdr").exists()
        if suffix in (".hdr", ".sli") or (paired and suffix not in TEXT_SUFFIXES):
            return [read_envi_library(file)]
        return read_text_library(file)


def _read_folder(folder: Path, notes: list[str], work: Work) -> list[Curves]:
    files = [
        file
        for file in library_files(folder)
        if not USGS_AXIS.search(file.name) and not file.name.lower().endswith(".ancillary.txt")
    ]
    by_file: dict[str, list[Curves]] = {}
    faults = []
    for done, file in enumerate(files):
        work.report(done / len(files))
        try:
            by_file[str(file.relative_to(folder))] = _read_file(file)
        except InputError as error:
            faults.append(str(error))
    if not by_file:
        raise InputError(f"{folder} holds no spectral library. {faults[0] if faults else 'Choose another.'}")
    if faults:
        notes.append(f"{len(faults)} of {len(files)} files were left out. The first: {faults[0]}")
    return on_one_scale(by_file, notes)
