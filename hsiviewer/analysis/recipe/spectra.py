"""The spectra that a search looks for, held whole so that a recipe replays without their library."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.recipe.versioned import Frozen
from hsiviewer.errors import InputError
from hsiviewer.formats.spectra.curves import Quantity, level_of
from hsiviewer.formats.spectra.library import Library

MOST_SPECTRA = 200
Positive = Annotated[float, Field(gt=0)]


class Spectra(Frozen):
    """Named spectra with their own wavelengths and units. Each run brings them to its cube's."""

    names: tuple[str, ...]
    values: tuple[tuple[float | None, ...], ...]  # None is no-data
    wavelengths: tuple[Positive, ...] | None = None  # nm; without them, a value for each band of the cube
    band_widths: tuple[Positive, ...] | None = None
    quantity: Quantity = ""
    library: str = ""  # the name of the one that they come from
    notes: tuple[str, ...] = ()  # from reading that library
    level: Positive | None = None  # how high that whole library runs, or the scene that they come from
    from_image: bool = False

    @model_validator(mode="after")
    def _rectangular(self) -> Self:
        lengths = {len(row) for row in (*self.values, self.wavelengths, self.band_widths) if row is not None}
        if not self.names or len(self.names) != len(self.values) or len(lengths) > 1 or not min(lengths):
            raise ValueError("Each spectrum needs a name, and a value for each wavelength; correct them.")
        return self

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        values: Array,
        wavelengths: Array | None = None,
        band_widths: Array | None = None,
        **fields: Any,
    ) -> Self:
        """Returns the spectra of a (n, samples) array that has NaN for no-data."""
        if len(values) > MOST_SPECTRA:
            raise InputError(
                f"There are {len(values):,} spectra, and one search takes up to {MOST_SPECTRA}; "
                "choose the materials to look for."
            )
        return cls(
            names=tuple(names),
            values=np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist(),
            wavelengths=None if wavelengths is None else wavelengths.tolist(),
            band_widths=None if band_widths is None else band_widths.tolist(),
            **fields,
        )

    @classmethod
    def given(cls, value: Any) -> Self:
        """Returns the spectra of a Library, or of a (bands,) or (n, bands) array."""
        if isinstance(value, Library):
            level = value.level or level_of(value.cleaned)
            return cls.of(
                value.names,
                value.spectra,
                value.wavelengths,
                value.band_widths,
                quantity=value.quantity,
                library=value.name,
                notes=value.notes,
                level=level if level > 0 else None,
            )
        try:
            values: Array = np.atleast_2d(np.ma.filled(np.ma.asarray(value, float), np.nan))
        except (TypeError, ValueError):
            raise InputError(
                "The spectra must be an array of numbers, or a library from read_library."
            ) from None
        if values.ndim > 2 or not values.size:
            raise InputError(f"The spectra have shape {values.shape}; give (bands,) or (n, bands).")
        return cls.of([f"Spectrum {number + 1}" for number in range(len(values))], values)

    def as_library(self) -> Library:
        """Returns them as arrays. The wavelengths of examples keep the order of their cube's bands."""
        return Library(
            self.library,
            self.names,
            None if self.wavelengths is None else np.array(self.wavelengths),
            np.array(self.values, float),
            self.quantity,
            None if self.band_widths is None else np.array(self.band_widths),
            self.notes,
            self.level,
        )

    @property
    def title(self) -> str:
        """A few words for them, such as a run's title needs."""
        if len(self.names) == 1:
            return self.names[0]
        return f"{len(self.names)} spectra" + (f" of the library {self.library}" if self.library else "")
