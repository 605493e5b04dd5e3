"""The judged trial's true t statistic, once its selection is allowed for."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.odds import Odds
from trial_ledger.analysis.winner import Lead

_BETA = 0.005
# Gains, in standard errors, over which trust passes from the winner's lead to luck's whole reach.
_SLIGHT_GAIN, _CLEAR_GAIN = 0.05, 0.3


@dataclass(frozen=True)
class Interval:
    low: float
    estimate: float
    high: float
    by_lead: bool


def true_t(t: float, odds: Odds, lead: Lead | None, variance_factor: float, lost: int) -> Interval | None:
    """A 95% interval, or None if luck has no bound.

    The winner of a fixed list is judged by its `lead` over its rivals, in standard errors: a runaway winner
    loses nothing to selection. After an adaptive search, or with no lead, all that luck can reach comes off.
    `variance_factor` is Mertens's, and `lost` counts the trials that ran and left no result.
    """
    found = _interval(t, odds, lead, variance_factor)
    if found is None or not (odds.unseen and lead):
        return found
    # Trials with no returns are taken as independent, but may all be copies. The lost may be close behind.
    alone = Odds(odds.periods, odds.shape, unseen=1)
    copies = replace(odds, unseen=0) if odds.drawn else alone
    high = (_interval(t, copies, lead if odds.drawn else None, variance_factor) or found).high
    low = (_interval(t, replace(alone, unseen=1 + lost), None, variance_factor) or found).low
    return replace(found, low=min(found.low, low), high=max(found.high, high))


def _interval(t: float, odds: Odds, lead: Lead | None, variance_factor: float) -> Interval | None:
    bar = float(odds.quantile(0.95))
    if odds.credit:
        # Signs of an edge make the trial's Sharpe no less inflated.
        odds = replace(odds, gain=odds.gain + odds.credit, credit=0)
    median, likely, most = odds.quantile([0.5, 0.9, 0.975]).tolist()
    alone = Odds(odds.periods, odds.shape, unseen=1)
    down, up = alone.quantile([0.025, 0.975]).tolist()
    # The draws of a few trades are bounded even where the trial's own error is not.
    if math.isinf(max(most, up)):
        return None
    # The odds are those of a true Sharpe of zero. A high one is measured less precisely.
    widening = math.sqrt(max(variance_factor / (1 + min(t, most) ** 2 / (2 * odds.periods)), 1))
    error = max(math.sqrt(odds.shape.inflation * variance_factor), up / 1.96)
    margin = max(-down, 1.96 * error)
    reach = np.array([t - max(most, min(most * widening, most + 1.96 * error)), t - median, t + margin])
    if lead is None:
        return Interval(reach[0], reach[1], reach[2], by_lead=False)

    hybrid = _hybrid(t, odds, lead, error)
    # A near tie drags the hybrid interval down to a sliver, which covers only on average.
    hybrid[1] = max(hybrid[1], t - likely)
    hybrid[2] = max(hybrid[2], hybrid[1] + margin)
    weight = float(np.clip((odds.gain - _SLIGHT_GAIN) / (_CLEAR_GAIN - _SLIGHT_GAIN), 0, 1))
    low, estimate, high = (weight * reach + (1 - weight) * hybrid).tolist()
    return Interval(min(low, 0) if t < bar else low, estimate, high, by_lead=weight < 0.5)


def _hybrid(t: float, odds: Odds, lead: Lead, error: float) -> Floats:
    plain = Odds(1e9, draws=odds.draws, drawn=odds.drawn, unseen=odds.unseen)
    # The draws are too few for so far a tail: take that of as many independent trials as match the bar.
    alike = math.log(0.95) / float(special.log_ndtr(plain.quantile(0.95)))
    critical = -float(special.ndtri(_BETA / 2 / max(1.5 * alike - 0.5, 1)))
    below = lead.below / error
    if odds.unseen and odds.drawn:
        hidden = float(Odds(odds.periods, odds.shape, unseen=odds.unseen).quantile(0.5))
        below = min(below, max(t - hidden, 0) / error)
    picked = replace(lead, estimate=t, error=error, below=below, above=lead.above / error)
    return np.array(picked.hybrid(0.95, _BETA, critical))
