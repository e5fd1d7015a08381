"""The `key = value` text of an ENVI header."""

import re
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError

LARGEST = 16 << 20  # bytes
FIELD = re.compile(
    r"^([^=\n]*)=[ \t]*(?:\s*\{((?:[^{}]|\{[^{}]*\})*+)\}"
    r"|(?:array\()?\[((?:[^\[\]=]|\[[^\[\]]*\])*+)\](?=,\s*dtype|\)?[ \t]*$)"  # a list as Python prints it
    r"|(.*))",
    re.MULTILINE,
)


class Header:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > LARGEST:
            raise self.fault("is too large to be a header", "choose the cube's own .hdr file")
        text = path.read_text("utf-8-sig", errors="replace")
        if not text.lstrip().upper().startswith("ENVI"):
            raise self.fault("does not start with 'ENVI'", "choose an ENVI header, saved as plain UTF-8 text")
        text = re.sub(r"^[ \t]*;.*\n?", "", text, flags=re.MULTILINE)
        self._fields: dict[str, str] = {}
        for key, braced, bracketed, bare in FIELD.findall(text):
            name = " ".join(key.lower().replace("_", " ").split())
            if bare.startswith("{") and name != "description":
                raise self.fault(
                    f"never closes the brace of '{name}'", "it may be cut short, so copy it again"
                )
            self._fields[name] = (braced or bracketed.replace("'", "") or bare).strip()

    def fault(self, cause: str, cure: str) -> InputError:
        return InputError(f"{self.path.name} {cause}; {cure}.")

    def text(self, key: str) -> str:
        return self._fields.get(key, "")

    def required(self, key: str) -> str:
        if not self.text(key):
            raise self.fault(f"has no '{key}' field", "add it to the header")
        return self.text(key)

    def integer(self, key: str, default: int | None = None, least: int = 0) -> int:
        if default is not None and not self.text(key):
            return default
        text = self.required(key)
        values = self.numbers(key)
        if len(values) != 1 or not float(values[0]).is_integer() or values[0] < least:
            raise self.fault(f"gives '{key}' as {text!r:.40}", f"make it a whole number of at least {least}")
        return int(values[0])

    def numbers(self, key: str) -> Array:
        items = re.sub(r";.*|np\.\w+|[,'\"\[\]()]", " ", self.text(key)).split()
        try:
            return np.array([float(item) for item in items])
        except ValueError:
            raise self.fault(f"has something other than numbers in '{key}'", "correct the header") from None

    def number(self, key: str) -> float | None:
        values = self.numbers(key)
        if len(np.unique(values)) > 1:
            raise self.fault(
                f"gives '{key}' as {self.text(key)!r:.40}", "make it one number, with a decimal point"
            )
        return float(values[0]) if len(values) else None
