"""Reading the text of band math into a tree. The text is never run as Python."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import reduce
from typing import Any, NamedTuple, NoReturn

import numpy as np

from hsiviewer.errors import InputError

LONGEST_TEXT = 500  # characters
DEEPEST = 60  # brackets and signs within each other
INDEXES = {
    "ndvi": "(R860 - R650) / (R860 + R650)",
    "ndwi": "(R560 - R860) / (R560 + R860)",
}
PRESETS = {
    "vegetation": f"{INDEXES['ndvi']} > 0.4",
    "water": f"{INDEXES['ndwi']} > 0.1",
    "shadow": "(R560 + R650 + R860) / median(R560 + R650 + R860) < 0.4",
    "cloud": "min(R470 / median(R470), R650 / median(R650), R860 / median(R860)) > 2",
}
COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
LOGIC = {"or": np.logical_or, "and": np.logical_and, "not": np.logical_not}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "log": np.log,
    "log10": np.log10,
    "exp": np.exp,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "mean": lambda *values: sum(values) / len(values),
}
OF_SEVERAL = ("min", "max", "mean")
ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
OPERATIONS: dict[str, Callable[..., Any]] = {
    **COMPARISONS,
    **LOGIC,
    **FUNCTIONS,
    **ARITHMETIC,
    "negative": np.negative,
}
BINDING = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6, "^": 8}
NOT_BINDING = 3
SIGN_BINDING = 7
SPELLINGS = {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "~": "not", "**": "^", "=": "=="}
SPELLINGS |= {"≤": "<=", "≥": ">=", "×": "*", "−": "-", "–": "-"}  # as pasted from a paper
SPELLINGS |= {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}  # as in ENVI
NUMBER = r"(?:\d+\.?\d*|\.\d+)"
TOKEN = re.compile(
    rf"{NUMBER}(?:e[-+]?\d+)?|r{NUMBER}|[a-z_]\w*|[<>=!]=|\*\*|&&|\|\||\S", re.ASCII | re.IGNORECASE
)


@dataclass(frozen=True)
class Term:
    """An operation on its `parts`, or else a "number", a "wavelength" in nm or a "band" from 1."""

    kind: str
    parts: tuple["Term", ...] = ()
    value: float = 0.0

    @property
    def is_condition(self) -> bool:
        return self.kind in COMPARISONS or self.kind in LOGIC


class Token(NamedTuple):
    word: str  # empty at the end of the text
    place: int


def parse(text: str) -> Term:
    """Returns the tree of an expression. Raises InputError, which names the place, at the first mistake."""
    if not text.strip():
        raise InputError("The expression is empty; write one such as R860 / R650 > 3.")
    if len(text) > LONGEST_TEXT:
        raise InputError(f"The expression is longer than {LONGEST_TEXT:,} characters; shorten it.")
    return _Parser(text).whole()


def parse_condition(text: str) -> Term:
    """Does `parse`, for an expression that must be true or false at each pixel."""
    term = parse(text)
    if not term.is_condition:
        raise InputError("A mask must be true or false at each pixel; add a comparison, such as > 0.4.")
    return term


def split_threshold(text: str) -> tuple[str, str, float] | None:
    """Returns the index, the comparison and the number of a text such as "R860 / R650 > 3", or None."""
    term = parse(text)
    found = re.fullmatch(
        rf"(.*\S)\s*([<>]=?)\s*(-?{NUMBER}(?:e[-+]?\d+)?)\s*", text, re.DOTALL | re.IGNORECASE
    )
    return (found[1], found[2], float(found[3])) if found and term.kind in COMPARISONS else None


class _Parser:
    """Precedence climbing, which checks as it goes that numbers and conditions are not mixed up."""

    def __init__(self, text: str) -> None:
        self._text = text
        words = [(found[0].lower(), found.start()) for found in TOKEN.finditer(re.sub(r"\s", " ", text))]
        self._tokens = [
            Token("", len(text)),
            *(Token(SPELLINGS.get(word, word), at) for word, at in words[::-1]),
        ]

    def whole(self) -> Term:
        term = self._expression(0, 0)
        if self._next.word:
            self._unexpected()
        return term

    @property
    def _next(self) -> Token:
        return self._tokens[-1]

    def _expression(self, least: int, depth: int) -> Term:
        if depth > DEEPEST:
            raise InputError("The expression has too many brackets or signs within each other; simplify it.")
        left = self._operand(depth + 1)
        compared: Term | None = None
        while BINDING.get(self._next.word, 0) > least:
            token = self._tokens.pop()
            right = self._expression(BINDING[token.word] - (token.word == "^"), depth + 1)
            if compared and token.word in COMPARISONS:  # as in 0.2 < ndvi < 0.5
                left = Term("and", (left, self._applied(token, compared, right)))
            else:
                left = self._applied(token, left, right)
            compared = right if token.word in COMPARISONS else None
        return left

    def _operand(self, depth: int) -> Term:
        token = self._tokens.pop()
        word = token.word
        if re.match(NUMBER, word, re.ASCII):
            return Term("number", value=float(word))
        if re.fullmatch(rf"r{NUMBER}|b\d+", word, re.ASCII):
            return Term("wavelength" if word[0] == "r" else "band", value=float(word[1:]))
        if word in INDEXES | PRESETS:
            return parse((INDEXES | PRESETS)[word])
        if word == "not":
            return self._applied(token, self._expression(NOT_BINDING, depth))
        if word in ("+", "-"):
            signed = self._applied(token, self._expression(SIGN_BINDING, depth))
            return signed.parts[0] if word == "+" else Term("negative", signed.parts)
        if word == "(":
            inner = self._expression(0, depth)
            self._close(token)
            return inner
        if word in FUNCTIONS or word == "median":
            return self._call(token, depth)
        if not word:
            raise InputError("The expression ends too soon; add a number, or a wavelength such as R860.")
        if word.isidentifier() and word not in LOGIC:
            close = get_close_matches(word, [*INDEXES, *PRESETS, *FUNCTIONS, "median"], 1)
            advice = "write R860 for a wavelength in nm, or B12 for a band number"
            raise self._mistake(
                token, "is not a known name", f"did you mean {close[0]}?" if close else f"{advice}."
            )
        raise self._mistake(token, "is out of place", "put a number, or a wavelength such as R860, there.")

    def _call(self, name: Token, depth: int) -> Term:
        if self._next.word != "(":
            raise self._mistake(name, "is a function", f"write {name.word}(...).")
        opening = self._tokens.pop()
        parts = [self._expression(0, depth)]
        while self._next.word == ",":
            self._tokens.pop()
            parts.append(self._expression(0, depth))
        self._close(opening)
        if name.word in OF_SEVERAL and len(parts) < 2:
            raise self._mistake(name, "takes two or more values", "separate them with commas.")
        if name.word not in OF_SEVERAL and len(parts) > 1:
            raise self._mistake(
                name, "takes one value", "remove the others, and write decimals with a point."
            )
        return self._applied(name, *parts)

    def _close(self, opening: Token) -> None:
        if not self._next.word:
            raise self._mistake(opening, "is never closed", "add a closing bracket.")
        if self._next.word != ")":
            self._unexpected()
        self._tokens.pop()

    def _applied(self, token: Token, *parts: Term) -> Term:
        if token.word in LOGIC and not all(part.is_condition for part in parts):
            raise self._mistake(
                token, "needs conditions", "compare each value with something, as in R860 > 0.3."
            )
        if token.word not in LOGIC and any(part.is_condition for part in parts):
            raise self._mistake(
                token, "needs numbers, but has a condition", "join conditions with and, or, and not."
            )
        return Term(token.word, parts)

    def _unexpected(self) -> NoReturn:
        token = self._next
        if token.word == ")":
            raise self._mistake(token, "has no opening bracket", "add one, or remove this one.")
        if token.word == ",":
            raise self._mistake(token, "is out of place", "write decimals with a point, as in 0.4.")
        raise self._mistake(token, "is out of place", "put an operator such as +, *, / or > there.")

    def _mistake(self, token: Token, problem: str, advice: str) -> InputError:
        typed = TOKEN.match(self._text, token.place)
        assert typed
        return InputError(
            f"In the expression, {typed[0][:30]!r} at character {token.place + 1} {problem}; {advice}"
        )
