"""The ways in which a job ends early."""

OUT_OF_MEMORY = "The machine ran out of memory; use fewer training pixels or bands, or close other programs."


class InputError(ValueError):
    """A problem that the user can correct. The message gives the cause, and then what to do about it.

    Example:
        try:
            hsiviewer.open_cube("absent.hdr")
        except hsiviewer.InputError as error:
            print(error)
    """


class Cancelled(Exception):
    """The job stopped because its `cancel` event was set.

    Example:
        import threading

        stop = threading.Event()
        try:
            hsiviewer.detect("scene.hdr", cancel=stop, progress=lambda done: stop.set())
        except hsiviewer.Cancelled:
            print("Stopped.")
    """
