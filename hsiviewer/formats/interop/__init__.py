"""Exchanging data with xarray, Spectral Python and GeoPandas. None is imported until it is needed."""
