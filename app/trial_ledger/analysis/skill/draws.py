"""Histories with no skill: every period's returns, of all trials at once, take a random sign.

That keeps the trials' correlations, gaps, heavy tails and shared volatility, and for symmetric returns
it is exact at any length. The signs depend on the number of rows alone, so a new trial can only raise
a draw's best.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.skill.columns import Columns, Indices, Singles

BATCH = 1_200


def noise(columns: Columns, draws: int, seed: int, *, normal: bool = False) -> Singles:
    """Shape (rows, draws). A trial's unit vector times a column of it is that trial's score in one draw."""
    # Where a row stands for many periods, its sum of many signs is normal.
    return _noise(columns.rows, draws, seed, normal=normal or columns.stride > 1)


# The families of a project mostly have the same length, and so the same histories.
@lru_cache(maxsize=4)
def _noise(rows: int, draws: int, seed: int, *, normal: bool) -> Singles:
    rng = np.random.default_rng(seed)
    if normal:
        values = rng.standard_normal((rows, draws), dtype=np.float32)
    else:
        bits = np.unpackbits(rng.integers(256, size=(rows, -(-draws // 8)), dtype=np.uint8), 1, draws)
        values = (1 - 2 * bits.view(np.int8)).astype(np.float32)
    values.flags.writeable = False
    return values


def best_scores(
    columns: Columns, trials: Indices, batches: range, *, normal: bool = False
) -> NDArray[np.float64]:
    """The best score among `trials` in each of BATCH draws a batch."""
    parts = [noise(columns, BATCH // 2, seed, normal=normal) for seed in batches]
    # Each history's mirror image is a second draw, for free.
    best = np.full((len(parts), 2, BATCH // 2), -np.inf)
    for unit in columns.chunks(trials):
        for signs, own in zip(parts, best, strict=True):
            scores = unit @ signs
            np.maximum(own, [scores.max(axis=0), -scores.min(axis=0)], out=own)
    return best.ravel()
