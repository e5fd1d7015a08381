"""The ways in which a job ends early."""

OUT_OF_MEMORY = "The machine ran out of memory; use fewer training pixels or bands, or close other programs."


class InputError(ValueError):
    """Something the user can mend. The message is one sentence: the cause, then the cure."""


class Cancelled(Exception):
    """The caller asked the job to stop."""
