"""Sums of returns over consecutive blocks of time, from which resampled Sharpe ratios follow cheaply."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.domains import Floats

Matrix = NDArray[np.floating[Any]]

_CACHED_VALUES = 100_000


@dataclass(frozen=True)
class BlockSums:
    """Arrays of shape (blocks, trials)."""

    length: int
    sums: Floats
    squares: Floats
    counts: Floats

    @classmethod
    def of(cls, matrix: Matrix, blocks: int, columns: NDArray[np.intp]) -> BlockSums:
        """Of some columns of `matrix`, shape (periods, trials), in which NaN is a missing return.

        The oldest rows, which don't fill a block, are left out.
        """
        length = len(matrix) // blocks
        by_trial = matrix[len(matrix) - blocks * length :].T
        sums, squares, counts = np.full((3, len(columns), blocks), float(length))
        ones, width = np.ones(length), max(_CACHED_VALUES // len(matrix), 1)
        for start in range(0, len(columns), width):
            some = slice(start, start + width)
            cut = by_trial[columns[some]].astype(np.float64, copy=False).reshape(-1, length)
            if (missing := np.isnan(cut)).any():
                np.copyto(cut, 0, where=missing)
                counts[some] -= (missing @ ones).reshape(-1, blocks)
            sums[some] = (cut @ ones).reshape(-1, blocks)
            squares[some] = (np.square(cut, out=cut) @ ones).reshape(-1, blocks)
        return cls(length, sums.T, squares.T, counts.T)
