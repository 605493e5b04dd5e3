"""How much a search gained by following its own results.

Replays estimate that gain in several ways, each exact for one kind of search. The gauge weighs them by the
search's other clues. Where theory gives the gain or a floor for it, theory comes first.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from trial_ledger.analysis.skill.clues import investigate
from trial_ledger.analysis.skill.columns import Columns, Indices
from trial_ledger.analysis.skill.course import Clues
from trial_ledger.analysis.skill.gauge import fitted_gains
from trial_ledger.analysis.skill.strands import strand_of_best
from trial_ledger.analysis.skill.surprises import signs
from trial_ledger.analysis.skill.survey import Survey
from trial_ledger.analysis.skill.theory import accumulates, blend_floor, gradient_floor, unrelated
from trial_ledger.analysis.skill.traces import chasing
from trial_ledger.analysis.skill.variants import began_on_a_pick, variants_of_best

_FEWEST_TRIALS = 3
_EVIDENT_P_VALUE, _SUGGESTIVE_P_VALUE = 0.025, 0.1
_MOST_GROWTH = 3.0
_HIDDEN_GAIN = 1.0
_VOIDING_SHARES = 0.05, 0.25
_DISTINCT_SHARE = 0.6
# The mean square of the scores above zero that shows an edge. Luck gives 0.5.
_FLATTERING = 1.0
_CLIMB_SHARE = 0.9  # as a floor, the whole replay gives fewer false alarms than the level allows


@dataclass(frozen=True)
class HeadStart:
    rise: float = 0.0  # of the best score, in trials without returns
    share: float = 0.0  # of those trials, for each one with returns


@dataclass(frozen=True)
class Adaptation:
    """Gains are in standard errors, at the 95th percentile of luck's best."""

    gain: float = 0.0
    net_gain: float = 0.0  # given how far the search's surprises show an edge
    chasing_p_value: float | None = None

    @property
    def evident(self) -> bool:
        return self.chasing_p_value is not None and self.chasing_p_value <= _EVIDENT_P_VALUE

    @classmethod
    def strongest(cls, views: list[Adaptation]) -> Adaptation:
        """Of several ways to group the same trials."""
        chased = [view.chasing_p_value for view in views if view.chasing_p_value is not None]
        gains = max(view.gain for view in views), max(view.net_gain for view in views)
        return cls(*gains, min(len(chased) * min(chased), 1) if chased else None)

    def with_unseen(self, share: float, head_start: HeadStart, *, declared: bool) -> Adaptation:
        """Steps that were not logged, or are still to come, add to a climb as the root of their number.

        Without its losers a climb looks like an edge, so more grows than the gain that the rest shows. The
        signs of an edge are void too, since what the missing steps foretold would pass for a surprise.
        If they came first they gained the most, but no more than the `head_start` that the others had.
        """
        growth = min(math.sqrt(1 + share), _MOST_GROWTH)
        net = float(np.interp(share, _VOIDING_SHARES, (self.net_gain, max(self.gain, self.net_gain))))
        pace = _HIDDEN_GAIN if declared or self.evident else min(self.gain, _HIDDEN_GAIN)
        first = min(head_start.share, 1)
        early = min(max(self.gain, pace) * (first + math.sqrt(first * (1 + first))), head_start.rise)
        gain, net = (each + max((growth - 1) * (each + pace), early) for each in (self.gain, net))
        return replace(self, gain=gain, net_gain=net)


def measure_adaptation(
    columns: Columns, trials: Indices, subject: int, spread: float, *, declared: bool
) -> Adaptation:
    """`trials` vary and are in run order. `spread` is the standard deviation of a score with no skill."""
    firsts = np.sort(np.unique(columns.score[trials], return_index=True)[1])
    if len(firsts) == 1:
        return Adaptation()
    # Copies blur the clues, and a better trial draws them away from the way that the judged one was found.
    whole, sharpes = _measure(columns, trials, spread, declared), columns.sharpe
    outdone = sharpes[trials] > sharpes[subject]
    if not outdone.any() and len(firsts) >= _DISTINCT_SHARE * len(trials):
        return whole
    lesser = _measure(columns, trials[firsts[~outdone[firsts]]], spread, declared)
    both = Adaptation.strongest([whole, replace(lesser, chasing_p_value=None)])
    # An edge that the surprises show may be the better trial's.
    return replace(both, net_gain=max(both.gain, both.net_gain)) if outdone.any() else both


def _measure(columns: Columns, trials: Indices, spread: float, declared: bool) -> Adaptation:
    if len(trials) < _FEWEST_TRIALS:
        return Adaptation()
    survey = Survey(columns, trials, spread)
    whole, strangers = _gauge(survey, declared), survey.course.scores[~survey.sampled_relatives]
    # Among good trials that have nothing to do with it, a climb looks like one more edge.
    flattered = len(strangers) and np.mean(np.maximum(strangers, 0) ** 2) >= _FLATTERING
    if flattered and len(circle := survey.circle) >= _FEWEST_TRIALS:
        whole = _at_least(whole, survey, Survey(columns, circle, spread), declared)
    if (strand := strand_of_best(survey)) is not None:
        own = Survey(columns, strand, spread)
        if chasing(own.course)[1] <= _SUGGESTIVE_P_VALUE:
            whole = _at_least(whole, survey, own, declared)
    return whole


def _at_least(whole: Adaptation, survey: Survey, part: Survey, declared: bool) -> Adaptation:
    """The bar of a search is no lower than that of a part of it."""
    alone, allowed_for = _gauge(part, declared), survey.bars[0] - part.bars[0]
    return replace(
        whole,
        gain=max(whole.gain, alone.gain - allowed_for),
        net_gain=max(whole.net_gain, alone.net_gain - allowed_for),
    )


def _gauge(survey: Survey, declared: bool) -> Adaptation:
    # A splice of many pieces hardly correlates with any of its sources.
    spliced = max(survey.splice_bar - survey.bars[0], 0)
    # Each unrelated trial or step is a fresh draw, however it was chosen, so the plain test holds.
    if unrelated(survey) or accumulates(survey):
        return Adaptation(spliced, spliced, chasing(survey.course)[1])
    clues, chasing_p_value = investigate(survey)
    gain, net_gain = fitted_gains(clues, declared=declared)
    if net_gain < gain and not (related := survey.relatives).all():
        # An edge in trials that have nothing to do with the best says nothing for it.
        scores, gram = survey.opening
        own = signs(scores[related], gram[np.ix_(related, related)]) if related.any() else None
        net_gain = max(net_gain, min(fitted_gains(clues | own, declared=declared)[1], gain) if own else gain)
    floor = max(blend_floor(survey), gradient_floor(survey), spliced)
    bounds = _one_idea_bounds(survey, clues, declared)
    gain, net_gain = np.maximum(np.clip([gain, net_gain], *bounds), floor).tolist()
    return Adaptation(gain, net_gain, chasing_p_value)


def _one_idea_bounds(survey: Survey, clues: Clues, declared: bool) -> tuple[float, float]:
    """Variants of one idea gain by being tried on a winner, and by following each other. That is all."""
    if (variants := variants_of_best(survey.columns, survey.trials)) is None:
        return 0, math.inf
    chosen = float(max(clues["climb_gain"], clues["unordered_gain"], 0))
    own = _measure(survey.columns, variants, survey.spread, declared)
    climbed = own.evident and began_on_a_pick(np.flatnonzero(np.isin(survey.trials, variants)))
    least = _CLIMB_SHARE * float(clues["climb_gain"]) if climbed else 0
    # Their shared luck looks like an edge, so the signs of one earn nothing.
    return least, chosen + max(own.gain, own.net_gain)
