"""A JSON file that states its format, as recipes and projects do. Reading one runs no code."""

import json
import os
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, PlainSerializer, ValidationError

from hsiviewer.algorithms.detectors.parameters import plain
from hsiviewer.analysis.recipe.migration import Fields
from hsiviewer.errors import InputError
from hsiviewer.formats.windows import check_name
from hsiviewer.formats.writing.files import staged

PortablePath = Annotated[Path, PlainSerializer(lambda path: path.as_posix(), when_used="json")]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def changed(self, **fields: Any) -> Self:
        """Returns a copy with these fields changed. Raises InputError if a value is not allowed."""
        try:
            return self.model_validate(dict(self) | fields)
        except ValidationError as error:
            raise plain(error) from None


class Versioned(Frozen):
    noun: ClassVar[str]
    migrations: ClassVar[tuple[Callable[[Fields], Fields], ...]]  # from format 1 to 2, from 2 to 3, and so on

    format: int

    @abstractmethod
    def to_json(self, folder: Path) -> str:
        """Returns the text of a file in `folder`, with paths that lead from there."""

    @abstractmethod
    def found_from(self, folder: Path) -> Self:
        """Returns a copy with those paths made absolute again."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file. An earlier one is replaced whole, or not at all."""
        file = Path(path)
        check_name(file)
        with staged(file.parent) as scratch:
            (scratch / file.name).write_text(self.to_json(file.parent), "utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a file that this release or any earlier one saved."""
        file = Path(path)
        try:
            return cls.from_json(file.read_text("utf-8-sig", errors="replace")).found_from(file.parent)
        except OSError as error:
            raise InputError(
                f"{file} cannot be read ({error.strerror}); check the name and the folder."
            ) from None
        except InputError as error:
            raise InputError(f"{file.name} is not a usable {cls.noun}: {error}") from None

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Reads the text of a file, and leaves its paths as they are written."""
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"Invalid JSON: {error}; correct it, or save it again.") from None
        try:
            return cls.model_validate(cls._migrated(fields) if isinstance(fields, dict) else fields)
        except ValidationError as error:
            raise plain(error) from None

    @classmethod
    def _migrated(cls, fields: Fields) -> Fields:
        newest = len(cls.migrations) + 1
        stated = str(fields.get("format", 1)).removesuffix(".0")
        if not stated.isdecimal() or len(stated) > 9 or not int(stated):
            raise InputError(f"Its format is {stated!r:.40}, and must be a whole number from 1; correct it.")
        if int(stated) > newest:
            raise InputError(
                f"It is in format {stated}, and this version reads up to format {newest}; update HSI Viewer."
            )
        try:
            for migrate in cls.migrations[int(stated) - 1 :]:
                fields = migrate(fields)
        except (AttributeError, LookupError, TypeError):
            raise InputError(f"Its fields are not those of format {stated}; save it again.") from None
        return fields | {"format": newest}
