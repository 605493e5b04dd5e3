"""How much a search gained by following its own results.

Replays estimate that gain in several ways, each exact for one kind of search. The gauge weighs them by the
search's other clues. Where theory gives the gain or a floor for it, theory comes first.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from trial_ledger.analysis.skill.clues import SAMPLE, Findings, investigate
from trial_ledger.analysis.skill.columns import Columns, Indices
from trial_ledger.analysis.skill.course import Clues
from trial_ledger.analysis.skill.odds import LEVEL
from trial_ledger.analysis.skill.probes import probed_knobs

Gauge = Callable[[Clues], float]

_FEWEST_TRIALS = 3
_EVIDENT_P_VALUE = 0.025
_MOST_GROWTH = 3.0
_DISTINCT_SHARE = 0.6
# The correlation that chance reaches: in standard errors, and at most, in a short sample.
_CHANCE_ERRORS, _CHANCE_CORRELATION = 5.5, 0.25
_BLEND_P_VALUE = 0.005
_SHARED = 0.05, 0.98
# Foretold scores over which a blend passes beyond those that the gauge knows well.
_WIDE_BLEND = 6, 8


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
        chased = [view.chasing_p_value for view in views if view.chasing_p_value is not None]
        return cls(max(view.gain for view in views), min(len(chased) * min(chased), 1) if chased else None)

    def gain_with(self, unseen_share: float) -> float:
        """Steps that were not logged, or are still to come, add to a climb as the root of their number."""
        return self.gain * min(math.sqrt(1 + unseen_share), _MOST_GROWTH)


def measure_adaptation(
    columns: Columns, trials: Indices, subject: int, spread: float, gauge: Gauge
) -> Adaptation:
    """`trials` vary and are in run order. `spread` is the standard deviation of a score with no skill."""
    whole, scores = _measure(columns, trials, spread, gauge), columns.score[trials]
    # Copies blur the clues, and a better trial draws them away from the way that the judged one was found.
    firsts = np.sort(np.unique(scores, return_index=True)[1])
    sharpes = columns.sharpe
    outdone = sharpes[trials] > sharpes[subject]
    if outdone.any() or len(firsts) < _DISTINCT_SHARE * len(trials):
        lesser = _measure(columns, trials[firsts[~outdone[firsts]]], spread, gauge)
        return replace(whole, gain=max(whole.gain, lesser.gain))
    return whole


def _measure(columns: Columns, trials: Indices, spread: float, gauge: Gauge) -> Adaptation:
    if len(trials) < _FEWEST_TRIALS:
        return Adaptation()
    found = investigate(columns, trials, spread)
    gain = max(gauge(found.clues), _blend_floor(found), _gradient_floor(found, probed_knobs(columns, trials)))
    # Each unrelated trial is a fresh draw, however it was chosen, so the plain test is exact.
    return Adaptation(0.0 if _unrelated(found, columns, trials) else gain, found.chasing_p_value)


def _blend_floor(found: Findings) -> float:
    """A blend must beat what was foretold of it, as a lone trial must beat zero.

    The floor is at most what the foretold jumps added, so an edge that came as a surprise still passes.
    """
    jumps = found.jumps
    needed = jumps.foretold.max() - special.ndtri(LEVEL) - found.plain_bar
    added = jumps.rise[jumps.foretold > jumps.score / 2].sum()
    # In a narrow grid only a real edge is foretold so well, and luck is not.
    width = np.minimum(jumps.foretold, jumps.by_luck).max()
    return float(np.interp(width, _WIDE_BLEND, (0, 1)) * min(needed, added))


def _gradient_floor(found: Findings, knobs: int) -> float:
    """With a gradient, a search reaches the best mix of all its knobs."""
    return math.sqrt(special.chdtri(knobs, LEVEL)) - found.plain_bar if knobs else 0.0


def _unrelated(found: Findings, columns: Columns, trials: Indices) -> bool:
    """Whether no two trials correlate beyond chance, and the best is no blend of many slight relatives.

    What very many trials all share alike, such as their market, was not chosen and is set aside.
    """
    shared = float(found.pairs.mean(dtype=np.float64))
    if len(trials) <= SAMPLE or not _SHARED[0] < shared < _SHARED[1]:
        shared = 0.0
    # The standard deviation of a correlation of that size, over that of one of zero.
    scale = (1 - shared) * math.sqrt(1 + shared * (2 - shared))
    chance = min(_CHANCE_ERRORS / math.sqrt(columns.rows), _CHANCE_CORRELATION)
    if np.abs(found.pairs - shared).max() > chance * scale:
        return False
    best = int(columns.score[trials].argmax())
    others = np.delete(columns.correlations(trials[best], trials), best)
    own = (others - (others.mean() if shared else 0)) / scale
    return bool(special.chdtrc(len(others), float(own @ own) * columns.rows) > _BLEND_P_VALUE)
