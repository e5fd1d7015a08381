"""ENVI's binary spectral libraries."""

from pathlib import Path

import numpy as np

from hsiviewer.formats.envi import reader as envi
from hsiviewer.formats.spectra.curves import Curves, full_scale, level_of, quantity_in


def read_envi_library(file: Path) -> Curves:
    """Either file of the pair will do."""
    header = envi.header_of(file)
    if not envi.is_library(header) or header.integer("bands", 1) != 1:
        raise header.fault("is not an ENVI spectral library", "choose a library's .sli or .hdr file")
    count = header.integer("lines", least=1)
    bands = header.integer("samples", least=2)
    _, samples, _ = envi.raw_samples(file, header, (count, bands, 1))
    described = envi.description(header, bands, [])
    if (wavelengths := described.get("wavelengths")) is None:
        raise header.fault(f"does not list {bands} wavelengths", "add them to the header")
    if not np.ptp(wavelengths):
        raise header.fault("gives every band the same wavelength", "correct the list")
    names = [" ".join(name.split()) for name in header.text("spectra names").split(",") if name.strip()]
    if names and len(names) != count:
        raise header.fault(
            f"names {len(names)} spectra and holds {count}", "take any commas out of the names"
        )
    stored = np.asarray(samples)[..., 0]
    spectra = stored * described.get("gains", 1.0) + described.get("offsets", 0.0)
    spectra[described["no_data"].missing(stored)] = np.nan
    spectra[:, list(described.get("flagged_bands", ()))] = np.nan
    quantity = quantity_in(described.get("units", ""))
    # ENVI writes a reflectance scale factor of 1 whatever the values are.
    if quantity == "reflectance" and full_scale(level_of(spectra)) != 1:
        quantity = ""
    names = names or [f"Spectrum {number + 1}" for number in range(count)]
    return Curves(names, wavelengths, spectra.astype(float), quantity, described.get("band_widths"))
