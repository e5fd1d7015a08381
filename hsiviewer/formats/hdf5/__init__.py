"""HDF5 and NetCDF files."""
