"""Search by spectrum: bringing spectra to a cube's bands and units, and naming materials."""
