"""Histories with no skill: every period's returns, of all trials at once, take a random sign.

That keeps the trials' correlations, gaps, heavy tails and shared volatility, and for symmetric returns
it is exact at any length. The signs depend on the number of rows alone, so a new trial can only raise
a draw's best.
"""

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.skill.columns import Columns, Indices, Singles

BATCH = 1_200


def noise(columns: Columns, draws: int, seed: int) -> Singles:
    """Shape (rows, draws). A trial's unit vector times a column of it is that trial's score in one draw."""
    rng = np.random.default_rng(seed)
    if columns.stride > 1:
        # A row stands for many periods, and a sum of many signs is normal.
        return rng.standard_normal((columns.rows, draws), dtype=np.float32)
    bits = np.unpackbits(rng.integers(256, size=(columns.rows, -(-draws // 8)), dtype=np.uint8), 1, draws)
    return (1 - 2 * bits.view(np.int8)).astype(np.float32)


def best_scores(columns: Columns, trials: Indices, batches: range) -> NDArray[np.float64]:
    """The best score among `trials` in each of BATCH draws a batch."""
    signs = np.hstack([noise(columns, BATCH // 2, seed) for seed in batches])
    # Each history's mirror image is a second draw, for free.
    best = np.full((2, signs.shape[1]), -np.inf)
    for unit in columns.chunks(trials):
        scores = unit @ signs
        np.maximum(best, [scores.max(axis=0), -scores.min(axis=0)], out=best)
    return best.ravel()
