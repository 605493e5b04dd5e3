"""How serial dependence, skew and missed crashes flatter a trial's t statistic."""

import math
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices
from trial_ledger.analysis.skill.peers import Peers, own_weight
from trial_ledger.analysis.skill.tails import Crashes, measure_tails

_FEWEST_BLOCKS = 12
_LEAST_INFLATION = 0.4
# Standard errors from zero at which dependence is believed: at one period, and at longer ranges.
_NEAR, _FAR = 1.3, 2.4
_ALONE, _ALONE_FAR = 2.8, 3.2  # and in a trial whose peers have none


@dataclass(frozen=True)
class Shape:
    inflation: float = 1.0  # the long-run variance over the variance of one period
    doubt: float = 0.0  # the variance of the error in the logarithm of its root
    skew: float = 0.0  # of the sum of the returns, without any crashes
    crashes: Crashes | None = None

    @property
    def spread(self) -> float:
        """The standard deviation of a score with no skill."""
        return math.sqrt(max(self.inflation, 1))


def measure_shape(columns: Columns, subject: int, rivals: Indices) -> Shape:
    """`rivals` are the trials that may lend their shape."""
    peers = Peers.among(columns, subject, rivals)
    skew, crashes = measure_tails(peers)
    noise = peers.noise(crashes.premium if crashes else 0)
    return Shape(*_dependence(noise, peers.counts), skew, crashes)


def _dependence(deviations: Floats, counts: Floats) -> tuple[float, float]:
    """Double the block length for as long as neighbouring blocks are correlated, in the peers or alone."""
    sums, length, shared_length = deviations, 1, 0
    shared, own = (1.0, 0.0), (0.0, 0.0)
    while (blocks := counts / length)[0] >= _FEWEST_BLOCKS:
        variance = np.maximum(np.vecdot(sums, sums), 1e-12)
        products = sums[:, 1:] * sums[:, :-1] / variance[:, None]
        # Taking out the mean lowers both the variance and the correlation, by one part in `blocks`.
        correlation = products.sum(axis=1) + 1 / blocks
        inflation = variance * (1 - 1 / counts) / (1 - 1 / blocks) * _tail(correlation)
        errors, pooled_error = np.vecdot(products, products), float(np.square(products.mean(axis=0)).sum())
        evidence = correlation.mean() / math.sqrt(pooled_error + 1e-12)
        if evidence > (_NEAR if length == 1 else _FAR) or (length == 1 and evidence < -_ALONE):
            logs = np.log(inflation)
            weight = own_weight(logs, 4 * errors)
            mixed = weight * inflation[0] + (1 - weight) * inflation.mean()
            shared, shared_length = (float(mixed), weight * errors[0] + (1 - weight) * pooled_error), length
        lead = correlation[0] - (correlation.mean() if length <= shared_length else 0)
        alone = _ALONE if length <= 2 else _ALONE_FAR
        if lead > alone * math.sqrt(errors[0]) or (own[0] and length == 2 and lead > 0):
            own = float(inflation[0]), float(errors[0])
        sums = sums[:, sums.shape[1] % 2 :]
        sums, length = sums[:, ::2] + sums[:, 1::2], 2 * length
    return max(shared, own)


def _tail(correlation: Floats) -> Floats:
    """What all later blocks add to a block's variance, if the correlation fades geometrically."""
    bounded = np.clip(correlation, -0.9, 0.9)
    return np.asarray(np.maximum((1 + bounded) / (1 - bounded), _LEAST_INFLATION))
