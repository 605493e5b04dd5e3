"""A search as the gauge looks at it: whole if it is short, and through samples if it is long."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.course import Course, bar
from trial_ledger.analysis.skill.draws import noise
from trial_ledger.analysis.skill.folding import fold, fold_long, leaders
from trial_ledger.analysis.skill.wide_blends import Jumps, greatest_jumps

SAMPLE = 320  # trials whose correlations are all taken
_DRAWS = 256
_SEED = 1_000  # apart from those of the test's own draws
# Correlations beyond chance, in standard errors: among all pairs, and with the best trial.
_LINK_ERRORS, _RELATED_ERRORS = 5, 3.5


class Survey:
    """`trials` vary and are in run order. `spread` is the standard deviation of a score with no skill."""

    def __init__(self, columns: Columns, trials: Indices, spread: float) -> None:
        self.columns, self.trials, self.long = columns, trials, len(trials) > SAMPLE
        self.scores: Floats = columns.score[trials] / spread
        self._noise = noise(columns, _DRAWS, _SEED)
        self.course = self._course(_outline(self.scores) if self.long else np.arange(len(trials)))
        self.blends = self._course(_ingredients(self.scores)) if self.long else self.course

    @property
    def pairs(self) -> Singles:
        """The correlations among the sampled trials."""
        samples = {self.course, self.blends}
        return np.concatenate([each.gram[np.tri(each.size, k=-1, dtype=np.bool_)] for each in samples])

    @cached_property
    def opening(self) -> tuple[Floats, Singles]:
        """The scores and correlations of the first trials. Unlike the samples, no result chose them."""
        if not self.long:
            return self.scores, self.course.gram
        unit = self.columns.unit(self.trials[:SAMPLE])
        return self.scores[:SAMPLE], unit @ unit.T

    @property
    def relatives(self) -> NDArray[np.bool_]:
        """Which of the first trials correlate with the best beyond chance, directly or through others."""
        error, gram = 1 / math.sqrt(self.columns.rows), self.opening[1]
        to_best = self.columns.correlations(self.trials[self.scores.argmax()], self.trials[: len(gram)])
        related = newest = np.abs(to_best) > _RELATED_ERRORS * error
        while newest.any():
            newest = (np.abs(gram[newest]) > _LINK_ERRORS * error).any(axis=0) & ~related
            related = related | newest
        return np.asarray(related)

    @property
    def run_up(self) -> tuple[Singles, int]:
        """The correlations of consecutive trials that end with or soon after the best, and its place."""
        best = int(self.scores.argmax())
        if not self.long:
            return self.course.gram, best
        start = max(min(best + SAMPLE // 8, len(self.trials)) - SAMPLE, 0)
        unit = self.columns.unit(self.trials[start : start + SAMPLE])
        return unit @ unit.T, best - start

    @cached_property
    def bars(self) -> tuple[float, float]:
        """Luck's bar for the trials as a fixed list, and as a climb."""
        if self.long:
            plain, climbed = fold_long(self.columns, self.trials, self._noise)
        else:
            plain, climbed = self.course.plain, fold(self.scores, self.course.gram, self.course.draws).best
        return bar(plain), bar(climbed)

    @cached_property
    def jumps(self) -> Jumps:
        return greatest_jumps(self.columns, self.trials, self.scores, self._noise)

    def _course(self, places: Indices) -> Course:
        unit = self.columns.unit(self.trials[places])
        return Course(self.scores[places], unit @ unit.T, unit @ self._noise)


def _outline(scores: Floats) -> Indices:
    """A sample of a long search: its records, the trials around the best, and an even spread."""
    best = int(scores.argmax())
    near = np.arange(max(best - SAMPLE // 5, 0), min(best + SAMPLE // 20, len(scores)))
    spaced = np.linspace(0, len(scores) - 1, SAMPLE // 2).astype(np.intp)
    return np.unique(np.concatenate([_records(scores), near, spaced]))


def _ingredients(scores: Floats) -> Indices:
    """What a record of a long search could have been blended from: the extremes of each stretch."""
    places, best = np.arange(len(scores)), int(scores.argmax())
    highs = [each[np.argsort(scores[each])[-8:]] for each in np.array_split(places, SAMPLE // 20)]
    lows = [each[np.argsort(scores[each])[:6]] for each in np.array_split(places, SAMPLE // 80)]
    before = places[max(best - SAMPLE // 10, 0) : best + 1]
    return np.unique(np.concatenate([_records(scores), before, *highs, *lows]))


def _records(scores: Floats) -> Indices:
    return np.unique(leaders(scores))[-SAMPLE // 5 :]
