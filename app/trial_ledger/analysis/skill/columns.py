"""Trials as unit vectors, read a few at a time so that a large matrix is never copied whole."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trial_ledger.analysis.domains import require
from trial_ledger.analysis.outcomes import RELATIVE_NOISE
from trial_ledger.errors import InvalidInput

Singles = NDArray[np.float32]
Indices = NDArray[np.intp]

_CHUNK_CELLS = 400_000
_KEPT_CELLS = 16_000_000
_MOST_ROWS = 3_000
# Fractions are smaller than this. In other units, a value of -1 ruins nobody.
_LARGEST_USUAL_RETURN = 0.15


class Columns:
    """A matrix of returns, shape (periods, trials), with NaN where a trial has none.

    A trial's `score` is its sum over its root sum of squares: close to its t statistic. With no skill the
    scores are standard normal, and their correlations are the inner products of the unit vectors.
    A row of those sums `stride` periods, or more in a long history.
    """

    def __init__(self, returns: ArrayLike, stride: int = 1) -> None:
        self.matrix = _as_matrix(returns)
        periods, trials = self.matrix.shape
        self.stride = max(stride, -(-periods // _MOST_ROWS))
        self.rows = -(-periods // self.stride)
        self.count, self.score = np.full(trials, float(periods)), np.zeros(trials)
        self.volatility = np.zeros(trials)  # the standard deviation of a period's return
        self.varies, self.ruined = np.zeros(trials, np.bool_), np.zeros(trials, np.bool_)
        self._size, self._growth, self._gaps = np.ones(trials), np.ones(trials), False
        self._kept: Singles | None = None
        kept = np.empty((trials, self.rows), np.float32) if trials * self.rows <= _KEPT_CELLS else None
        width = max(_CHUNK_CELLS // periods, 1)
        for start in range(0, trials, width):
            some = slice(start, start + width)
            rows = self._measure(some)
            if kept is not None:
                kept[some] = _normalise(rows)
        self._kept = kept

    @cached_property
    def sharpe(self) -> NDArray[np.float64]:
        """Per period."""
        spread = np.maximum(self.count - self.score**2, 1e-12)
        return np.asarray(
            self.score * np.sqrt(np.maximum(self.count - 1, 0) / np.maximum(self.count, 1) / spread)
        )

    def row_scores(self, trials: Indices) -> NDArray[np.float64]:
        """On the scale of `score`, but adding up exactly as the unit vectors do."""
        growth = self._growth[trials]
        return np.asarray(self.score[trials] * np.median(growth) / growth)

    def unit(self, trials: Indices) -> Singles:
        """Shape (len(trials), rows)."""
        if self._kept is not None:
            return self._kept[trials]
        return np.concatenate([_normalise(self._summed(self._scaled(some))) for some in self._split(trials)])

    def chunks(self, trials: Indices) -> Iterator[Singles]:
        return map(self.unit, self._split(trials))

    def correlations(self, trial: int, others: Indices) -> Singles:
        unit = self.unit(np.array([trial]))[0]
        return np.concatenate([chunk @ unit for chunk in self.chunks(others)])

    def series(self, trial: int) -> NDArray[np.float64]:
        """The returns that a trial has, in units of its largest."""
        values = self.matrix[:, trial].astype(np.float64) / self._size[trial]
        return np.asarray(values[~np.isnan(values)] if self._gaps else values)

    def _split(self, trials: Indices) -> list[Indices]:
        width = max(2 * _CHUNK_CELLS // (len(self.matrix) if self._kept is None else self.rows), 1)
        return [trials[start : start + width] for start in range(0, len(trials), width)]

    def _measure(self, some: slice) -> Singles:
        values = self.matrix.T[some]
        low, high = values.min(axis=1), values.max(axis=1)
        if np.isnan(low).any():
            self._gaps = True
            self.count[some] -= np.isnan(values).sum(axis=1)
            low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        size = np.maximum(high, -low)
        require(not np.isinf(size).any(), "The returns hold infinity. Repair it, or put NaN in its place.")
        self.varies[some] = (high / 2 - low / 2 > RELATIVE_NOISE / 2 * size) & (
            size > np.finfo(size.dtype).tiny
        )
        self._size[some] = np.where(self.varies[some], size, 1)
        scaled = self._scaled(some)
        length = np.sqrt(np.vecdot(scaled, scaled))
        self.score[some] = scaled.sum(axis=1) / np.where(length > 0, length, 1)
        count = np.maximum(self.count[some], 1)
        spread = np.sqrt(np.maximum(count - self.score[some] ** 2, 0)) / count
        self.volatility[some] = self._size[some] * (length * spread)
        if (low <= -1).any():
            usual = np.abs(scaled).sum(axis=1) / np.maximum(np.count_nonzero(scaled, axis=1), 1) * size
            self.ruined[some] = (low <= -1) & (usual < _LARGEST_USUAL_RETURN)
        rows = self._summed(scaled)
        if self.stride > 1:
            self._growth[some] = np.maximum(np.linalg.norm(rows, axis=1) / np.where(length, length, 1), 0.1)
        return rows

    def _scaled(self, some: slice | Indices) -> Singles:
        values = self.matrix.T[some]
        factor = (self.varies[some] / self._size[some]).astype(values.dtype)
        scaled = np.multiply(values, factor[:, None], out=np.empty(values.shape, np.float32))
        if self._gaps:
            np.copyto(scaled, 0, where=np.isnan(scaled))
        return np.asarray(scaled)

    def _summed(self, scaled: Singles) -> Singles:
        if self.stride == 1:
            return scaled
        return np.add.reduceat(scaled, np.arange(0, scaled.shape[1], self.stride), axis=1)


def _normalise(rows: Singles) -> Singles:
    rows *= 1 / np.maximum(np.sqrt(np.vecdot(rows, rows)), np.float32(1e-20))[:, None]
    return rows


def _as_matrix(returns: ArrayLike) -> NDArray[np.floating[Any]]:
    shape = "Pass returns as a matrix of numbers with at least 2 periods, one column a trial."
    try:
        matrix = np.asarray(returns)
        if matrix.dtype != np.float32:
            matrix = matrix.astype(np.float64, copy=False)
    except TypeError, ValueError:
        raise InvalidInput(shape) from None
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    require(matrix.ndim == 2 and len(matrix) >= 2 and matrix.size, shape)
    return matrix
