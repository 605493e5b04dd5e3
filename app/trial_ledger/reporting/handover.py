"""What a family's trials without returns handed on to those that have them."""

import numpy as np

from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.analysis.skill.adaptation import HeadStart
from trial_ledger.reporting.contest import Contest

_RESTART = 0.2  # of the way from the first Sharpe to the best; backtesters round differently


def head_start(contest: Contest, kin: Mask) -> HeadStart:
    """`kin` marks the subject's family, of which some have returns. Declared trials came first."""
    kin = kin & ~_run_again(contest, _leading(contest, kin), kin)
    held, declared = contest.column[kin] >= 0, contest.declared_by_subjects_family
    t = np.fmax((contest.sharpe / contest.errors)[kin], 0)
    after_gap = np.r_[declared > 0, ~held[:-1]] & held
    unseen = ~held
    unseen[np.argmax(held)] = after_gap[np.argmax(held)]
    rise = min(_rises(t) @ unseen, _rises(t * held) @ after_gap)
    return HeadStart(float(rise), float((np.sum(~held) + declared) / held.sum()))


def leading_summaries(contest: Contest, kin: Mask) -> Mask:
    """Those before the family's first returns, if these went on from them."""
    leading = _leading(contest, kin)
    return leading & ~_run_again(contest, leading, kin)


def _leading(contest: Contest, kin: Mask) -> Mask:
    scored = kin & ~np.isnan(contest.sharpe)
    return scored & (np.arange(len(kin)) < np.argmax(scored & (contest.column >= 0)))


def _run_again(contest: Contest, leading: Mask, kin: Mask) -> Mask:
    """All of `leading` if the next trial starts where they did, and else none."""
    if not leading.any():
        return leading
    following = contest.sharpe[kin & ~leading & ~np.isnan(contest.sharpe)][0]
    first, best = contest.sharpe[leading][0], contest.sharpe[leading].max()
    return np.asarray(leading & (abs(following - first) < _RESTART * (best - first) + 1e-9))


def _rises(t: Floats) -> Floats:
    return np.diff(np.maximum.accumulate(t), prepend=0)
