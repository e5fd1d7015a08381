"""Gram matrices, of which the solvers ask only for the parts that they need."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.kernels import Kernel, Linear
from hsiviewer.work import Work

PANEL_ENTRIES = 300_000  # kernel values held at a time by each thread


class Gram(Protocol):
    diagonal: Array

    def block(self, rows: Array, cols: Array) -> Array:
        """K[rows][:, cols]."""

    def times(self, cols: Array, coefficients: Array) -> Array:
        """K[:, cols] @ coefficients."""


class KernelGram:
    def __init__(self, kernel: Kernel, spectra: Array, work: Work) -> None:
        self._kernel = kernel
        self._work = work
        self._left = kernel.left(spectra)
        self._right = kernel.right(spectra)
        self.diagonal = kernel.diagonal(spectra)

    def block(self, rows: Array, cols: Array) -> Array:
        return self._kernel.finish(self._left[rows] @ self._right[cols].T)

    def times(self, cols: Array, coefficients: Array) -> Array:
        right = self._right[cols].T
        if isinstance(self._kernel, Linear):
            return np.asarray(self._left @ (right @ coefficients))

        def panel(rows: slice) -> Array:
            return np.asarray(self._kernel.finish(self._left[rows] @ right) @ coefficients)

        panels = spans(len(self._left), max(128, PANEL_ENTRIES // max(1, len(cols))))
        return np.concatenate(self._work.map(panel, panels))


class MixedGram:
    """Σ weights[l]·grams[l]."""

    def __init__(self, grams: Sequence[Gram], weights: Array, work: Work) -> None:
        self._grams = grams
        self._weights = weights
        self._work = work
        self.diagonal = self._mix([gram.diagonal for gram in self._grams])

    def block(self, rows: Array, cols: Array) -> Array:
        return self._mix([gram.block(rows, cols) for gram in self._grams])

    def times(self, cols: Array, coefficients: Array) -> Array:
        return self._mix(self._work.map(lambda gram: gram.times(cols, coefficients), self._grams))

    def _mix(self, parts: list[Array]) -> Array:
        return np.asarray(sum(weight * part for weight, part in zip(self._weights, parts, strict=True)))


class DenseGram:
    """A matrix that is already at hand."""

    def __init__(self, matrix: Array) -> None:
        self._matrix = matrix
        self.diagonal = np.diag(matrix)

    def block(self, rows: Array, cols: Array) -> Array:
        return np.asarray(self._matrix[np.ix_(rows, cols)])

    def times(self, cols: Array, coefficients: Array) -> Array:
        return np.asarray(coefficients @ self._matrix[cols])


class RidgedGram:
    """K + ridge·I."""

    def __init__(self, gram: Gram, ridge: float) -> None:
        self._gram = gram
        self._ridge = ridge
        self.diagonal = gram.diagonal + ridge

    def block(self, rows: Array, cols: Array) -> Array:
        return np.asarray(self._gram.block(rows, cols) + self._ridge * (rows[:, None] == cols))

    def times(self, cols: Array, coefficients: Array) -> Array:
        product = self._gram.times(cols, coefficients)
        product[cols] += self._ridge * coefficients
        return product
