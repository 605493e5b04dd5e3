"""Whether a winner survives resampling, and whether a few periods made its profit.

Breiman (1996), "Bagging Predictors", Machine Learning 24, 123-140.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from trial_ledger.analysis.blocks import BlockSums, Matrix
from trial_ledger.analysis.domains import Floats

RESAMPLES = 200
FEWEST_PERIODS = 24
_BLOCKS = 32
_TRIALS_AT_ONCE = 500
_LOPSIDED = 2.0
_OUTLYING = 2.25


@dataclass(frozen=True)
class Bag:
    winners: NDArray[np.intp]  # the column that won each resample
    returns: Floats  # of the average of the winners, each at unit risk and only where it was out of bag


def bag(matrix: Matrix, columns: NDArray[np.intp], years: Floats) -> Bag:
    """Resample blocks of `matrix`, shape (periods, trials), and pick the best Sharpe of `columns` in each.

    NaN is a missing return. `years` is the length of each of those columns' backtests.
    """
    blocks = len(matrix) // math.ceil(len(matrix) / _BLOCKS)
    draws = _draws(blocks)
    winners, leading = np.zeros(RESAMPLES, np.intp), np.full(RESAMPLES, -np.inf)
    for start in range(0, len(columns), _TRIALS_AT_ONCE):
        some = slice(start, start + _TRIALS_AT_ONCE)
        scores = _scores(BlockSums.of(matrix, blocks, columns[some]), draws, years[some])
        best = scores.argmax(axis=1)
        score = scores[np.arange(RESAMPLES), best]
        winners, leading = np.where(score > leading, start + best, winners), np.maximum(score, leading)
    return Bag(columns[winners], _out_of_bag(matrix, columns[winners], draws == 0))


@cache
def _draws(blocks: int) -> Floats:
    """How often each resample holds each block."""
    counts = np.random.default_rng(0).multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
    return counts.astype(np.float64)


def _scores(blocks: BlockSums, draws: Floats, years: Floats) -> Floats:
    """Mean over root mean square, annualised: it ranks as the Sharpe ratio does, and never explodes."""
    periods = blocks.counts.sum(axis=0)
    spread = draws @ blocks.squares
    spread *= periods if (blocks.counts == blocks.length).all() else draws @ blocks.counts
    np.sqrt(np.maximum(spread, np.finfo(np.float64).tiny, out=spread), out=spread)
    return np.asarray(np.divide(draws @ (blocks.sums * np.sqrt(periods / years)), spread, out=spread))


def _out_of_bag(matrix: Matrix, winners: NDArray[np.intp], left_out: NDArray[np.bool_]) -> Floats:
    distinct, which = np.unique(winners, return_inverse=True)
    blocks = left_out.shape[1]
    votes = np.eye(len(distinct))[which].T @ left_out
    rows = len(matrix) // blocks * blocks
    total, voters = np.zeros((2, blocks, rows // blocks))
    step = max(1_000_000 // rows, 1)
    for start in range(0, len(distinct), step):
        some = slice(start, start + step)
        returns = matrix.T[distinct[some], -rows:].astype(np.float64, copy=False)
        present = ~np.isnan(returns)
        returns[~present] = 0
        risk = np.sqrt(np.einsum("tr,tr->t", returns, returns) / np.maximum(present.sum(axis=1), 1))
        weights = votes[some] / np.where(risk > 0, risk, 1)[:, None]
        total += np.einsum("tb,tbr->br", weights, returns.reshape(len(returns), blocks, -1))
        voters += np.einsum("tb,tbr->br", votes[some], present.reshape(len(returns), blocks, -1))
    return np.asarray(total[voters > 0] / voters[voters > 0])


@dataclass(frozen=True)
class Concentration:
    periods: int  # the fewest that earn half of the profit
    rests_on_them: bool


def concentration(returns: Floats) -> Concentration:
    """Of returns with a mean above zero.

    They rest on their best periods if those are few, far larger than the worst, and out of line with the
    other good ones. Fat tails alone are no fault, and nor is the steady skew of a trend follower.
    """
    count, best_first = len(returns), np.sort(returns)[::-1]
    gains = best_first.cumsum()
    periods = int((gains >= gains[-1] / 2).argmax()) + 1
    few = max(count // 100, min(count // 20, 5))
    if periods > few:
        return Concentration(periods, False)
    deviations = best_first - best_first[count // 2]
    best, worst, good = deviations[:periods].mean(), -deviations[-periods:].mean(), deviations[3 * few]
    normal = -special.ndtri((np.arange(3 * few + 1) + 0.5) / count)
    outlying = best / normal[:periods].mean() >= _OUTLYING * good / normal[-1]
    return Concentration(periods, bool(outlying and best >= _LOPSIDED * worst))
