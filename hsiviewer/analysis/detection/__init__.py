"""Fitting a detector, scoring a cube with it, and listing the objects."""
