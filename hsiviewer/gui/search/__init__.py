"""Search by spectrum in the window: finding more like this, and the spectral library."""
