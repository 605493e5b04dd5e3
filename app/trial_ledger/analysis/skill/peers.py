"""The trials that lend their shape to the judged one.

One trial shows its shape badly, and the lucky one worst of all: it has not met its crashes. So each trait is
measured on its peers too, and its own value counts as far as the peers truly differ.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.analysis.skill.columns import Columns, Indices

_MOST, _MOST_CELLS = 96, 2_000_000
# A flat period repeats its neighbour, and earns or pays little. Both are in root mean squares.
_REPEAT, _LITTLE = 1e-3, 0.3
_SMALL_FEE = 1.5  # standard errors, over the whole sample
_LUCK = 3  # standard errors, or standard deviations of the peers' scores if they scatter more


@dataclass(frozen=True)
class Peers:
    returns: Floats  # (peers, periods), the subject first. A shorter sample starts with zeros.
    counts: Floats  # of each one's periods

    @classmethod
    def among(cls, columns: Columns, subject: int, rivals: Indices) -> Peers:
        most = int(np.clip(_MOST_CELLS // len(columns.matrix), 1, _MOST))
        others = rivals[(rivals != subject) & (columns.count[rivals] >= columns.count[subject] / 2)]
        others = others[columns.count[others] <= 2 * columns.count[subject]]
        peers = [subject, *others[:: max(-(-len(others) // most), 1)].tolist()]
        counts = columns.count[peers]
        returns = np.zeros((len(peers), int(counts.max())))
        for row, peer in zip(returns, peers, strict=True):
            series = columns.series(peer)
            row[len(row) - len(series) :] = series
        return cls(returns, counts)

    @cached_property
    def deviations(self) -> Floats:
        """From each one's mean, scaled to a sum of squares of one."""
        return self._centred(self.returns)

    def noise(self, premium: float) -> Floats:
        """The deviations, once any profit beyond luck's is taken off the periods in the market.

        An edge earns nothing in a flat stretch, and that step in the mean would pass for long memory.
        Luck's part of the step stays, because a slow drift shows in little else. That part includes
        the `premium`, in standard errors, that a trial earns if it happens to meet no crash.
        """
        error = np.sqrt(np.vecdot(self.returns, self.returns))
        active = ~_flat(self.returns, error / np.sqrt(self.counts))
        # A small fee comes off every period and makes no step. A large one may be what buys rare gains.
        level = (self.returns * ~active).sum(axis=1) / np.maximum((~active).sum(axis=1), 1)
        scores = self.returns.sum(axis=1) / error + np.clip(-level * self.counts / error, 0, _SMALL_FEE)
        luck = premium + _LUCK * max(float(np.ptp(np.quantile(scores, [0.16, 0.84]))) / 2, 1)
        edge = error * (scores - np.clip(scores, -luck, luck))
        return self._centred(self.returns - active * (edge / np.maximum(active.sum(axis=1), 1))[:, None])

    def _centred(self, returns: Floats) -> Floats:
        deviations = returns - (returns.sum(axis=1) / self.counts)[:, None]
        if self.counts.min() < (longest := self.counts.max()):
            deviations[np.arange(longest, 0, -1) > self.counts[:, None]] = 0
        deviations /= np.maximum(np.sqrt(np.vecdot(deviations, deviations)), 1e-300)[:, None]
        return np.asarray(deviations)


def _flat(returns: Floats, sizes: Floats) -> Mask:
    """The periods of a stretch out of the market: at zero, or at a fee or a rate."""
    repeats = np.pad(np.abs(np.diff(returns)) < _REPEAT * sizes[:, None], ((0, 0), (1, 1)))
    return np.asarray((repeats[:, 1:] | repeats[:, :-1]) & (np.abs(returns) < _LITTLE * sizes[:, None]))


def own_weight(estimates: Floats, errors: Floats) -> float:
    """The share of the first estimate's distance from the others that is real. `errors` are variances."""
    real = max(float(estimates.var() - errors.mean()), 0)
    return real / (real + float(errors[0]) + 1e-18)
