"""A synthetic aerial scene made from a seed: farmland, a wood, a lake, a village, and planted targets."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.demo.spectra import GROUND, TARGETS, WAVELENGTHS, water_vapour
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.region import COLOURS, Region
from hsiviewer.imaging.shapes import Ellipse, Polygon, Rectangle

DEMO_NAME = "Demo scene (synthetic)"
ROWS = 300
COLS = 480
FINE = 3  # the map is drawn this much finer than the pixels, which mixes spectra along edges
NOISE = 0.0022
# material, row, col, side in pixels, the share of each pixel that it covers
PLANTED = [
    ("blue tarpaulin", 36, 196, 3, 1.0),
    ("camouflage net", 52, 52, 3, 1.0),
    ("painted steel", 252, 398, 2, 1.0),
    ("camouflage net", 214, 168, 2, 1.0),
    ("white plastic", 128, 440, 1, 1.0),
    ("painted steel", 96, 262, 1, 1.0),
    ("blue tarpaulin", 274, 236, 1, 0.5),
    ("white plastic", 150, 34, 1, 0.4),
    ("camouflage net", 24, 330, 1, 0.5),
    ("painted steel", 280, 60, 1, 0.3),
    ("blue tarpaulin", 58, 420, 1, 0.2),
    ("white plastic", 184, 270, 1, 0.15),
]

DEMO_REGIONS = (
    Region(name="Wood", colour=COLOURS[1], shapes=(Ellipse(top=66, left=14, bottom=126, right=140),)),
    Region(
        name="Fields",
        colour=COLOURS[2],
        shapes=(Polygon(points=((176, 14), (164, 130), (232, 146), (238, 290), (262, 286), (264, 20))),),
    ),
    Region(name="Village", colour=COLOURS[3], shapes=(Rectangle(top=70, left=282, bottom=168, right=420),)),
    Region(name="Shore", colour=COLOURS[0], shapes=(Ellipse(top=188, left=312, bottom=242, right=452),)),
)


def demo_cube(seed: int = 0) -> Cube:
    """Returns a synthetic reflectance scene of farmland, with a map and with planted targets as its `truth`.

    Example:
        result = hsiviewer.detect(hsiviewer.demo_cube(), background=hsiviewer.DEMO_REGIONS)
    """
    random = np.random.default_rng(seed)
    cover, light = _Landscape(random).draw()
    names = list(GROUND)
    # Growth is patchy, so soil and straw show through wherever plants stand.
    for showing, size, most in (("soil", 14, 0.2), ("stubble", 5, 0.12)):
        for plant in ("crop", "young crop", "grass"):
            thin = cover[..., names.index(plant)] * most * (1 + np.tanh(_texture(random, size))) / 2
            cover[..., names.index(plant)] -= thin
            cover[..., names.index(showing)] += thin
    spectra = np.array(list(GROUND.values()), np.float32)
    reflectance = (cover * light[..., None]) @ spectra
    truth = np.zeros((ROWS, COLS), bool)
    for material, row, col, side, share in PLANTED:
        spot = np.s_[row : row + side, col : col + side]
        reflectance[spot] += share * (TARGETS[material] - reflectance[spot])
        truth[spot] = True
    clear = water_vapour().astype(np.float32)
    samples = np.empty(reflectance.shape, np.int16)
    for line, stored in zip(reflectance, samples, strict=True):
        noise = random.standard_normal(line.shape, np.float32) * (NOISE / np.sqrt(clear + 0.004))
        stored[:] = 10_000 * (line * np.minimum(1, 3 * clear) + noise)
    return Cube(
        samples,
        name=DEMO_NAME,
        wavelengths=WAVELENGTHS,
        flagged_bands=tuple(np.flatnonzero(clear < 0.33).tolist()),
        gains=np.full(len(WAVELENGTHS), 1e-4),
        georeference=Georeference((412_000.0, 2.0, 0.0, 5_318_000.0, 0.0, -2.0), "EPSG:32633"),
        truth=truth,
        reader_notes=(
            f"This scene is synthetic, with {len(PLANTED)} planted targets, "
            "half of them smaller than a pixel.",
        ),
    )


def _texture(random: np.random.Generator, size: float) -> Array:
    """Smooth noise of about unit spread, with blotches `size` pixels across."""
    coarse = random.standard_normal((int(ROWS / size) + 2, int(COLS / size) + 2), np.float32)
    return np.asarray(Image.fromarray(coarse).resize((COLS, ROWS), Image.Resampling.BICUBIC))


class _Landscape:
    """Paints a map of materials and a map of sunlight. Points here are (x, y) in pixels."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._materials = Image.new("L", (COLS * FINE, ROWS * FINE), list(GROUND).index("grass"))
        self._light = Image.new("F", self._materials.size, 1.0)
        self._pens = ImageDraw.Draw(self._materials), ImageDraw.Draw(self._light)

    def draw(self) -> tuple[Array, Array]:
        """Each material's share of each pixel, and the light that falls on it."""
        hedges = self._fields()
        self._blob((60, 48), (112, 84), "leaves", 0.45)
        self._blob((350, 116), (82, 56), "grass")
        for grow, material in ((5, "reeds"), (2, "sand"), (0, "shallows"), (-7, "water")):
            self._blob((402, 250), (74 + grow, 40 + grow), material)
        along = np.linspace(-10, COLS + 10, 80)
        highway = np.column_stack([along, 162 - 0.11 * along + 9 * np.sin(along / 80)])
        queue = np.column_stack([322 - 0.14 * along + 10 * np.sin(along / 50), along])
        street = np.array([(318.0, 88.0), (365, 84), (404, 90), (410, 108)])
        self._trees(self._scattered((60, 48), (112, 84), 1500), 3.2)
        self._trees(hedges, 2.0)
        for road, width in ((highway, 4.5), (queue, 3.0), (street, 2.5)):
            self._line(road, width + 2, "sand", 0.8)
            self._line(road, width, "asphalt")
        self._trees(self._scattered((350, 116), (82, 56), 150), 2.3)
        for road, first, last in (
            (highway, 50, 68),
            (queue, 13, 27),
            (np.linspace(street[0], street[2], 14), 2, 13),
        ):
            for here, ahead in zip(road[first:last:2], road[first + 1 :: 2], strict=False):
                self._houses(here, ahead)
        labels = np.asarray(self._materials)
        shares = [
            Image.fromarray((labels == index).astype(np.float32)).reduce(FINE) for index in range(len(GROUND))
        ]
        relief = 1 + 0.05 * _texture(self._random, 60) + 0.02 * _texture(self._random, 2)
        return np.dstack([np.asarray(share) for share in shares]), np.asarray(
            self._light.reduce(FINE)
        ) * relief

    def _fields(self) -> Array:
        """A skewed grid of furrowed fields. Returns spots along some of their borders, for hedges."""
        random = self._random
        hedges = []
        across, down = np.meshgrid(np.arange(-60.0, COLS + 90, 58), np.arange(-40.0, ROWS + 120, 47))
        corners = np.dstack([across + 0.14 * down, down - 0.11 * across]) + random.normal(
            0, 4.5, (*down.shape, 2)
        )
        crops = ["crop", "stubble", "young crop", "soil", "grass"]
        for row, col in np.ndindex(corners.shape[0] - 1, corners.shape[1] - 1):
            field = corners[[row, row, row + 1, row + 1], [col, col + 1, col + 1, col]]
            field = np.roll(field + 0.03 * (field.mean(axis=0) - field), random.integers(2), axis=0)
            crop = crops[(2 * row + col + random.integers(2)) % len(crops)]
            light = random.uniform(0.9, 1.1)
            self._polygon(field, crop, light)
            for start, end in zip(
                np.linspace(field[0], field[1], 15), np.linspace(field[3], field[2], 15), strict=True
            ):
                self._line(np.array([start, end]), 1, None, light * (1 if crop == "grass" else 0.88))
            if random.random() < 0.45:
                hedges.append(np.linspace(field[0], field[1], 18) + random.normal(0, 0.7, (18, 2)))
        return np.vstack(hedges)

    def _scattered(self, centre: Sequence[float], radii: Sequence[float], count: int) -> Array:
        turn = self._random.uniform(0, 2 * np.pi, count)
        reach = np.sqrt(self._random.random(count))
        return np.asarray(centre + reach[:, None] * _rim(turn) * radii)

    def _trees(self, spots: Array, radius: float) -> None:
        circle = np.column_stack([np.cos(np.arange(10) * np.pi / 5), np.sin(np.arange(10) * np.pi / 5)])
        open_ground = {list(GROUND).index(name) for name in GROUND} - {
            list(GROUND).index(name) for name in ("water", "shallows", "asphalt")
        }
        for spot in spots[np.argsort(-spots.sum(axis=1))]:
            inside = (spot * FINE).clip(0, np.array(self._materials.size) - 1)
            if self._materials.getpixel((int(inside[0]), int(inside[1]))) in open_ground:
                crown = circle * radius * self._random.uniform(0.7, 1.3)
                light = self._random.uniform(0.75, 1.05)
                kind = "leaves" if self._random.random() < 0.7 else "needles"
                self._polygon(spot + crown + 0.55 * radius, None, 0.4)
                self._polygon(spot + crown, kind, light)
                self._polygon(spot + 0.55 * crown - 0.25 * radius, kind, 1.3 * light)

    def _houses(self, here: Array, ahead: Array) -> None:
        along = (ahead - here) / np.linalg.norm(ahead - here)
        for side in (-1, 1):
            out = side * np.array([-along[1], along[0]])
            length = along * self._random.uniform(3, 4.6)
            depth = out * self._random.uniform(2.2, 3.2)
            centre = here + out * self._random.uniform(8, 10)
            roof = ["tile", "tile", "slate"][self._random.integers(3)]
            plan = centre + np.array([-length - depth, length - depth, length + depth, -length + depth])
            self._polygon(plan + 1.5, None, 0.4)
            self._polygon(plan, roof, 0.8)
            self._polygon(np.array([plan[0], plan[1], centre + length, centre - length]), roof, 1.15)

    def _blob(self, centre: Sequence[float], radii: Sequence[float], material: str, light: float = 1) -> None:
        self._polygon(centre + _rim(np.linspace(0, 2 * np.pi, 120)) * radii, material, light)

    def _polygon(self, points: Array, material: str | None, light: float = 1) -> None:
        path = (points * FINE).ravel().tolist()
        if material:
            self._pens[0].polygon(path, list(GROUND).index(material))
        self._pens[1].polygon(path, float(light))

    def _line(self, points: Array, width: float, material: str | None, light: float = 1) -> None:
        path = (points * FINE).ravel().tolist()
        if material:
            self._pens[0].line(path, list(GROUND).index(material), round(width * FINE), "curve")
        self._pens[1].line(path, float(light), round(width * FINE), "curve")


def _rim(turn: Array) -> Array:
    """Points on an irregular closed curve of about unit radius."""
    reach = 1 + 0.1 * np.sin(3 * turn + 1) + 0.06 * np.sin(5 * turn) + 0.025 * np.sin(11 * turn)
    return np.asarray(reach[:, None] * np.column_stack([np.cos(turn), np.sin(turn)]))
