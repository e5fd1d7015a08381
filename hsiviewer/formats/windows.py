"""The names and the lengths of path that Windows does not allow."""

import os
import re
from pathlib import Path

from hsiviewer.errors import InputError

IS_WINDOWS = os.name == "nt"
DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE)
FORBIDDEN = re.compile(r'[<>:"|?*\x00-\x1f]')
LONGEST_FOLDER = 247  # characters, unless long paths are turned on


def check_name(path: Path) -> None:
    """Raises InputError for a name that would send its data to a device or to a hidden stream."""
    if not IS_WINDOWS:
        return
    for name in path.parts[bool(path.anchor) :]:
        if DEVICE.fullmatch(name):
            raise InputError(f"Windows keeps the name {name} for a device; choose another name.")
        if sign := FORBIDDEN.search(name):
            raise InputError(f"Windows does not allow {sign[0]!r} in the name {name}; choose another name.")


def cause_of(error: OSError) -> str:
    """Windows reports a path that is too long as one that does not exist."""
    if IS_WINDOWS and isinstance(error, FileNotFoundError) and len(str(error.filename)) > LONGEST_FOLDER:
        return "the path is too long for Windows"
    return error.strerror or str(error)
