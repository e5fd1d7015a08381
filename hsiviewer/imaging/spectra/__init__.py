"""What can be read off spectra for display: noise, the continuum, and gaps in a sensor's coverage."""
