"""The window. This is the only layer that imports Qt."""
