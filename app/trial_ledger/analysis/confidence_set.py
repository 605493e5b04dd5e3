"""The trials whose Sharpe ratios can't be told apart from the best: a model confidence set.

A trial leaves the set when a leader beats it by more than the luckiest of all its rivals would, were it
truly the best. That is the range statistic of Hansen, Lunde and Nason with one side of each pair held
fixed, so it needs no table of pairs and still keeps the best trial at the stated level.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from trial_ledger.analysis.blocks import BlockSums, Matrix
from trial_ledger.analysis.domains import Floats, require

LEVEL = 0.95
_FEWEST_BLOCKS = 12
_MOST_BLOCKS = 96
_LEADERS = 32
_ANCHORS = 4
_DRAWS = 400
_CHUNK = 512


def confidence_set(
    matrix: Matrix, columns: NDArray[np.intp], sharpes: Floats, years: Floats
) -> NDArray[np.bool_]:
    """Which of some columns of `matrix`, shape (periods, trials) with NaN for gaps, are in the set.

    `sharpes` (annualised), `years` and the result have one item for each of `columns`.
    """
    periods = len(matrix)
    require(periods >= 2 * _FEWEST_BLOCKS, f"It needs {2 * _FEWEST_BLOCKS} periods. Log a longer backtest.")
    length = max(min(round(periods ** (1 / 3)), periods // (2 * _FEWEST_BLOCKS)), -(-periods // _MOST_BLOCKS))
    chunks = [slice(start, start + _CHUNK) for start in range(0, len(columns), _CHUNK)]
    errors, spans = np.empty((len(columns), periods // length), np.float32), np.empty(len(columns))
    for some in chunks:
        errors[some], spans[some] = _block_errors(
            BlockSums.of(matrix, periods // length, columns[some]), years[some]
        )
    # A trial in too few blocks to show its own noise is given that of independent returns.
    brief = spans < _FEWEST_BLOCKS
    errors[brief] = 0
    extra = np.where(brief, 1 / years, 0)
    variances = np.einsum("ij,ij->i", errors, errors, dtype=np.float64) + extra

    def gap_errors(rivals: NDArray[np.intp], some: slice) -> Floats:
        total = variances[rivals, None] + variances[some]
        # The floor is float32's rounding: it keeps a copy of a leader from looking certainly worse.
        return np.asarray(
            np.sqrt(np.maximum(total - 2 * (errors[rivals] @ errors[some].T), 1e-5 * total + 1e-18))
        )

    order = np.argsort(-sharpes, kind="stable")
    anchors = order[np.unique(np.linspace(0, len(order) - 1, _ANCHORS).astype(np.intp))]
    rng = np.random.default_rng(0)
    shocks = rng.standard_normal((errors.shape[1], _DRAWS), np.float32)
    anchored, luckiest = errors[anchors] @ shocks, np.zeros((len(anchors), _DRAWS), np.float32)
    for some in chunks:
        draws, weights = errors[some] @ shocks, (1 / gap_errors(anchors, some)).astype(np.float32)
        for number in range(len(anchors)):
            gaps = draws - anchored[number]
            gaps *= weights[number, :, None]
            np.maximum(luckiest[number], gaps.max(axis=0), out=luckiest[number])
    tail = _tail(luckiest, int(brief.sum()), len(columns))

    # The errors are estimates, so the bar is Student's.
    degrees, groups = np.unique(np.where(brief, 1e6, spans - 1), return_inverse=True)
    bars, leaders = -special.stdtrit(degrees, tail)[groups], order[:_LEADERS]
    return np.concatenate(
        [
            (
                sharpes[leaders, None] - sharpes[some]
                <= np.maximum(bars[leaders, None], bars[some]) * gap_errors(leaders, some)
            ).all(axis=0)
            for some in chunks
        ]
    )


def _tail(luckiest: NDArray[np.float32], brief: int, trials: int) -> float:
    """The one-sided level of each comparison: between Bonferroni's for all rivals and that for one."""
    simulated = float(special.ndtr(-np.quantile(luckiest, LEVEL, axis=1).max()))
    rivals = (1 - LEVEL) / simulated + brief
    return (1 - LEVEL) / float(np.clip(rivals, 1, trials - 1))


def _block_errors(blocks: BlockSums, years: Floats) -> tuple[Floats, Floats]:
    """Each block's part in the error of each trial's annualised Sharpe, and the blocks that each is in."""
    sums, squares, counts = blocks.sums.T, blocks.squares.T, blocks.counts.T
    periods, spans = np.maximum(counts.sum(axis=1), 1), np.count_nonzero(counts, axis=1)
    mean, power = sums.sum(axis=1) / periods, squares.sum(axis=1) / periods
    variance = power - mean * mean
    varies = variance > 1e-12 * power
    variance = np.where(varies, variance, 1)
    scale = np.sqrt(spans / np.maximum(spans - 1, 1) / (periods * years)) / variance**1.5
    # The derivative of mean / sqrt(power - mean²) by the mean and by the mean square.
    errors = sums * (scale * power)[:, None] - squares * (scale * mean / 2)[:, None]
    errors -= counts * (scale * mean * power / 2)[:, None]
    # A lucky trial's skew is luck too, above all with few trades. So it may only widen the error.
    plain = (sums - counts * mean[:, None]) * (scale * variance)[:, None]
    ratio = np.vecdot(plain, plain) / np.maximum(np.vecdot(errors, errors), 1e-30)
    errors *= np.sqrt(np.maximum(ratio, 1))[:, None]
    return errors, np.where(varies, spans, 0)
