"""ENVI spectral libraries: named spectra of known materials."""

import logging
import os
from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.formats.envi import reader as envi
from hsiviewer.formats.reading import readable

SMALLEST_WIDTH = 1e-3  # nm


@dataclass(frozen=True, eq=False)
class Library:
    name: str
    names: tuple[str, ...]
    wavelengths: Array  # nm, ascending
    spectra: Array  # (n, len(wavelengths)), NaN where a spectrum has no data

    def resampled(self, wavelengths: Array) -> Array:
        """(n, bands) at these wavelengths, in any order; NaN where the library does not cover them."""
        from spectral import BandResampler

        logging.getLogger("spectral").setLevel(logging.WARNING)  # or it prints a line for each uncovered band
        wanted = np.asarray(wavelengths, float)
        own_widths = _widths(self.wavelengths)
        widths = _widths(wanted) if len(wanted) > 1 else [np.median(own_widths)]
        with np.errstate(invalid="ignore"):  # bands that only touch
            weights = np.nan_to_num(BandResampler(self.wavelengths, wanted, own_widths, widths).matrix).T
        known = np.isfinite(self.spectra)
        shares = known @ weights
        first, last = self.wavelengths[[0, -1]] + own_widths[[0, -1]] * [-0.5, 0.5]
        covered = (shares > 0.5) & (wanted >= first) & (wanted <= last)
        sums = np.where(known, self.spectra, 0) @ weights
        return np.asarray(np.divide(sums, shares, out=np.full(sums.shape, np.nan), where=covered))


def _widths(centres: Array) -> Array:
    """Each band's spacing from its neighbours in the list, not counting a gap or a step backwards."""
    steps = np.abs(np.diff(centres))
    before, after = np.r_[steps[0], steps], np.r_[steps, steps[-1]]
    nearer, mean = np.minimum(before, after), (before + after) / 2
    widths = np.where(mean > 2 * nearer, nearer, mean)
    in_order = np.abs(np.sign(np.diff(centres)).sum()) >= len(steps) / 2
    if not in_order and len(distinct := np.unique(centres)) > 1:
        widths = np.interp(centres, distinct, _widths(distinct))
    return np.asarray(np.maximum(widths, SMALLEST_WIDTH))


def read_library(path: str | os.PathLike[str]) -> Library:
    """Either file of the pair will do."""
    with readable(path) as file:
        header = envi.header_of(file)
        if not envi.is_library(header) or header.integer("bands", 1) != 1:
            raise header.fault("is not an ENVI spectral library", "choose a library's .sli or .hdr file")
        count, bands = header.integer("lines", least=1), header.integer("samples", least=2)
        data, samples, _ = envi.raw_samples(file, header, (count, bands, 1))
        described = envi.description(header, bands, [])
    if (wavelengths := described.get("wavelengths")) is None:
        raise header.fault(f"does not list {bands} wavelengths", "add them to the header")
    names = [" ".join(name.split()) for name in header.text("spectra names").split(",") if name.strip()]
    if names and len(names) != count:
        raise header.fault(
            f"names {len(names)} spectra and holds {count}", "take any commas out of the names"
        )
    stored = np.asarray(samples)[..., 0]
    spectra = stored * described.get("gains", 1.0) + described.get("offsets", 0.0)
    spectra[described["no_data"].missing(stored)] = np.nan
    spectra[:, list(described.get("flagged_bands", ()))] = np.nan
    wavelengths, order = np.unique(wavelengths, return_index=True)
    if len(order) < 2:
        raise header.fault("gives every band the same wavelength", "correct the list")
    return Library(
        data.stem, tuple(names or (f"Spectrum {n + 1}" for n in range(count))), wavelengths, spectra[:, order]
    )
