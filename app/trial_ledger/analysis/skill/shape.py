"""How serial dependence, skew and missed crashes flatter a trial's t statistic.

One trial measures none well, and the lucky one least of all: it has not met its crashes. So each is
measured on the trial's peers too, and the trial's own value counts as far as the peers truly differ.
"""

import math
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices

_PEERS = 96
_PEER_CELLS = 2_000_000
_FEWEST_BLOCKS = 12
_LEAST_INFLATION = 0.4
# A loss of this many usual gains is a crash: normal returns have one in 3 million periods.
_CRASH = 5
# Crashes a trial over which the correction for skew takes over from counting them.
_MANY_CRASHES = 15, 22
# Standard errors from zero at which dependence is believed: at one period, and at longer ranges.
_NEAR, _FAR = 1.3, 2.4
_ALONE, _ALONE_FAR = 2.8, 3.2  # and in a trial whose peers have none


@dataclass(frozen=True)
class Shape:
    inflation: float = 1.0  # the long-run variance over the variance of one period
    doubt: float = 0.0  # the variance of the error in the logarithm of its root
    skew: float = 0.0  # of the sum of the returns
    spared: float = 0.0  # what the t statistic owes to missing the crashes that its peers met

    @property
    def spread(self) -> float:
        """The standard deviation of a score with no skill."""
        return math.sqrt(max(self.inflation, 1))


def measure_shape(columns: Columns, subject: int, rivals: Indices) -> Shape:
    """`rivals` are the trials that may lend their shape. The subject comes first among the peers."""
    most = int(np.clip(_PEER_CELLS // len(columns.matrix), 1, _PEERS))
    others = rivals[(rivals != subject) & (columns.count[rivals] >= columns.count[subject] / 2)]
    others = others[columns.count[others] <= 2 * columns.count[subject]]
    peers = [subject, *others[:: max(-(-len(others) // most), 1)].tolist()]
    counts = columns.count[peers]
    returns = np.zeros((len(peers), int(counts.max())))
    for row, peer in zip(returns, peers, strict=True):
        series = columns.series(peer)
        row[len(row) - len(series) :] = series
    deviations = returns - (returns.sum(axis=1) / counts)[:, None]
    if counts.min() < counts.max():
        deviations[np.arange(counts.max(), 0, -1) > counts[:, None]] = 0
    lengths = np.sqrt(np.vecdot(deviations, deviations))
    deviations /= lengths[:, None]
    return Shape(*_dependence(deviations, counts), _skew(deviations), _spared(returns, counts) / lengths[0])


def _spared(returns: Floats, counts: Floats) -> float:
    """What the first trial would have lost to crashes at its peers' rate, if it met under half as much."""
    gains = np.maximum(returns, 0)
    usual = np.sqrt(np.vecdot(gains, gains) / np.maximum(np.count_nonzero(gains, axis=1), 1))
    peer, period = np.nonzero(np.abs(returns) > np.where(usual > 0, _CRASH * usual, np.inf)[:, None])
    shocks = returns[peer, period] / (usual * counts)[peer]
    crashes = np.bincount(peer, np.maximum(-shocks, 0), len(returns))
    # Tails that are heavy on both sides are no sign of selling insurance.
    if min(crashes.mean() / 2 - crashes[0], crashes.sum() - 3 * shocks[shocks > 0].sum()) <= 0:
        return 0.0
    rate = crashes.mean() + 2 * crashes.std() / math.sqrt(len(crashes))
    share = np.interp(np.sum(shocks < 0) / len(returns), _MANY_CRASHES, (1, 0))
    return float(share * (rate - crashes[0]) * usual[0] * counts[0])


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
            weight = _own_weight(logs, 4 * errors)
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


def _skew(deviations: Floats) -> float:
    cubes = deviations * deviations * deviations
    skews, errors = cubes.sum(axis=1), np.vecdot(cubes, cubes)
    pooled, pooled_error = float(skews.mean()), float(np.linalg.norm(cubes.mean(axis=0)))
    if pooled > 0:
        # A long right tail lowers the bar, so it must be beyond doubt.
        pooled = max(pooled - 2 * pooled_error, 0)
    own, error = float(skews[0]), math.sqrt(errors[0])
    mixed = pooled + _own_weight(skews, errors) * (min(own, max(own - 2 * error, 0)) - pooled)
    return min(mixed, own if own < -2 * error else own + 2 * error)


def _own_weight(estimates: Floats, errors: Floats) -> float:
    """The share of the first estimate's distance from the others that is real. `errors` are variances."""
    real = max(float(estimates.var() - errors.mean()), 0)
    return real / (real + float(errors[0]) + 1e-18)
