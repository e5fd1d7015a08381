"""Spectral libraries and lists of wavelengths."""
