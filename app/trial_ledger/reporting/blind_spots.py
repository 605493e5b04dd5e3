"""Families whose returns are too few, or too ill aligned, for a replay to show how they searched.

Each family is weighed alone, so that a well-kept one never covers for another.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.analysis.skill.freedom import Params, apart_from, freedom, numbered
from trial_ledger.analysis.skill.hidden_choices import hides_choices
from trial_ledger.reporting.contest import Contest
from trial_ledger.reporting.handover import leading_summaries

# So many logged trials may stand for a larger number that left no result,
_TELLING_TRIALS = 10
# but for no more than this many each.
_MOST_LOST = 4
# A family's best is remarkable if a fixed list of its size expects fewer trials as good than this.
_REMARKABLE = 0.5


class BlindSpots:
    """Arrays have one item a family. `replayed` says whether the subject was tested on returns, and
    `out_of_step` lists the families whose rows hide how they are related to it.
    """

    def __init__(
        self, contest: Contest, subject: int, out_of_step: Sequence[int], *, replayed: bool, adaptive: bool
    ) -> None:
        self._contest, self._subject, self._own = contest, subject, int(contest.family[subject])
        self._size = 1 + max(int(contest.family.max()), *contest.declared_elsewhere, 0)
        self._declared = np.zeros(self._size)
        self._declared[list(contest.declared_elsewhere)] = list(contest.declared_elsewhere.values())
        self._declared[self._own] = contest.declared_by_subjects_family

        held, stated = contest.column >= 0, np.array(contest.search, object)
        scored = ~np.isnan(contest.sharpe) & (contest.eligible | held)
        self._logged, kept, results = self._count(np.ones_like(held)), self._count(held), self._count(scored)
        self._adaptive = self._count(stated == "adaptive") > 0
        self._adaptive[self._own] |= adaptive
        fixed = (self._count(scored & (stated == "fixed")) == results) & (results > 0) & ~self._adaptive
        # A lone trial is no search, but many lone summaries may be one, with a family for each version.
        lone = (self._logged + self._declared == 1) & (results > kept)
        pooled = lone * lone.sum() * (lone.sum() >= _TELLING_TRIALS)
        self._sizes = np.maximum(self._logged + self._declared, pooled)
        self._open = ~fixed & (self._sizes > 1)
        self._open[self._own] = not fixed[self._own] and contest.trials > 1

        outnumbered = (self._declared > kept) & (self._adaptive | (kept < _TELLING_TRIALS))
        lost = self._declared + self._count(~scored & ~held)
        # The families of which the subject may be a blend, having had little search of its own.
        own_size, earlier = self._logged[self._own], self._count(np.arange(len(held)) < subject)
        larger = np.max([lost, results * (earlier > 0), pooled], axis=0) > own_size
        self._screens = larger & (own_size < _TELLING_TRIALS)
        few = self._count(scored & held) < results / 2
        self._blind = few | outnumbered | (lost > _MOST_LOST * kept) | (not replayed)
        self._out_of_step = list(out_of_step)
        self._blind[self._out_of_step] = True
        self._leading = np.flatnonzero(leading_summaries(contest, contest.family == self._own)).tolist()
        if len(self._leading) >= _TELLING_TRIALS:
            best = (contest.sharpe / contest.errors)[self._leading].max()
            self._blind[self._own] |= _remarkable(best, len(self._leading))

    @property
    def own(self) -> bool:
        return bool(self._blind[self._own])

    def in_doubt(self, t: Floats) -> Mask:
        """The blind families whose search may have made the subject. `t` is that of each trial.

        The subject may be a rerun of another family's winner, or a blend of its best. That matters if the
        winner did better than a fixed list would, or if the subject had little search of its own.
        """
        best = np.full(self._size, -np.inf)
        np.fmax.at(best, self._contest.family, t)
        sources = _remarkable(best, self._sizes) | self._screens
        sources[[self._own, *self._out_of_step]] = True
        return np.asarray(self._blind & self._open & sources)

    def any_adaptive(self, families: Mask) -> bool:
        return bool(self._adaptive[families].any())

    def freedom(self, in_doubt: Mask) -> float:
        """k of the families that may have led to the subject, added up. With none in doubt, of all."""
        contest, counted = self._contest, self._logged > 0
        if in_doubt.any():
            counted = in_doubt | self._adaptive | (counted & self._blind & self._open)
        unlogged = self._declared.copy()
        unlogged[self._own] += contest.unspent_by_subjects_family
        members = np.split(np.argsort(contest.family, kind="stable"), self._logged.cumsum().astype(np.intp))
        total = 0.0
        for family in np.flatnonzero(counted).tolist():
            trials = members[family].tolist()
            params = [contest.params[trial] for trial in trials]
            unbounded = len(trials) <= 1 or (in_doubt[family] and self._undescribed(family, trials, params))
            k = len(trials) if unbounded else freedom(params)
            # If no parameters bound the search, each trial that was not logged is one more way to get lucky.
            total += k + unlogged[family] * (k == len(trials))
        return float(total)

    def _undescribed(self, family: int, trials: list[int], params: list[Params]) -> bool:
        """Whether the family's parameters hide choices that may have led to the subject."""
        contest, astray, own = self._contest, family in self._out_of_step, family == self._own
        if (astray or own or self._screens[family]) and apart_from(contest.params[self._subject], params):
            return True
        return (astray and numbered(params)) or any(
            hides_choices([contest.params[trial] for trial in some], contest.sharpe[some])
            for some in (trials, self._leading if own else [])
        )

    def _count(self, trials: Mask) -> Floats:
        return np.bincount(self._contest.family, trials, self._size).astype(np.float64)


def _remarkable(best: Floats | float, trials: Floats | int) -> Mask:
    return np.asarray(trials * special.ndtr(-best) < _REMARKABLE)
