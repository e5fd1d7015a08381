"""A JSON file that states its format, as recipes and projects do. Reading one runs no code."""

import os
from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from hsiviewer.algorithms.detectors.parameters import plain
from hsiviewer.errors import InputError
from hsiviewer.formats.writing.files import staged


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Versioned(Frozen):
    noun: ClassVar[str]

    format: int = 1

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, fields: Any) -> Any:
        """Before the fields are read, since a later format may have others."""
        known = cls.model_fields["format"].default
        if isinstance(fields, dict) and (number := fields.get("format", known)) != known:
            raise ValueError(
                f"It is in format {number}, and this version reads format {known}; update HSI Viewer."
            )
        return fields

    @abstractmethod
    def to_json(self, folder: Path) -> str:
        """With paths that lead from `folder`."""

    @abstractmethod
    def found_from(self, folder: Path) -> Self:
        """With those paths made absolute again."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """The file is replaced whole, or not at all."""
        file = Path(path)
        with staged(file.parent) as scratch:
            (scratch / file.name).write_text(self.to_json(file.parent), "utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        file = Path(path)
        try:
            return cls.model_validate_json(file.read_text("utf-8-sig", errors="replace")).found_from(
                file.parent
            )
        except OSError as error:
            raise InputError(
                f"{file} cannot be read ({error.strerror}); check the name and the folder."
            ) from None
        except ValidationError as error:
            raise InputError(f"{file.name} is not a usable {cls.noun}: {plain(error)}") from None
