"""A search as the gauge looks at it: whole if it is short, and through samples if it is long."""

from functools import cached_property

import numpy as np

from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.course import Course, bar
from trial_ledger.analysis.skill.draws import noise
from trial_ledger.analysis.skill.folding import fold, fold_long, leaders
from trial_ledger.analysis.skill.splices import splice_bar
from trial_ledger.analysis.skill.wide_blends import Jumps, greatest_jumps

SAMPLE = 320  # trials whose correlations are all taken
_DRAWS = 256
_SEED = 1_000  # apart from those of the test's own draws
# Correlations beyond chance, in standard errors: among all pairs, and with the best trial.
_LINK_ERRORS, _RELATED_ERRORS = 5, 3.5
_SPOKESMEN = 16  # of the best's relatives, by which those outside the sample are found


class Survey:
    """`trials` vary and are in run order. `spread` is the standard deviation of a score with no skill."""

    def __init__(self, columns: Columns, trials: Indices, spread: float) -> None:
        self.columns, self.trials, self.long = columns, trials, len(trials) > SAMPLE
        self.spread = spread
        self.scores: Floats = columns.row_scores(trials) / spread
        self._noise = noise(columns, _DRAWS, _SEED)
        self._sampled = _outline(self.scores) if self.long else np.arange(len(trials))
        self.course = self._course(self._sampled)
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
    def relatives(self) -> Mask:
        """Which of the first trials are related to the best."""
        return self._related(np.arange(SAMPLE), self.opening[1]) if self.long else self.sampled_relatives

    @cached_property
    def sampled_relatives(self) -> Mask:
        """Which trials of `course` are related to the best."""
        return self._related(self._sampled, self.course.gram)

    @property
    def circle(self) -> Indices:
        """All the trials that are related to the best."""
        places = self._sampled[self.sampled_relatives]
        if self.long:
            spokesmen, all_ = places[:: len(places) // _SPOKESMEN + 1], np.arange(len(self.trials))
            places = np.union1d(places, all_[np.any([self._alike(each, all_) for each in spokesmen], axis=0)])
        return self.trials[places]

    @cached_property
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

    @property
    def splice_bar(self) -> float:
        return splice_bar(self.columns, self.trials, self._noise)

    def _alike(self, place: np.intp, others: Indices) -> Mask:
        correlations = self.columns.correlations(self.trials[place], self.trials[others])
        error = np.minimum(self._errors[place], self._errors[others])
        return np.asarray(np.abs(correlations) > _RELATED_ERRORS * error)

    def _related(self, places: Indices, gram: Singles) -> Mask:
        """Which of these correlate with the best beyond chance, directly or through each other."""
        related = newest = self._alike(self.scores.argmax(), places)
        chance = _LINK_ERRORS * self._errors[places]
        while newest.any() and not related.all():
            newest = (np.abs(gram[newest]) > np.minimum(chance[newest, None], chance)).any(axis=0) & ~related
            related = related | newest
        return related

    @cached_property
    def _errors(self) -> Floats:
        """The standard error of a chance correlation is at most the lesser of the two trials' values."""
        return np.asarray(np.sqrt(self.columns.stride / self.columns.count[self.trials]))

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
