"""Showing the sensor corrections of a run."""
