"""Arrays in, arrays out: kernels, scaling, solvers, thresholds and the detectors."""
