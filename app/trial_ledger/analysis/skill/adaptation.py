"""How much a search gained by following its own results.

A replay (folding.py) measures the gain. The search's traces decide how much of it counts (weights.py).
"""

import math
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill import weights
from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.draws import noise
from trial_ledger.analysis.skill.folding import fold, fold_long, leaders
from trial_ledger.analysis.skill.traces import Traces

_DRAWS = 256
_SEED = 1_000  # apart from those of the test's own draws
_FEWEST_TRIALS = 3
_SAMPLE = 320  # trials whose correlations are all taken
_PARENTS = 5
_EVIDENT_P_VALUE = 0.025
_MOST_GROWTH = 3.0
# Trials are unrelated below a correlation that chance reaches: in standard errors, and in a short sample.
_CHANCE_ERRORS, _CHANCE_CORRELATION = 5.5, 0.2
# A strand is a set of trials that are linked by this correlation. With this share of them, it is the search.
_LINKED, _WHOLE_SHARE = 0.5, 0.8
# Standard deviations from the mean of a best score to its 95th percentile: its right tail is the longer.
_BAR_DEVIATIONS = 1.72


@dataclass(frozen=True)
class Adaptation:
    gain: float = 0.0  # in standard errors, at the 95th percentile of luck's best
    chasing_p_value: float | None = None

    @property
    def evident(self) -> bool:
        return self.chasing_p_value is not None and self.chasing_p_value <= _EVIDENT_P_VALUE

    @classmethod
    def strongest(cls, views: list["Adaptation"]) -> "Adaptation":
        """Of several ways to group the same trials."""
        chasing = [view.chasing_p_value for view in views if view.chasing_p_value is not None]
        return cls(max(view.gain for view in views), min(len(chasing) * min(chasing), 1) if chasing else None)

    def gain_with(self, unseen_share: float) -> float:
        """Steps that were not logged, or are still to come, add to a climb as the root of their number."""
        return self.gain * min(math.sqrt(1 + unseen_share), _MOST_GROWTH)


def measure_adaptation(
    columns: Columns, trials: Indices, subject: int, spread: float, *, declared: bool
) -> Adaptation:
    """`trials` vary and are in run order. `spread` is the standard deviation of a score with no skill."""
    if len(trials) < _FEWEST_TRIALS:
        return Adaptation()
    histories = noise(columns, _DRAWS, _SEED)

    def traces_of(some: Indices) -> Traces:
        unit = columns.unit(some)
        return Traces(columns.score[some] / spread, unit @ unit.T, unit @ histories)

    def belief_in(traces: Traces) -> float:
        if traces.closeness() < min(_CHANCE_ERRORS / math.sqrt(columns.rows), _CHANCE_CORRELATION):
            return 0.0
        return 1.0 if declared else weights.belief(weights.chasing(traces)[0])

    scores, place = columns.score[trials], int(np.argmax(trials == subject))
    long = len(trials) > _SAMPLE
    sample = _course(scores, place) if long else np.arange(len(trials))
    traces = traces_of(trials[sample])
    belief = belief_in(traces)
    blends = traces_of(trials[_ingredients(scores, place)]) if long else traces
    gain = _gain(traces, belief, blends, fold_long(columns, trials, histories) if long and belief else None)

    # A climb that starts behind the leader, or runs beside other searches, shows only in its own strand.
    strands = traces.strands(_LINKED)
    own = strands == strands[np.searchsorted(sample, place)]
    if _FEWEST_TRIALS <= own.sum() < _WHOLE_SHARE * len(own):
        strand = traces.among(own)
        if own_gain := _gain(strand, belief_in(strand), strand):
            # The other strands may have climbed as far, but a trial with no relatives did not.
            climbers = traces.draws[np.bincount(strands)[strands] >= _FEWEST_TRIALS].max(axis=0)
            plain = traces.draws.max(axis=0)
            gain = max(gain, _bar(np.maximum(plain, climbers + own_gain)) - _bar(plain))

    chasing = weights.chasing(traces)
    return Adaptation(gain, float(np.mean(chasing >= chasing[0] - 1e-3)))  # ties, to single precision


def _gain(
    traces: Traces, belief: float, blends: Traces, replay: tuple[Singles, Singles] | None = None
) -> float:
    """`replay` holds each draw's best without and with the replay, where `traces` are of a sample."""
    blended, leapt = weights.blended_gain(blends), _leapt_gain(blends, belief)
    if not belief:
        return max(blended, leapt)
    plain, followed = replay or (traces.draws.max(axis=0), traces.followed.best)
    climb, bred = max(_bar(followed) - _bar(plain), 0), 0.0
    if weight := weights.parents_weight(traces):
        half = _DRAWS // 2  # this replay has several times the comparisons
        parents = fold(traces.scores, traces.gram, traces.draws[:, :half], _PARENTS)
        bred = weight * max(_bar(parents.best) - _bar(traces.followed.best[:half]), 0)
    climbed = belief * weights.climbed_gain(traces, climb)
    # Breeding, blending and leaping are three readings of one gain.
    return max(climbed + max(belief * bred, blended), weights.CLIMB_BESIDE_LEAP * climbed + leapt)


def _leapt_gain(traces: Traces, belief: float) -> float:
    """Each draw leaps from its own leader. Leaps in different directions add up as their squares do."""
    steps, weight = weights.leaps(traces, belief)
    if not len(steps):
        return 0.0
    rise = np.linalg.norm(weight[:, None] * traces.leap_foresight.rises(steps, traces.draws), axis=0)
    plain, landed = traces.draws.max(axis=0), traces.draws[: steps[-1] + 1].max(axis=0) + rise
    return max(_bar(np.maximum(plain, landed)) - _bar(plain), 0)


def _course(scores: Floats, subject: int) -> Indices:
    """A sample of a long search: its records, the trials around the subject, and an even spread."""
    near = np.arange(max(subject - _SAMPLE // 4, 0), min(subject + _SAMPLE // 16, len(scores)))
    spaced = np.linspace(0, len(scores) - 1, _SAMPLE * 5 // 8).astype(np.intp)
    return np.unique(np.concatenate([_records(scores), near, spaced]))


def _ingredients(scores: Floats, subject: int) -> Indices:
    """The trials from which a record of a long search could have been blended."""
    ranked = np.argsort(scores, kind="stable")
    before = np.arange(max(subject - _SAMPLE // 13, 0), subject + 1)
    worst, best = ranked[: _SAMPLE // 20], ranked[-_SAMPLE * 2 // 5 :]
    return np.unique(np.concatenate([_records(scores), before, worst, best]))


def _records(scores: Floats) -> Indices:
    return np.unique(leaders(scores))[-_SAMPLE // 4 :]


def _bar(best: Singles) -> float:
    """The 95th percentile. From the moments, which are steadier than the tail of so few draws."""
    return float(best.mean() + _BAR_DEVIATIONS * best.std())
