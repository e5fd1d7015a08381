"""Writing rasters and tables so that a failure or a second writer harms no file."""
