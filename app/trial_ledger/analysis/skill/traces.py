"""The traces that a search leaves when it follows its own results.

Evidence is the real history's distance from histories with no skill, in their standard deviations.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Indices, Singles
from trial_ledger.analysis.skill.folding import Folded, fold, leaders
from trial_ledger.analysis.skill.foresight import LEAST_VARIANCE, Foresight

# A leap may add up many slight changes, which the usual ridge would shrink away.
_RIDGE, _LEAP_RIDGE = 0.03, 0.005
# A floor, so that near copies of a trial don't outweigh the rest.
_LEAST_DISTANCE = 0.01


class Traces:
    """`scores`, shape (trials,), are in run order, `gram` holds their correlations, and `draws`,
    shape (trials, draws), their scores in histories with no skill.

    In the arrays within, column 0 is the real history and row j speaks of trial j + 1.
    """

    def __init__(self, scores: Floats, gram: Singles, draws: Singles) -> None:
        self.scores, self.gram, self.draws = scores, gram, draws
        self._later = np.arange(1, len(scores))
        self._leader = leaders(scores)[:-1]
        self._nearest = np.where(np.tri(len(scores), k=-1, dtype=np.bool_), gram, -2).argmax(axis=1)[1:]
        self._to_leader = gram[self._later, self._leader]
        self.to_nearest = gram[self._later, self._nearest]
        self.records = len(np.unique(leaders(scores))) - 1  # trials that took the lead

    def among(self, chosen: NDArray[np.bool_]) -> "Traces":
        return Traces(self.scores[chosen], self.gram[np.ix_(chosen, chosen)], self.draws[chosen])

    def strands(self, correlation: float) -> Indices:
        """For each trial, the first that it is linked to by a chain of higher correlations."""
        linked, first = self.gram > correlation, np.arange(len(self.gram))
        while ((earlier := np.where(linked, first, first[:, None]).min(axis=1)) < first).any():
            first = earlier[earlier]
        return first

    @cached_property
    def near_leader(self) -> Floats:
        """How close trials stay to the best one before them, for the real history and then each draw."""
        distance = np.log(np.float32(1 + _LEAST_DISTANCE) - self.gram[1:])
        return _standard(-np.take_along_axis(distance, leaders(self._plain)[:-1], axis=1).sum(axis=0))

    @cached_property
    def good_parents(self) -> Floats:
        """How well the nearest earlier trial had done, for the real history and then each draw."""
        return _standard(_standing(self._plain[self._nearest], self._plain))

    @cached_property
    def followed(self) -> Folded:
        return fold(self.scores, self.gram, self.draws)

    def breeding(self) -> float:
        """Whether the trials were better chosen than steps from the leader alone would be.

        It averages two pieces of evidence against the replay: how much earlier results promised of each
        step, and how high the trials stand among those before them.
        """
        folded, rose = self.followed, (self.followed.winners == self._later)[:, None]
        steps = np.where(rose, -folded.upsets, folded.upsets)
        best = self.draws[0] + np.cumsum(np.maximum(steps, 0), axis=0) - np.maximum(steps, 0)
        seen = np.column_stack([self.scores, np.vstack([self.draws[0], best + steps])]).astype(np.float32)

        weights = self._foresight.weights
        moves = np.tril(weights @ (self.gram[folded.winners] - self.gram[folded.losers]).T, -1)
        foreseen = np.column_stack([weights @ self.scores, weights @ self.draws + moves @ folded.shifts])
        rho = self._to_leader[:, None]
        promise = (foreseen - rho * np.maximum.accumulate(seen)[:-1]) * (
            rho**2 / np.sqrt(1 + 2 * _LEAST_DISTANCE - rho**2)
        )
        return float(_standard(promise.sum(axis=0))[0] + _standard(_standing(seen[1:], seen))[0]) / 2

    def focus(self) -> float:
        """A trial's usual distance to its nearest over that to the leader: 1 if all step from the leader."""
        one = 1 + 2 * _LEAST_DISTANCE
        return float(np.mean((one - self.to_nearest) / (one - self._to_leader)))

    def closeness(self) -> float:
        """The highest correlation between two of the trials."""
        return float(self.to_nearest.max())

    def roughness(self) -> tuple[float, float]:
        """How many independent directions the steps opened, and the usual size of a trial's new part."""
        novelty = self._foresight.novelty
        directions = np.sum(novelty / (novelty + _RIDGE) * np.maximum(self.to_nearest, 0) ** 2)
        return float(directions), float(np.sqrt(novelty.mean()))

    def blends(self) -> tuple[Floats, Floats, Floats]:
        """For each record that earlier results foretold: by how much it was known to beat the leader,
        that knowledge in standard errors, and how much more of a blend it is than the trials before it.
        """
        sight = self._foresight
        known = np.flatnonzero((np.minimum(sight.foreseen, self.scores[1:]) > sight.lead) & (self._later > 1))
        whole = sight.foreseen / np.maximum(np.sqrt(1 - sight.novelty), 1 - _RIDGE)
        gain = np.minimum(whole, self.scores[1:]) - sight.lead
        return gain[known], sight.beyond_leader(known)[0], sight.mixed(known, self.to_nearest)

    @cached_property
    def leap_foresight(self) -> Foresight:
        return Foresight(self.scores, self.gram, _LEAP_RIDGE)

    @cached_property
    def _plain(self) -> Singles:
        return np.column_stack([self.scores.astype(np.float32), self.draws])

    @cached_property
    def _foresight(self) -> Foresight:
        return Foresight(self.scores, self.gram, _RIDGE)


def _standing(values: Singles, scores: Singles) -> Singles:
    """How high each later trial's value is among the scores before it, summed over the trials."""
    count = np.arange(1, len(scores), dtype=np.float32)[:, None]
    mean = np.cumsum(scores[:-1], axis=0) / count
    variance = np.maximum(np.cumsum(scores[:-1] ** 2, axis=0) / count - mean**2, 0)
    return np.asarray(np.tanh((values - mean) / (np.sqrt(variance) + 2 * _LEAST_DISTANCE)).sum(axis=0))


def _standard(values: Singles) -> Floats:
    return np.asarray((values - values[1:].mean()) / (values[1:].std() + LEAST_VARIANCE), np.float64)
