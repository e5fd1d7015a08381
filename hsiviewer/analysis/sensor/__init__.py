"""Finding the faults of the sensor in a cube, and correcting them for one run."""
