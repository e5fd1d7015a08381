"""Region files: vectors, masks and ENVI's ROI XML."""
