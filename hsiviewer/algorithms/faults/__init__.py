"""Telling the faults of a sensor from the ground, on arrays alone."""
