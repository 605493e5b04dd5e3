"""The trials of one search, in the order in which they ran, beside histories with no skill."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Indices, Singles
from trial_ledger.analysis.skill.folding import leaders

Clues = dict[str, float | np.floating[Any]]

# Floors, so that near copies of a trial don't outweigh the rest, and exact ones divide by nothing.
RIDGE, LEAST_VARIANCE = 0.01, 1e-3
# Standard deviations from the mean of a best score to its 95th percentile: its right tail is the longer.
_BAR_DEVIATIONS = 1.72


class Course:
    """`scores` has shape (trials,), `gram` holds their correlations, and `draws`, shape (trials, draws),
    their scores in histories with no skill.

    An array that looks back from each trial has no row for the first: its row j speaks of trial j + 1.
    """

    def __init__(self, scores: Floats, gram: Singles, draws: Singles) -> None:
        self.scores, self.gram, self.draws = scores, gram, draws
        self.size, self.best = len(scores), int(scores.argmax())
        self.later = np.arange(1, self.size)
        self.leader: Indices = leaders(scores)[:-1]
        self.nearest = nearest_earlier(gram)
        self.to_nearest: Singles = gram[self.later, self.nearest]
        self.plain: Singles = draws.max(axis=0)
        self.root, self.whiten = factor(gram, RIDGE)

    @cached_property
    def histories(self) -> Singles:
        """The real scores as column 0, and then the draws."""
        return np.column_stack([self.scores.astype(np.float32), self.draws])

    @cached_property
    def surprises(self) -> Singles:
        """Of `histories`: what earlier scores did not foretell of each, in its own deviations."""
        return self.whiten @ self.histories

    @cached_property
    def forecast(self) -> Singles:
        """Times the scores, it gives what the results before each trial foretold of it."""
        return np.tril(-np.diag(self.root)[:, None] * self.whiten, -1)[1:]

    @cached_property
    def new_parts(self) -> Singles:
        """What those before it did not foretell of each trial, in each draw."""
        return self.draws[1:] - self.forecast @ self.draws

    @cached_property
    def novelty(self) -> Singles:
        """The share of each trial's variance that those before it leave unexplained."""
        ridged = RIDGE * (1 + np.vecdot(self.forecast, self.forecast))
        return np.asarray(np.clip(np.diag(self.root)[1:] ** 2 - ridged, 0, 1))

    def rise(self, reached: NDArray[Any]) -> float:
        """How far luck's bar goes up, if each draw may also reach that score."""
        return bar(np.maximum(self.plain, reached)) - bar(self.plain)


def nearest_earlier(likeness: Singles | Floats) -> Indices:
    earlier = np.tri(len(likeness), k=-1, dtype=np.bool_)
    return np.asarray(np.where(earlier, likeness, -np.inf).argmax(axis=1)[1:])


def factor(gram: Singles, ridge: float) -> tuple[Singles, Singles]:
    """The Cholesky root of the correlations, and its inverse, which turns scores into surprises."""
    root = np.asarray(np.linalg.cholesky(gram + ridge * np.eye(len(gram))), np.float32)
    return root, lapack.strtri(root, lower=True)[0]


def bar(best: NDArray[Any]) -> float:
    """The 95th percentile. From the moments, which are steadier than the tail of so few draws."""
    return float(best.mean() + _BAR_DEVIATIONS * best.std())


def log_distance(correlation: Singles) -> Singles:
    return np.asarray(np.log(1 + RIDGE - correlation))
