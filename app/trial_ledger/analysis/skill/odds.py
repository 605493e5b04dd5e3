"""How often a search with no skill reaches a given t statistic."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.shape import Shape

LEVEL = 0.05

# The t statistics at which the odds are tabulated: finely near zero, and out to where nobody's luck reaches.
_GRID = np.sinh(np.linspace(-4, 8, 1_201))


@dataclass(frozen=True)
class Odds:
    """Luck's best, as the judged trial's own t statistic would show it."""

    periods: float  # of the judged trial
    shape: Shape = field(default_factory=Shape)
    draws: Floats = field(default_factory=lambda: np.empty(0))  # rising best scores of the drawn trials
    drawn: int = 0  # the number of those trials
    gain: float = 0.0  # what following its own results added to the search's best score, net of `credit`
    unseen: float = 0.0  # trials with no returns, which are taken as independent
    freedom: float | None = None  # k, if the optimal-Sharpe test must be passed too
    credit: float = 0.0  # what signs of an edge elsewhere in the search took off `gain`

    def exceedance(self, t: ArrayLike) -> Floats:
        """The p-value of each t statistic."""
        score = self.score(np.asarray(t, np.float64))
        p = np.zeros_like(score)
        if len(self.draws):
            reached = len(self.draws) - np.searchsorted(self.draws, score - self.gain)
            p = (1 + reached) / (1 + len(self.draws))
            # Beyond the last draw, Bonferroni's bound says more.
            p = np.where(reached, p, np.minimum(p, self.drawn * special.ndtr(self.gain - score)))
        n = self.periods
        t = score * np.sqrt((n - 1) / np.maximum(n - score**2, 1e-9))
        if self.unseen:
            with np.errstate(divide="ignore"):
                p += (1 - p) * -np.expm1(self.unseen * np.log1p(-special.stdtr(n - 1, -t)))
        if (k := self.freedom) is not None:
            f = np.maximum(t, 0) ** 2 * (n - k) / (k * (n - 1))
            p = np.maximum(p, special.fdtrc(k, n - k, f) if k < n else 1)
        return np.asarray(p)

    def quantile(self, levels: ArrayLike) -> Floats:
        """The t statistics that luck's best stays below that often; infinite if no t would do."""
        below, levels = 1 - self._table, np.asarray(levels, np.float64)
        step = np.clip(np.searchsorted(below, levels), 1, len(_GRID) - 1)
        share = (levels - below[step - 1]) / np.maximum(below[step] - below[step - 1], 1e-300)
        t = _GRID[step - 1] + np.clip(share, 0, 1) * (_GRID[step] - _GRID[step - 1])
        return np.where(levels > below[-1], np.inf, t)

    def score(self, t: Floats) -> Floats:
        """The score that independent, symmetric returns would reach as rarely."""
        shape, n = self.shape, self.periods
        t = t / math.sqrt(shape.inflation)
        if shape.crashes:
            t = shape.crashes.normal_t(t)
        if shape.doubt > 0:
            # An estimated scale gives Student's tails.
            t = np.sign(t) * np.sqrt(np.log1p(2 * shape.doubt * t * t) / (2 * shape.doubt))
        score = t * np.sqrt(n / (n - 1 + t * t))
        return np.asarray(score + shape.skew / 6 + shape.skew * score**2 / 3 + shape.skew**2 * score**3 / 27)

    @cached_property
    def _table(self) -> Floats:
        return np.minimum.accumulate(self.exceedance(_GRID))
