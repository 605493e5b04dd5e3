"""The probability of backtest overfitting, by combinatorially symmetric cross-validation.

Bailey, Borwein, López de Prado and Zhu, "The Probability of Backtest Overfitting", Algorithm 2.3.

Halves of equal length rank by Sharpe ratio as they do by sum / root of the sum of squares, and both sums
are a 0/1 matrix times the blocks' sums. Splits are ranked in float32, and near ties are settled in float64.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trial_ledger.analysis.blocks import BlockSums, Matrix
from trial_ledger.analysis.domains import Floats, finite_array, formula, require
from trial_ledger.analysis.threads import one_thread

MOST_BLOCKS = 20
_CACHED_CELLS = 90_000
_CONSTANT = 1 - 1e-11
_TIE = 1e-13
_DOUBT = 6e-7
_MOST_RIVALS = 32
Indices = NDArray[np.intp]

# The 95% point of the probability on independent noise, by the number of trials, from simulations.
_NOISE = {2: 0.96, 4: 0.91, 10: 0.85, 30: 0.80, 100: 0.75, 1_000: 0.68, 10_000: 0.63}


@dataclass(frozen=True)
class Overfitting:
    """`slope` and `intercept` regress the winner's out-of-sample Sharpe on its in-sample one."""

    probability: float
    n_splits: int
    mean_logit: float
    prob_loss: float
    slope: float | None
    intercept: float | None
    in_sample: Floats = field(repr=False)  # the winner's annualised Sharpe in each split
    out_of_sample: Floats = field(repr=False)
    ranks: Floats = field(repr=False)  # its rank out of sample, from 1 (worst)


@one_thread()
@formula
def pbo(returns: ArrayLike, blocks: int = 16, periods_per_year: float = 1.0) -> Overfitting:
    """How often the in-sample winner among `returns`, shape (periods, trials), is in the bottom half after.

    The oldest rows that don't fill a block are dropped. A constant half scores 0, the first of tied
    winners is taken, and tied ranks are averaged.
    """
    matrix = finite_array("returns", returns, 2)
    periods, trials = matrix.shape
    require(blocks in range(2, MOST_BLOCKS + 1, 2), f"blocks must be an even number from 2 to {MOST_BLOCKS}.")
    require(trials >= 2, "PBO ranks trials against each other. Pass the returns of at least 2.")
    require(
        periods >= 2 * blocks, f"{blocks} blocks need {2 * blocks} periods, not {periods}. Use fewer blocks."
    )

    sums = BlockSums.of(matrix, int(blocks), np.arange(trials))
    require(np.isfinite(sums.squares.sum()), "The squares of these returns overflow. Scale them down.")
    return Halves(sums).overfitting(periods_per_year)


class Halves:
    """The trials' sums over each block, from which any half of the history is scored."""

    def __init__(self, block_sums: BlockSums, most_splits: float = math.inf) -> None:
        sums, squares = np.ascontiguousarray(block_sums.sums), np.ascontiguousarray(block_sums.squares)
        blocks = len(sums)
        self.periods = block_sums.length * blocks // 2
        self.splits = _splits(blocks)
        if len(self.splits) > most_splits:
            pairs = np.random.default_rng(0).permutation(self.splits.reshape(-1, 2, blocks))
            self.splits = pairs[: int(most_splits) // 2].reshape(-1, blocks)
        # Scaled so that a score is the half's mean over its root mean square, from -1 to 1.
        total = np.maximum(squares.sum(axis=0), 1e-300)
        self.sums, self.squares = sums / np.sqrt(total * self.periods), squares / total + 1e-36
        self._by_trial = np.ascontiguousarray(self.sums.T), np.ascontiguousarray(self.squares.T)
        block_scores = np.abs(self.sums) / np.sqrt(self.squares) * math.sqrt(blocks / 2)
        self.may_be_constant = bool(((block_scores > _CONSTANT).sum(axis=0) >= blocks // 2).any())
        self.doubt = _DOUBT * float(block_scores.max())

    def overfitting(self, periods_per_year: float) -> Overfitting:
        trials = self.sums.shape[1]
        with np.errstate():
            # NumPy would copy several rows into one buffer before comparing them, which is slower.
            np.setbufsize(256 if trials >= 256 else 8192)
            winners, ranks = self._rank_winners()
        rows = np.arange(len(winners))
        scores = np.array([self._score_each(half, winners) for half in (rows, rows ^ 1)])
        inside, outside = scores * np.sqrt(periods_per_year * (1 - 1 / self.periods) / (1 - scores * scores))
        slope = intercept = None
        if np.ptp(inside) > 1e-9 * np.abs(inside).max():
            centred = inside - inside.mean()
            slope = float(centred @ outside / (centred @ centred))
            intercept = float(outside.mean() - slope * inside.mean())
        return Overfitting(
            probability=float(np.mean(2 * ranks <= trials + 1)),
            n_splits=len(ranks),
            mean_logit=float(np.log(ranks / (trials + 1 - ranks)).mean()),
            prob_loss=float(np.mean(outside < 0)),
            slope=slope,
            intercept=intercept,
            in_sample=inside,
            out_of_sample=outside,
            ranks=ranks,
        )

    def noise_range(self) -> tuple[float, float, float]:
        """The 5% point, mean and 95% point of the probability for trials as alike as these, without skill."""
        blocks, trials = self.sums.shape
        # Ranks move with what sets the trials apart. The more ways it varies, the nearer to right angles
        # any two blocks of it are.
        apart = self.sums - self.sums.mean(axis=0) - self.sums.mean(axis=1, keepdims=True) + self.sums.mean()
        products = apart @ apart.T
        scatter = max(float(products[np.triu_indices(blocks, 1)].var()), 1e-300)
        independent = min(max(1 + float(products.diagonal().mean()) ** 2 / scatter, 2), trials)
        high = float(np.interp(math.log(independent), np.log(list(_NOISE)), list(_NOISE.values())))
        # With an odd count, the middle rank is in the bottom half.
        mean = (trials + 1) // 2 / trials
        shift = 0.4 * (mean - 0.5)
        return 1 - high + shift, mean, min(high + shift, 1.0)

    def scores(self, halves: Floats) -> Matrix:
        """Shape (halves, trials), for 0/1 rows of shape (halves, blocks). It ranks as the Sharpe does."""
        scores = _scores(halves, self.sums, self.squares)
        if self.may_be_constant:
            scores[np.abs(scores) > _CONSTANT] = 0
        return scores

    def _score_each(self, splits: Indices, trials: Indices) -> Floats:
        """The score of one trial on each of some splits."""
        halves = self.splits.take(splits, axis=0)
        sums, squares = (np.einsum("ij,ij->i", halves, each.take(trials, axis=0)) for each in self._by_trial)
        scores = sums / np.sqrt(squares)
        return np.where(np.abs(scores) > _CONSTANT, 0, scores)

    def _rank_winners(self) -> tuple[Indices, Floats]:
        """For each split, its in-sample winner and that trial's rank out of sample."""
        count, trials = len(self.splits), self.sums.shape[1]
        size = 2 * max(_CACHED_CELLS // (2 * trials), 4)
        winners, ranks = np.zeros(count, np.intp), np.full(count, np.nan)
        if trials > _MOST_RIVALS and not self.may_be_constant:
            self._rank_quickly(winners, ranks, size)
        again = np.flatnonzero(np.isnan(ranks).reshape(-1, 2).any(axis=1).repeat(2))
        for start in range(0, len(again), size):
            some = again[start : start + size]
            winners[some], (_, below, within) = _compare(self.scores(self.splits[some]), _TIE)
            ranks[some ^ 1] = (_count(below) + _count(within) + 1) / 2
        return winners, ranks

    def _rank_quickly(self, winners: Indices, ranks: Floats, size: int) -> None:
        """Fill in what float32 and a second look at near ties can settle. Other ranks stay NaN."""
        splits, sums, squares = (each.astype(np.float32) for each in (self.splits, self.sums, self.squares))
        leading, level = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
        width = sums.shape[1] + -sums.shape[1] % 8

        def rank(starts: range) -> None:
            for start in starts:
                rows = slice(start, start + size)
                best, (leaders, below, within) = _compare(_scores(splits[rows], sums, squares), self.doubt)
                near = np.flatnonzero(leaders), np.flatnonzero(within ^ below)
                if len(near[0]) + len(near[1]) > _MOST_RIVALS * len(best):
                    return  # with so many ties, float64 alone is quicker
                winners[rows], ranks[rows] = best, _count(below)[np.arange(len(best)) ^ 1] + 1
                leading.append(near[0] + start * width)
                level.append(near[1] + start * width)

        # NumPy lets go of the GIL, and the two halves of the work never wait for each other.
        with ThreadPoolExecutor(1) as helper:
            odd = helper.submit(copy_context().run, rank, range(size, len(splits), 2 * size))
            rank(range(0, len(splits), 2 * size))
            odd.result()

        def gaps(cells: list[Indices], side: int) -> tuple[Indices, Floats]:
            """By how much each near rival really beats the winner, in sample (side 0) or out of it."""
            halves, rivals = np.divmod(np.concatenate(cells), width)
            other = rivals != winners[halves ^ side]
            halves, rivals = halves[other], rivals[other]
            return halves ^ side, self._score_each(halves, rivals) - self._score_each(
                halves, winners[halves ^ side]
            )

        owners, gap = gaps(level, 1)
        ranks += np.bincount(owners, (gap < -_TIE) + (np.abs(gap) <= _TIE) / 2, len(ranks))
        owners, gap = gaps(leading, 0)
        ranks[owners[gap > _TIE]] = np.nan


@cache
def _splits(blocks: int) -> Floats:
    """Every half as a row of 0 and 1. Each odd row is the complement of the row before."""
    masks = np.arange(1 << (blocks - 1))
    masks = masks[np.bitwise_count(masks) == blocks // 2]
    both = np.column_stack([masks, ~masks]).reshape(-1, 1)
    return np.asarray(both >> np.arange(blocks) & 1, dtype=np.float64)


def _scores(halves: Matrix, sums: Matrix, squares: Matrix) -> Matrix:
    scores, spread = halves @ sums, halves @ squares
    return np.divide(scores, np.sqrt(spread, out=spread), out=scores)


def _compare(scores: Matrix, tie: float) -> tuple[Indices, NDArray[np.bool_]]:
    """Each half's winner, and three flags for each score.

    They say whether it ties with that winner, is below the other half's winner, and is not above it.
    """
    rows, trials = np.arange(len(scores)), scores.shape[1]
    # Padded to whole words, which count their ones faster than single booleans do.
    flags = np.zeros((3, len(scores), trials + -trials % 8), np.bool_)
    np.greater_equal(scores, scores[rows, scores.argmax(axis=1), None] - tie, out=flags[0, :, :trials])
    winners = flags[0].argmax(axis=1)
    rival = scores[rows, winners[rows ^ 1], None]
    np.less(scores, rival - tie, out=flags[1, :, :trials])
    np.less_equal(scores, rival + tie, out=flags[2, :, :trials])
    return winners, flags


def _count(flags: NDArray[np.bool_]) -> NDArray[np.int32]:
    return np.asarray(np.einsum("ij->i", np.bitwise_count(flags.view(np.uint64)), dtype=np.int32))
