"""Labels of `KEY = value` lines in nested groups, as PDS3, HDF-EOS and Landsat-style MTL files write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

STATEMENT = re.compile(
    r'/\*.*?\*/|^[ \t]*(\^?[\w:]+)[ \t]*(?:=\s*("[^"]*"|\([^()]*\)|\{[^{}]*\}|[^\n]*?(?=/\*|$)))?',
    re.MULTILINE | re.DOTALL,
)
NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE)


@dataclass
class Group:
    name: str = ""
    values: dict[str, str] = field(default_factory=dict)  # by key, in capitals
    groups: list["Group"] = field(default_factory=list)

    def walk(self) -> Iterator["Group"]:
        """Yields this group and every group within it."""
        waiting = [self]
        while waiting:
            yield (group := waiting.pop())
            waiting += reversed(group.groups)

    def text(self, key: str) -> str:
        """Returns the first value of this key, in this group or one within it."""
        found = (group.values[key] for group in self.walk() if key in group.values)
        return next(found, "").strip("\"'")

    def numbers(self, key: str) -> list[float]:
        return [float(number) for number in NUMBER.findall(re.sub(r"<.*?>", "", self.text(key)))]

    def number(self, key: str, default: float) -> float:
        return next(iter(self.numbers(key)), default)


def parse_label(text: str) -> Group:
    opened = [Group()]
    for statement in STATEMENT.finditer(text):
        key = (statement[1] or "").upper()
        value = (statement[2] or "").strip()
        if key == "END":
            break
        if key in ("OBJECT", "GROUP"):
            opened[-1].groups.append(group := Group(value.upper()))
            opened.append(group)
        elif key in ("END_OBJECT", "END_GROUP") and len(opened) > 1:
            opened.pop()
        elif key:
            opened[-1].values[key] = value
    return opened[0]
