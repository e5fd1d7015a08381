"""GeoTIFF and TIFF stacks."""
