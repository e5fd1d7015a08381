"""Regions as outlines with attributes, whichever file they are kept in."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
import shapely

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.georeferencing import outlines, shapes_on
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.region import COLOURS, Region, Role

MOST_NAMED = 50  # a file with more names holds labels of objects, not of regions
MOST_LISTED = 5
CHANNELS = re.compile(r"\W*(\d{1,3})\W+(\d{1,3})\W+(\d{1,3})\W*")


@dataclass(frozen=True)
class Feature:
    geometry: Any  # None if it is missing or damaged
    attributes: Mapping[str, Any]
    crs: str | None = None
    in_pixels: bool = False


class Unread(str):
    """A note that the regions lack something that the file marks on the image."""


def described(attributes: Mapping[str, Any], name: str, number: int = 0) -> dict[str, Any]:
    """What attributes say of a region's name, colour and role. `name` and `number` choose the defaults."""
    found = {str(key).lower(): str(value) for key, value in attributes.items() if value not in (None, "")}
    colour = found.get("colour") or found.get("color") or found.get("class_clrs", "")
    if channels := CHANNELS.fullmatch(colour):  # as ENVI writes it
        colour = "#" + "".join(f"{int(channel):02x}" for channel in channels.groups())
    role = found.get("role", "").lower()
    name = found.get("name") or found.get("class_name") or found.get("label") or name
    return {
        "name": name.encode(errors="replace").decode(),
        "colour": colour if re.fullmatch("#[0-9a-fA-F]{6}", colour) else COLOURS[number % len(COLOURS)],
    } | ({"role": role} if role in get_args(Role) else {})


def as_regions(path: Path, features: Sequence[Feature], cube: Cube) -> tuple[list[Region], list[str]]:
    """The regions, and notes on what was skipped."""
    if cube.crs is None and any(feature.crs for feature in features):
        raise InputError(
            f"{path.name} is in map coordinates, and {cube.name} has no coordinate system to place it by; "
            "give a mask image of the cube's size."
        )
    regions = []
    shapeless = []
    outside = []
    for number, (name, group) in enumerate(_grouped(path, features)):
        parts = np.array([part for feature in group for part in _parts(feature.geometry)], object)
        usable = parts[shapely.get_dimensions(parts) != 1]
        if len(usable) < len(parts) or any(feature.geometry is None for feature in group):
            shapeless.append(name)
        shapes = shapes_on(cube, shapely.GeometryCollection(list(usable)), group[0].crs, group[0].in_pixels)
        if shapes:
            look = described(group[0].attributes, name, number)
            regions.append(Region.model_validate(look | {"name": name, "shapes": shapes}))
        elif len(usable) or name not in shapeless:
            outside.append(name)
    notes: list[str] = []
    if shapeless:
        notes.append(Unread(f"Skipped in {path.name}, as neither polygons nor points: {listed(shapeless)}."))
    if outside:
        notes.append(f"Skipped in {path.name}, as off the image: {listed(outside)}.")
    if cube.crs and not all(feature.crs or feature.in_pixels for feature in features):
        notes.append(f"{path.name} names no coordinate system, so it was taken to be the cube's.")
    if not regions:
        cause = "lies wholly off the image" if outside else "holds no polygon or point"
        raise InputError(f"{path.name} {cause}; choose a file of areas on {cube.name}.")
    return regions, notes


def _grouped(path: Path, features: Sequence[Feature]) -> list[tuple[str, list[Feature]]]:
    """Features of one name make one region, unless they have a colour or role of their own, as ours do."""
    looks = [described(feature.attributes, path.stem) for feature in features]
    too_many = len({look["name"] for look in looks if "role" not in look}) > MOST_NAMED
    groups: dict[tuple[object, ...], tuple[str, list[Feature]]] = {}
    for number, (feature, look) in enumerate(zip(features, looks, strict=True)):
        name = path.stem if too_many and "role" not in look else look["name"]
        alone = "role" in look and "colour" in feature.attributes
        key = number if alone else None, name, look.get("role"), feature.crs, feature.in_pixels
        groups.setdefault(key, (name, []))[1].append(feature)
    return list(groups.values())


def _parts(geometry: Any) -> list[Any]:
    if geometry is None or geometry.is_empty:
        return []
    return [part for g in geometry.geoms for part in _parts(g)] if hasattr(geometry, "geoms") else [geometry]


def listed(names: Iterable[str]) -> str:
    quoted = [f"'{' '.join(name.split())}'" for name in dict.fromkeys(names)]
    more = len(quoted) - MOST_LISTED
    return ", ".join(quoted[:MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def pixel_edges(regions: Sequence[Region], cube: Cube, place: Georeference | None) -> Array:
    """Outlines that follow the regions' pixels, so that any program gets the same pixels from them."""
    return np.array(
        [outlines(region.mask(cube.shape).view(np.uint8), 1, place)[0] for region in regions], object
    )
