"""The trials that lend their shape to the judged one.

One trial shows its shape badly, and the lucky one worst of all: it has not met its crashes. So each trait is
measured on its peers too, and its own value counts as far as the peers truly differ.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices

_MOST, _MOST_CELLS = 96, 2_000_000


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
        deviations = self.returns - (self.returns.sum(axis=1) / self.counts)[:, None]
        if self.counts.min() < (longest := self.counts.max()):
            deviations[np.arange(longest, 0, -1) > self.counts[:, None]] = 0
        deviations /= np.maximum(np.sqrt(np.vecdot(deviations, deviations)), 1e-300)[:, None]
        return np.asarray(deviations)


def own_weight(estimates: Floats, errors: Floats) -> float:
    """The share of the first estimate's distance from the others that is real. `errors` are variances."""
    real = max(float(estimates.var() - errors.mean()), 0)
    return real / (real + float(errors[0]) + 1e-18)
