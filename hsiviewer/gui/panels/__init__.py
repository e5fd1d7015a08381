"""Panels call the workspace and redraw on its signals. They never call each other."""
