"""Replays portfolios of a screen's best trials, where the gauge can't weigh them.

That is if the screen's losers left no returns, or if the sample is short.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import special

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.course import LEAST_VARIANCE, bar
from trial_ledger.analysis.skill.draws import noise
from trial_ledger.analysis.skill.sources import some_of

_SHORT = 300  # rows
_MOST_HELD, _MOST_JUMPS, _MOST_PORTFOLIOS = 400, 6, 16
_LONG, _FEW, _FEW_ERRORS = 50, 12, 1.5
_DRAWS, _SEED = 512, 2_000
# A mix explains this much of what a portfolio does not share with the whole screen, by so many errors.
_EXPLAINED, _CHANCE_ERRORS = 0.15, 2.5
# Correlations: by which the mix is closer than the best trial alone, and at which it is the portfolio.
_BEYOND_ONE, _SAME = 0.1, 0.99
_LEAST_RISE = 0.1  # of a mix's t statistic over the best trial's


@dataclass(frozen=True)
class Portfolios:
    screen: Indices
    bar: float  # luck's, if each draw mixes its own best
    alone: bool  # whether nothing else followed the screen


@dataclass(frozen=True)
class _Mix:
    held: int
    signed: bool  # whether it sells the worst short
    likeness: float
    risk: float  # the length of the sum of so many of the best, if each one's is 1

    def with_unseen(self, unseen: float) -> _Mix:
        """What the mix leaves unexplained of a portfolio may be short positions in unseen losers."""
        if not (more := min(round(self.held / self.likeness**2) - self.held, math.floor(unseen))):
            return self
        return _Mix(self.held + more, True, 1.0, math.hypot(self.risk, math.sqrt(more)))


def replay_portfolios(columns: Columns, trials: Indices, unseen: float) -> Portfolios | None:
    """None if no such portfolio raised the best score of `trials`, which are in run order."""
    if not unseen and columns.rows > _SHORT:
        return None
    scores = columns.score[trials]
    rises = np.diff(np.maximum.accumulate(scores))[1:]
    jumps = np.argsort(-rises, kind="stable")[: min(np.sum(rises > _LEAST_RISE), _MOST_JUMPS)]
    for first in np.sort(jumps) + 2:
        screen, later = _Screen(columns, trials[:first]), trials[first:]
        if screen.stands_out(later[0]) and (mixes := screen.mixes(later[:1])):
            mixes += screen.mixes(later[1:][np.argsort(-scores[first + 1 :])[:_MOST_PORTFOLIOS]])
            alone = sum(mix.likeness > _SAME for mix in mixes) == len(later)
            return Portfolios(screen.trials, screen.bar(mixes, unseen), alone)
    return None


@dataclass(frozen=True)
class _Screen:
    columns: Columns
    trials: Indices

    def stands_out(self, trial: int) -> bool:
        """A quick look at a long screen: whether it is more, or less, like the best few than others are."""
        if len(self.trials) < _LONG:
            return True
        ranked = self.trials[np.argsort(-self.columns.score[self.trials], kind="stable")[: 2 * _FEW]]
        best, others = np.split(_standard(self.columns.unit(np.r_[ranked, trial])), [_FEW])
        likeness = others @ best.sum(axis=0)
        return bool(abs(likeness[-1] - likeness[:-1].mean()) > _FEW_ERRORS * likeness[:-1].std())

    def mixes(self, portfolios: Indices) -> list[_Mix]:
        """For each that is like a mix of the best, by Sharpe or by return, in equal risks or amounts."""
        if not len(portfolios):
            return []
        own = _standard(self.columns.unit(portfolios))
        scores, sizes = self._t(self.columns.score[self.trials]), self.columns.volatility[self.trials]
        sizes, equal = sizes / sizes.max(), np.ones_like(sizes)
        ways = product((equal, np.sign(scores)), ((equal, equal), (equal, sizes), (sizes, sizes)))
        likeness, risks, totals = [], [], []
        for signs, (by, amounts) in ways:
            best = np.argsort(-signs * scores * by, kind="stable")[:_MOST_HELD]
            weights = (signs * amounts)[best].astype(np.float32)
            sums = np.cumsum(_standard(self.columns.unit(self.trials[best])) * weights[:, None], axis=0)
            totals.append(np.maximum(np.cumsum(weights * scores[best]), LEAST_VARIANCE))
            risks.append(np.linalg.norm(sums, axis=1) + LEAST_VARIANCE**2)
            likeness.append(own @ sums.T / risks[-1])
        least = math.atanh(math.sqrt(self._shared + _EXPLAINED * (1 - self._shared)))
        least, mixes = math.tanh(least + _CHANCE_ERRORS / math.sqrt(self.columns.rows)), []
        for alike in np.stack(likeness, axis=1):
            way, last = divmod(int(alike.argmax()), alike.shape[1])
            gains = totals[way][last] / risks[way][last] > totals[0][0] + _LEAST_RISE
            if gains and alike.max() > max(least, alike[:, 0].max() + _BEYOND_ONE):
                # Equal risks in the best by Sharpe are replayed. Another way scores its share of theirs.
                plain = way - way % 3
                risk = max(risks[plain][last], risks[way][last] * totals[plain][last] / totals[way][last])
                mixes.append(_Mix(last + 1, plain > 0, float(alike.max()), float(risk)))
        return mixes

    def bar(self, mixes: list[_Mix], unseen: float) -> float:
        mixes = [mix.with_unseen(unseen) for mix in mixes]
        most = max(mix.held for mix in mixes)
        sums = {each: self._best(most, each, unseen).cumsum(axis=0) for each in {mix.signed for mix in mixes}}
        t = bar(np.max([sums[mix.signed][mix.held - 1] / mix.risk for mix in mixes], axis=0))
        return t * math.sqrt(self.columns.rows / (self.columns.rows - 1 + t * t))

    def _t(self, scores: Floats | Singles) -> Floats:
        """A mix's t statistic is the sum of its trials', over its risk. Scores add up so only if small."""
        rows = self.columns.rows
        return np.asarray(scores * np.sqrt((rows - 1) / np.maximum(rows - scores**2, 1)))

    def _best(self, most: int, signed: bool, unseen: float) -> Floats:
        """Highest t statistics, shape (most, draws). Unseen trials are as alike as the others."""

        def highest(*draws: Floats | Singles) -> Floats:
            return np.sort(np.abs(np.vstack(draws)) if signed else np.vstack(draws), axis=0)[: -most - 1 : -1]

        histories, best = noise(self.columns, _DRAWS, _SEED), np.empty((0, _DRAWS))
        for unit in self.columns.chunks(self.trials):
            best = highest(best, self._t(unit @ histories))
        # The highest of so many normal draws, without the rest.
        rng, left = np.random.default_rng(_SEED), math.ceil(unseen) - np.arange(min(math.ceil(unseen), most))
        tails = -np.expm1(-np.cumsum(rng.exponential(size=(len(left), _DRAWS)) / left[:, None], axis=0))
        own = -special.ndtri(tails / (1 + signed)) * (rng.choice([-1, 1], tails.shape) if signed else 1)
        market = _standard(self._sample.sum(axis=0, keepdims=True)) @ histories
        return highest(best, math.sqrt(self._shared) * market + math.sqrt(1 - self._shared) * own)

    @cached_property
    def _sample(self) -> Singles:
        return _standard(self.columns.unit(self.trials[some_of(len(self.trials), _MOST_HELD)]))

    @cached_property
    def _shared(self) -> float:
        """The mean correlation."""
        total, count = self._sample.sum(axis=0), len(self._sample)
        return float(np.clip((total @ total - count) / (count * (count - 1)), 0, _SAME))


def _standard(unit: Singles) -> Singles:
    """With no mean, and a length of 1."""
    centred = unit - unit.mean(axis=1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + LEAST_VARIANCE**2))
