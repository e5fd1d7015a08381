"""RX against the ring of pixels around each pixel (Reed and Yu, 1990)."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, model_validator

from hsiviewer.algorithms.arrays import Array, spans, squared_norms
from hsiviewer.algorithms.detectors.base import Block, Detector, Model, Training
from hsiviewer.algorithms.detectors.parameters import EigenFloor, Slider
from hsiviewer.algorithms.diagnostics import Diagnostics

STRIP_ENTRIES = 200_000  # matrix entries in flight, so that they stay in the processor's cache
PANEL = 52  # rows of a matrix


class LocalRx(Detector):
    """μ and Σ come from between two square windows, on the leading whitened principal components.

    With all components and a negligible ridge this is the exact detector. The ring is cut short by
    edges, no-data and excluded pixels; where too little is left, the scene's covariance makes it up.
    """

    name = "local-rx"
    title = "Local RX"
    advice = "Use it for small objects in a varied scene. It compares each pixel with a ring around it."
    own_rules = ("boundary",)
    trained = False

    inner: Annotated[
        int,
        Field(
            ge=1,
            title="Inner window",
            description="The guard window's width in pixels. Make it odd, and wider than the objects.",
        ),
        Slider(1, 51, log=False, odd=True),
    ] = 15
    outer: Annotated[
        int,
        Field(
            ge=3,
            le=301,
            title="Outer window",
            description="The outer width in pixels of the background ring. Make it odd.",
        ),
        Slider(3, 101, log=False, odd=True),
    ] = 41
    components: Annotated[
        int,
        Field(
            ge=1,
            title="Components",
            description="How many principal components are used. Using all is exact, but slow.",
        ),
        Slider(1, 200, log=False),
    ] = 16
    eigen_floor: Annotated[
        EigenFloor, Field(description="A ridge added to each local covariance, as a share of the scene's.")
    ] = 1e-3

    @model_validator(mode="after")
    def _windows_nest(self) -> Self:
        if self.inner % 2 == 0 or self.outer % 2 == 0:
            raise ValueError(
                f"The windows are {self.inner} and {self.outer} wide; make both odd, so they have a centre."
            )
        if self.inner >= self.outer:
            raise ValueError(
                f"The inner window ({self.inner}) leaves no ring; make the outer one ({self.outer}) wider."
            )
        return self

    def fit(self, training: Training) -> Model:
        moments = training.moments()
        variances, axes = moments.principal_axes()
        # With nearly a component for each pixel, all pixels would be equally far out.
        kept = min(self.components, len(variances), moments.count // 2)
        whitening = axes[:, :kept] / np.sqrt(variances[:kept])
        ring = self.outer**2 - self.inner**2
        # A whole ring that determines its covariance is left exact.
        enough = min(ring, 2 * kept) if ring > kept else 2 * kept
        learnt = np.insert((training.false_alarms(ring) - moments.mean) @ whitening, 0, 1, axis=1)
        scorer = _RingScorer(
            moments.mean,
            whitening,
            self.inner // 2,
            self.outer // 2,
            self.eigen_floor,
            enough,
            learnt.T @ learnt,
        )
        notes = (
            ()
            if ring > kept
            else (f"A ring of {ring} pixels is too few for {kept} components, so its covariance was shrunk.",)
        )
        diagnostics = Diagnostics(
            moments.count,
            eigenvalues=variances / variances[0],
            eigenvalues_kept=kept,
            degrees_of_freedom=kept,
        )
        block_pixels = int(np.clip(5e7 / kept**2, 256, 16384))
        return Model(scorer, {"components": kept}, diagnostics, notes, self.outer // 2, block_pixels)


@dataclass(frozen=True)
class _RingScorer:
    mean: Array
    whitening: Array
    guard: int  # half-widths
    reach: int
    ridge: float
    enough: int
    learnt: Array  # the sums of the false alarms, which stand in every ring

    def __call__(self, block: Block) -> Array:
        values = np.where(block.valid[..., None], block.values, self.mean) - self.mean
        # With a leading 1, one sum of outer products holds the count, the sum and the scatter.
        lifted = np.dstack([np.ones(block.valid.shape), values @ self.whitening])
        margins = [
            (self.reach - s.start, self.reach - (n - s.stop))
            for s, n in zip(block.core, lifted.shape, strict=False)
        ]
        background = np.pad(lifted * block.usable[..., None], [*margins, (0, 1)])  # with room for a border
        pixels = lifted[block.core]
        scores = np.empty(pixels.shape[:2])
        for strip in spans(pixels.shape[1], STRIP_ENTRIES // pixels.shape[2] ** 2):
            scores[:, strip] = self._strip(
                pixels[:, strip], background[:, strip.start : strip.stop + 2 * self.reach]
            )
        return np.asarray(scores[block.wanted])

    def _strip(self, pixels: Array, background: Array) -> Array:
        """Slide down the rows, adding the pixels that enter each ring and removing those that leave."""
        rows, cols, _ = pixels.shape
        size = background.shape[2]
        width = 2 * self.reach + 1
        hole = 2 * self.guard + 1
        inset = self.reach - self.guard
        outer = sliding_window_view(background, width, axis=1).swapaxes(2, 3)  # row, col, neighbour, size
        inner = outer[:, :, inset : inset + hole]
        signs = np.repeat([1.0, 1.0, -1.0, -1.0], [width, hole, width, hole])[:, None]
        ring = np.ones((width, width), bool)
        ring[inset:-inset, inset:-inset] = False
        sums = np.zeros((cols, size, size))
        for col in range(cols):
            first = outer[:width, col][ring]
            np.matmul(first.T, first, out=sums[col])
        sums[:, :-1, :-1] += self.learnt
        # The factoring reads only the upper triangle, so panels of rows skip most of the lower one.
        panels = [(span, sums[:, span, span.start :]) for span in spans(size, PANEL)]
        scores = np.empty((rows, cols))
        for row in range(rows):
            if row:
                top = row - 1
                moved = np.concatenate(
                    [outer[top + width], inner[top + inset], outer[top], inner[top + inset + hole]], axis=1
                )
                signed = moved * signs
                for span, panel in panels:
                    panel += moved[:, :, span].swapaxes(1, 2) @ signed[:, :, span.start :]
            scores[row] = self._distances(sums, pixels[row])
        return scores

    def _distances(self, sums: Array, pixels: Array) -> Array:
        """Bordering the sums with the pixel makes one Cholesky factor centre it and whiten it too."""
        diagonal = np.einsum("ijj->ij", sums)
        plain = diagonal.copy()
        count = plain[:, 0]
        borrowed = (self.enough - count).clip(0)
        freedom = count + borrowed - 1
        sums[:, :-1, -1] = pixels
        diagonal[:, 0] = count.clip(1)
        diagonal[:, -1] = 1e300
        diagonal[:, 1:-1] += (borrowed + self.ridge * freedom)[:, None]
        while True:
            try:
                factors = np.linalg.cholesky(sums.swapaxes(1, 2))  # in LAPACK's order, so it is quick to copy
                break
            except np.linalg.LinAlgError:  # a flat ring, and a ridge below the rounding error
                diagonal[:, 1:-1] += 1e-10 * diagonal[:, :-1].max(axis=1, keepdims=True)
        diagonal[:] = plain
        return np.asarray(freedom * squared_norms(factors[:, -1, 1:-1]))
