"""How good a result is: against the truth, another run, or simulated targets."""
