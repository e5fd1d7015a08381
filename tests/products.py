"""Writers of TIFF, HDF5 and sensor products, each to its documented layout. Cubes are (rows, cols, bands)."""

import struct
import warnings

import h5py
import numpy as np
import rasterio
from PIL import Image
from rasterio.crs import CRS

from tests.scenes import write_envi

GRID = (500_000.0, 30.0, 0.0, 4_100_000.0, 0.0, -30.0)
UTM = "EPSG:32633"
EMIT_GRID = (-116.5, 0.0005, 0.0, 32.8, 0.0, -0.0005)
ENMAP = "ENMAP01-____L2A-DT0000001_20220724T104526Z_008_V010302_20230628T165614Z"


def write_tiff(path, cube, grid=GRID, describe=None, **options):
    """`options` are GDAL's, such as compress="deflate", tiled=True. `describe` is given the open dataset."""
    rows, cols, bands = cube.shape
    place = {"crs": UTM, "transform": rasterio.Affine.from_gdal(*grid)} if grid else {}
    with (
        warnings.catch_warnings(action="ignore"),
        rasterio.open(path, "w", "GTiff", cols, rows, bands, dtype=cube.dtype, **place, **options) as dataset,
    ):
        for top in range(0, rows, 256):
            block = cube[top : top + 256]
            dataset.write(np.moveaxis(block, 2, 0), window=((top, top + len(block)), (0, cols)))
        if describe:
            describe(dataset)
    return path


def write_stack(path, pages, **options):
    """One page for each (rows, cols) array. `options` are Pillow's."""
    first, *others = (Image.fromarray(np.ascontiguousarray(page)) for page in pages)
    first.save(path, "TIFF", save_all=True, append_images=others, **options)
    return path


def write_hdf5(path, cube, name="cube", attributes=None, others=None, **options):
    """`options` are h5py's, such as chunks=(64, 64, 16), compression="gzip"."""
    with h5py.File(path, "w") as file:
        file.create_dataset(name, data=cube, **options).attrs.update(attributes or {})
        for key, value in (others or {}).items():
            file[key] = value
    return path


def write_matlab_73(path, variables, **options):
    def store(group, name, value):
        if isinstance(value, dict):
            struct = group.create_group(name)
            for key, member in value.items():
                store(struct, key, member)
            return
        array = np.atleast_2d(value)
        array = array.astype(np.uint8) if array.dtype == bool else array
        kind = {"float64": "double", "float32": "single"}.get(array.dtype.name, array.dtype.name)
        dataset = group.create_dataset(name, data=array.T, **(options if array.size > 1000 else {}))
        dataset.attrs["MATLAB_class"] = np.bytes_(kind)

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            store(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


def write_lan(path, cube, magic=b"HEAD74", corner=(0, 0, 0, 0)):
    """The cube's type gives the packing and the byte order."""
    rows, cols, bands = cube.shape
    order = ">" if cube.dtype.str[0] == ">" else "<"
    layout = f"{order}6s2h6x2{'i' if magic == b'HEAD74' else 'f'}88x4f"
    header = struct.pack(layout, magic, 2 * (cube.itemsize - 1), bands, cols, rows, *corner)
    path.write_bytes(header + cube.transpose(0, 2, 1).tobytes())
    return path


def write_neon(path, cube, wavelengths, **options):
    metadata = {
        "Spectral_Data/Wavelength": wavelengths,
        "Coordinate_System/EPSG Code": "32633",
        "Coordinate_System/Map_Info": "UTM, 1, 1, 5e5, 4.1e6, 30, 30, 33, North, WGS-84, units=Meters, 0",
        "Ancillary_Imagery/Weather_Quality_Indicator": np.zeros((*cube.shape[:2], 3), np.uint8),
    }
    others = {f"SITE/Reflectance/Metadata/{name}": value for name, value in metadata.items()}
    attributes = {"Scale_Factor": 10000.0, "Data_Ignore_Value": -9999.0}
    return write_hdf5(path, cube, "SITE/Reflectance/Reflectance_Data", attributes, others, **options)


def _name_axes(dataset, scales):
    """As NetCDF does. `scales` maps each dimension's path to its coordinates."""
    for dimension, (name, values) in zip(dataset.dims, scales.items(), strict=True):
        scale = dataset.file.create_dataset(name, data=values)
        scale.make_scale()
        dimension.attach_scale(scale)


def write_emit(path, cube, wavelengths, good, lookup, **options):
    """`lookup` is (2, grid rows, grid cols): the row and the column in each cell, from 1."""
    with h5py.File(path, "w") as file:
        file.attrs.update(geotransform=EMIT_GRID, spatial_ref=CRS.from_epsg(4326).to_wkt())
        dataset = file.create_dataset("reflectance", data=cube, **options)
        dataset.attrs["_FillValue"] = np.float32([-9999])
        _name_axes(
            dataset, dict(zip(("downtrack", "crosstrack", "bands"), map(np.zeros, cube.shape), strict=True))
        )
        file["sensor_band_parameters/good_wavelengths"] = np.uint8(good)
        file["sensor_band_parameters/wavelengths"] = np.float32(wavelengths)
        file["location/glt_y"], file["location/glt_x"] = np.int32(lookup)
    return path


def write_aviris3(path, cube, wavelengths, axes=(2, 0, 1), left=GRID[0], **options):
    scales = [
        ("northing", GRID[3] - 30 * (np.arange(cube.shape[0]) + 0.5)),
        ("easting", left + 30 * (np.arange(cube.shape[1]) + 0.5)),
        ("reflectance/wavelength", wavelengths),
    ]
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("reflectance/reflectance", data=cube.transpose(axes), **options)
        dataset.attrs.update(_FillValue=np.float32([-9999]), grid_mapping="transverse_mercator")
        _name_axes(dataset, dict(scales[axis] for axis in axes))
        file.create_dataset("transverse_mercator", (), "S1").attrs.update(
            spatial_ref=CRS.from_string(UTM).to_wkt(), GeoTransform=" ".join(map(str, GRID))
        )
    return path


def write_prisma(path, cube, wavelengths, visible, centred=True, **options):
    """The first `visible` bands span 0 to 1 and the others 0.1 to 0.6. Each sensor gets an unused band."""
    rows, cols, _ = cube.shape
    inset = 15 * centred
    with h5py.File(path, "w") as file:
        for sensor, own, (low, high) in (
            ("Vnir", np.s_[:visible], (0, 1)),
            ("Swir", np.s_[visible:], (0.1, 0.6)),
        ):
            stored = np.pad(cube[..., own][..., ::-1], ((0, 0), (0, 0), (1, 0))).transpose(0, 2, 1)
            name = f"HDFEOS/SWATHS/PRS_L2D_HCO/Data Fields/{sensor.upper()}"
            file.create_dataset(f"{name}_Cube", data=stored, **options)
            file.create_dataset(f"{name}_PIXEL_L2_ERR_MATRIX", stored.shape, np.uint8)
            file.attrs[f"List_Cw_{sensor}"] = np.float32([0, *wavelengths[own][::-1]])
            file.attrs.update({f"L2Scale{sensor}Min": low, f"L2Scale{sensor}Max": high})
        file.attrs.update(
            Epsg_Code=32633,
            Product_ULcorner_easting=GRID[0] + inset,
            Product_ULcorner_northing=GRID[3] - inset,
            Product_LRcorner_easting=GRID[0] + 30 * cols - inset,
            Product_LRcorner_northing=GRID[3] - 30 * rows + inset,
        )
    return path


def write_enmap_metadata(folder, wavelengths, gains, offsets):
    bands = "".join(
        f'<bandID number="{number}"><wavelengthCenterOfBand>{centre}</wavelengthCenterOfBand>'
        f"<GainOfBand>{gain}</GainOfBand><OffsetOfBand>{offset}</OffsetOfBand></bandID>"
        for number, (centre, gain, offset) in enumerate(zip(wavelengths, gains, offsets, strict=True), 1)
    )
    path = folder / f"{ENMAP}-METADATA.XML"
    path.write_text(
        f"<level_X><specific><bandCharacterisation>{bands}</bandCharacterisation></specific></level_X>"
    )
    return path


def spectra(cube):
    """Every value of an opened cube, as users get it."""
    rows, cols, _ = cube.shape
    return np.array([[cube.spectrum(row, col) for col in range(cols)] for row in range(rows)])


def write_capture(folder, name="leaf", seed=0, interleave="bil"):
    """Specim's layout. Returns the cube's header, its references by kind, and its reflectance."""
    random = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    lamp = random.uniform(2000, 3500, (12, 8))
    frames = {
        "": 100 + lamp * random.uniform(0.1, 1.1, (20, 12, 8)),
        "WHITEREF_": 100 + lamp + random.normal(0, 9, (5, 12, 8)),
        "DARKREF_": random.normal(100, 3, (4, 12, 8)),
    }
    stored = {prefix: counts.astype("u2") for prefix, counts in frames.items()}
    raw, white, dark = (
        write_envi(folder, counts, interleave, name=f"{prefix}{name}.raw")
        for prefix, counts in stored.items()
    )
    floor = stored["DARKREF_"].mean(axis=0)
    reflectance = (stored[""] - floor) / (stored["WHITEREF_"].mean(axis=0) - floor)
    return raw, {"white": white, "dark": dark}, reflectance


def write_tanager(
    path, cube, wavelengths, others=None, kind="GRIDS", quantity="surface_reflectance", zone=33
):
    """`others` are further datasets, by their paths from the HYP group."""
    rows, cols, bands = cube.shape
    group = f"HDFEOS/{kind}/HYP"
    structure = (
        f'GROUP=GridStructure\n\tGROUP=GRID_1\n\t\tGridName="HYP"\n\t\tXDim={cols}\n\t\tYDim={rows}\n'
        f"\t\tUpperLeftPointMtrs=({GRID[0]},{GRID[3]})\n"
        f"\t\tLowerRightMtrs=({GRID[0] + 30 * cols},{GRID[3] - 30 * rows})\n"
        f"\t\tZoneCode={zone}\n\tEND_GROUP=GRID_1\nEND_GROUP=GridStructure\nEND\n"
    )
    attributes = {
        "_FillValue": -9999.0,
        "wavelengths": wavelengths,
        "fwhm": np.full(bands, 5.5),
        "good_wavelengths": np.arange(bands) != 1,
    }
    datasets = {f"{group}/{name}": values for name, values in (others or {}).items()}
    datasets["HDFEOS INFORMATION/StructMetadata.0"] = np.bytes_(structure)
    return write_hdf5(path, np.moveaxis(cube, 2, 0), f"{group}/Data Fields/{quantity}", attributes, datasets)
