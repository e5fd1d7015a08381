"""The scenes of the open project: opening them, running them, and queueing their candidates."""
