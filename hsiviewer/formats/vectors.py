"""Layers of polygons with attributes: GeoPackage, GeoJSON and shapefile."""

import errno
import io
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.georeferencing import reprojected
from hsiviewer.formats.reading import first_bytes
from hsiviewer.imaging.maps.georeference import is_geographic

LONGITUDE_LATITUDE = "EPSG:4326"
DRIVERS = {".gpkg": "GPKG", ".geojson": "GeoJSON", ".json": "GeoJSON", ".shp": "ESRI Shapefile"}
SIGNATURES = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}


@dataclass(frozen=True)
class Layer:
    outlines: Array  # shapely geometries
    columns: Mapping[str, Array]
    crs: str | None


def merged(layers: Sequence[Layer]) -> Layer:
    """Returns one layer, in the coordinate system that these share, or else in longitude and latitude."""
    columns = stacked([layer.columns for layer in layers])
    crs = layers[0].crs
    if any(layer.crs != crs for layer in layers):
        crs = LONGITUDE_LATITUDE
        columns = {name: column for name, column in columns.items() if name not in ("x", "y")}
    return Layer(np.concatenate([_outlines_in(crs, layer) for layer in layers]), columns, crs)


def stacked(tables: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Returns the rows of all these tables. A column is blank for the tables that lack it."""
    lengths = [len(next(iter(table.values()))) for table in tables]
    kinds = {
        name: column.dtype.kind
        for table in sorted(tables, key=len, reverse=True)
        for name, column in table.items()
    }
    blanks = {"O": np.array("", object), "U": np.array(""), "M": np.datetime64("NaT", "s")}
    return {
        name: np.concatenate(
            [
                table.get(name, np.full(length, blanks.get(kind, np.nan)))
                for table, length in zip(tables, lengths, strict=True)
            ]
        )
        for name, kind in kinds.items()
    }


def _outlines_in(crs: str | None, layer: Layer) -> Array:
    try:
        return np.asarray(reprojected(layer.outlines, layer.crs, crs))
    except ValueError:  # its map is not of the Earth, so its rows go without outlines
        return np.full(len(layer.outlines), None)


def write_layer(path: Path, name: str, layer: Layer) -> None:
    """Writes the format that the suffix names. GeoJSON is reprojected to longitude and latitude."""
    from pyogrio.raw import write

    driver = DRIVERS[path.suffix.lower()]
    if driver == "GeoJSON" and layer.crs is None:
        raise InputError("GeoJSON needs a coordinate system, and this cube has none; use another format.")
    options: dict[str, dict[str, Any]] = {
        "GeoJSON": {"layer_options": {"RFC7946": "YES", "COORDINATE_PRECISION": 10}},
        "GPKG": {"dataset_options": {"VERSION": "1.2"}},  # older GIS programs warn about later ones
    }

    outlines = layer.outlines
    if driver == "GeoJSON" and is_geographic(layer.crs) and (shapely.bounds(outlines)[:, 2] > 360).any():
        outlines = shapely.transform(
            outlines, lambda points: points - [360, 0]
        )  # GDAL drops ground beyond 360°

    def write_to(target: str | io.BytesIO) -> None:
        write(
            target,
            shapely.to_wkb(outlines),
            [_encodable(column) for column in layer.columns.values()],
            list(layer.columns),
            layer=name,
            driver=driver,
            geometry_type="MultiPolygon",
            promote_to_multi=True,
            crs=layer.crs,
            **options.get(driver, {}),
        )

    # GDAL can miss a full disk, so Python writes what it can, and a shapefile's several files are read back.
    with _ogr(OSError(errno.EIO, f"{path.name} could not be written whole")):
        if driver != "ESRI Shapefile":
            write_to(memory := io.BytesIO())
            path.write_bytes(memory.getbuffer())
            return
        with tempfile.TemporaryDirectory() as folder:
            write_to(str(draft := Path(folder, f"layer{path.suffix}")))
            if not _arrived(draft, layer):
                raise ValueError(path)
            for part in draft.parent.iterdir():
                path.with_suffix(part.suffix).write_bytes(part.read_bytes())


def _encodable(column: Array) -> Array:
    """A file name that is not UTF-8 cannot go into a layer as it is."""
    if column.dtype != object:
        return column
    cells = [cell.encode(errors="replace").decode() if isinstance(cell, str) else cell for cell in column]
    return np.array(cells, object)


def _arrived(shapefile: Path, layer: Layer) -> bool:
    [back] = read_layers(shapefile)
    return (
        all(part.stat().st_size for part in shapefile.parent.iterdir())
        and list(back.columns) == list(layer.columns)
        and (back.crs is None) == (layer.crs is None)
        and np.array_equal(*(shapely.get_num_coordinates(each.outlines) for each in (back, layer)))
    )


def read_layers(path: Path) -> list[Layer]:
    """Reads every layer of a GeoPackage or a shapefile."""
    from pyogrio import list_layers
    from pyogrio.raw import read

    damaged = InputError(f"{path.name} is damaged or lacks its companion files; save it again from your GIS.")
    # GDAL goes by content, and would follow a file of another kind to wherever that points.
    if not first_bytes(path, 16).startswith(SIGNATURES[path.suffix.lower()]):
        raise damaged
    with _ogr(damaged), _plainly_named(path) as source:
        found = [read(source, layer=name, force_2d=True) for name, kind in list_layers(source) if kind]
        return [
            Layer(
                shapely.from_wkb(wkb, "ignore"), dict(zip(meta["fields"], values, strict=True)), meta["crs"]
            )
            for meta, _, wkb, values in found
        ]


@contextmanager
def _plainly_named(path: Path) -> Iterator[str]:
    """pyogrio takes "!" for the way into an archive, and needs UTF-8. Other names are read from a copy."""
    if "!" not in str(path.absolute()) and str(path.absolute()).isprintable():
        yield str(path.absolute())
        return
    with tempfile.TemporaryDirectory() as folder:
        for part in path.parent.iterdir():
            if part.stem == path.stem and part.is_file():
                shutil.copyfile(part, Path(folder, f"layer{part.suffix}"))
        yield str(Path(folder, f"layer{path.suffix}"))


@contextmanager
def _ogr(failure: Exception) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of layers without a coordinate system
            yield
    except (OSError, MemoryError):
        raise
    except Exception:  # pyogrio has no one kind of error for a damaged file
        raise failure from None
