"""Writing results as rasters, vectors, tables, pictures and a report."""
