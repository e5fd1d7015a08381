"""The options that correct what a file leaves out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self, TypeVar

import click
import numpy as np

from hsiviewer.cli.options import band_indexes
from hsiviewer.formats.references import with_references
from hsiviewer.formats.regions.files import read_area
from hsiviewer.formats.spectra.wavelengths import read_wavelengths
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.shapes import Pixels

Command = TypeVar("Command", bound=Callable[..., Any])
OPTIONS = (
    click.option("--no-data", type=float, metavar="VALUE", help="A stored value that marks missing data."),
    click.option("--valid-mask", type=Path, metavar="FILE", help="Only pixels inside this have data."),
    click.option("--cloud-mask", type=Path, metavar="FILE", help="Pixels inside this have no data."),
    click.option("--bad-bands", metavar="LIST", help="Band numbers from 1 to leave out, such as 1-4,108."),
    click.option("--wavelengths", type=Path, metavar="FILE", help="A text or CSV list, one for each band."),
    click.option("--white", type=Path, metavar="FILE", help="A white reference, to give reflectance."),
    click.option("--dark", type=Path, metavar="FILE", help="A dark reference, to subtract."),
)


def mend_options(command: Command) -> Command:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class MendOptions:
    no_data: float | None
    valid_mask: Path | None
    cloud_mask: Path | None
    bad_bands: str | None
    wavelengths: Path | None
    white: Path | None
    dark: Path | None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        return cls(*(options.pop(field.name) for field in fields(cls)))

    @property
    def files(self) -> list[Path]:
        return [
            file
            for file in (self.valid_mask, self.cloud_mask, self.wavelengths, self.white, self.dark)
            if file
        ]

    def mends(self, cube: Cube) -> Mends:
        masked = np.zeros(cube.shape[:2], bool)
        if self.valid_mask:
            masked |= ~read_area(self.valid_mask, cube)
        if self.cloud_mask:
            masked |= read_area(self.cloud_mask, cube)
        listed = read_wavelengths(self.wavelengths, cube.shape[2]) if self.wavelengths else None
        mends = Mends(
            # NaN and the infinities are no-data already.
            no_data=self.no_data if self.no_data is not None and math.isfinite(self.no_data) else None,
            masked=Pixels.of(masked) if self.valid_mask or self.cloud_mask else None,
            bad_bands=tuple(band_indexes(self.bad_bands) or ()),
            wavelengths=None if listed is None else tuple(listed.tolist()),
        )
        return with_references(mends, self.white, self.dark)
