"""How a long left tail flatters a t statistic: a trial that luck spares its worst losses looks steady."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.peers import Peers, own_weight

# In usual gains. Normal returns have such a crash in one of 3 million periods.
_CRASH, _IDLE = 5, 0.03
_AFTERSHOCKS = 0.004  # the share of the sample after a crash in which another is part of it
# If they are more, or smaller on average, the skew says it all.
_MOST_CRASHES, _DISTINCT = 15, 6.5
_SHORTFALL = 0.6  # standard errors
_MISREAD = 1e-4  # the most often that a normal loss may pass for a crash beside a few small gains


@dataclass(frozen=True)
class Crashes:
    expected: float  # their number, in a sample as long as the subject's
    premium: float  # what pays for them, as the t statistic of a trial that meets none
    error: float  # of `premium`

    def normal_t(self, t: Floats) -> Floats:
        """What normal returns reach as rarely as these reach `t`, if crashes come at random."""
        met, size = np.arange(2 * math.ceil(self.expected) + 8), self.premium / self.expected
        chance = met * math.log(self.expected) - self.expected - special.gammaln(met + 1)
        needed = t[..., None] * np.sqrt(1 + met * size**2) + met * size - self.premium
        needed /= math.hypot(1, self.error)
        tail = special.logsumexp(chance + special.log_ndtr(-needed), axis=-1)
        return np.asarray(-special.ndtri_exp(np.minimum(tail, -1e-12)))


def measure_tails(peers: Peers) -> tuple[float, Crashes | None]:
    """The skew of the subject's sum apart from any crashes, and those."""
    gains = np.maximum(peers.returns, 0)
    wins = np.maximum(np.count_nonzero(gains, axis=1), 1)
    usual = np.sqrt(np.vecdot(gains, gains) / wins)
    returns = peers.returns / np.where(usual > 0, usual, 1)[:, None]
    held = np.abs(returns) > _IDLE
    # A loss over the usual gain has Student's tails, which are long if the gains are few.
    returns /= np.maximum(-special.stdtrit(wins, _MISREAD) / _CRASH, 1)[:, None]
    periods, holders = held.sum(axis=1, dtype=np.float64), held.sum(axis=0)
    # Every period counts alike, however few held it: a search drops the bad ones from most of its trials.
    weights = held * (periods[0] / np.count_nonzero(holders) / np.maximum(holders, 1))
    if crashes := _crashes(returns, periods, weights):
        peers = Peers(np.where(returns < -_CRASH, 0, returns), peers.counts)
    return _skew(peers.deviations, periods / periods[0], weights), crashes


def _crashes(returns: Floats, periods: Floats, weights: Floats) -> Crashes | None:
    """At the peers' rate for each period in the market, or at the subject's own if that is higher."""
    peer, period = np.nonzero(returns < -_CRASH)
    if not len(peer):
        return None
    losses = -returns[peer, period]
    lost = np.bincount(peer, losses, len(returns))
    # A peer sways the rate, and so its error, only by its share of the time in the market.
    shares = periods / periods.sum()
    error = float(shares[0] * np.linalg.norm(lost - shares * lost.sum()))
    if lost[0] > weights[peer, period] @ losses:
        weights, error = np.broadcast_to(np.eye(len(returns), 1), returns.shape), 0.0
    counted, jackpots = weights[peer, period], returns > _CRASH
    owed = float(counted @ losses)
    # Tails that are heavy on both sides are no sign of selling insurance.
    if owed <= max(3 * float(weights[jackpots] @ returns[jackpots]), _DISTINCT * float(counted.sum())):
        return None
    fresh = np.r_[True, (np.diff(peer) > 0) | (np.diff(period) > _AFTERSHOCKS * returns.shape[1])]
    if (expected := float(counted @ fresh)) > _MOST_CRASHES:
        return None
    calm = returns[0][returns[0] >= -_CRASH]
    noise = max(float(calm.std()) * math.sqrt(len(calm)), 1e-9)
    # A history that flatters held fewer crashes than is usual.
    more = 1 + _SHORTFALL / math.sqrt(len(np.unique(period[counted > 0])))
    return Crashes(more * expected, more * owed / noise, error / noise)


def _skew(deviations: Floats, exposure: Floats, weights: Floats) -> float:
    """`exposure` is each peer's periods in the market over the subject's."""
    cubes = deviations * deviations * deviations * np.sqrt(exposure)[:, None]
    skews, errors = cubes.sum(axis=1), np.vecdot(cubes, cubes)
    by_period = exposure @ (cubes * weights)
    pooled, pooled_error = float(by_period.sum()), float(np.linalg.norm(by_period))
    if pooled > 0:
        # A long right tail lowers the bar, so it must be beyond doubt.
        pooled = max(pooled - 2 * pooled_error, 0)
    own, error = float(skews[0]), math.sqrt(errors[0])
    mixed = pooled + own_weight(skews, errors) * (min(own, max(own - 2 * error, 0)) - pooled)
    return min(mixed, own if own < -2 * error else own + 2 * error)
