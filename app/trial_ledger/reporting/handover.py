"""What a family's trials without returns handed on to those that have them."""

import numpy as np

from trial_ledger.analysis.domains import Mask
from trial_ledger.analysis.skill.adaptation import HeadStart
from trial_ledger.reporting.contest import Contest


def head_start(contest: Contest, kin: Mask) -> HeadStart:
    """`kin` marks the subject's family, of which some have returns. Declared trials came first."""
    held, declared = contest.column[kin] >= 0, contest.declared_by_subjects_family
    t = np.fmax((contest.sharpe / contest.errors)[kin], 0)
    after_gap = np.r_[declared > 0, ~held[:-1]] & held
    unseen = ~held
    unseen[np.argmax(held)] = after_gap[np.argmax(held)]
    # A search that was run again from its start, this time with returns, took nothing over.
    rise = min(_rises(t) @ unseen, _rises(t * held) @ after_gap)
    return HeadStart(float(rise), float((np.sum(~held) + declared) / held.sum()))


def leading_summaries(contest: Contest, kin: Mask) -> Mask:
    """Those before the family's first returns, if these went on from their best and not from their first."""
    scored = kin & ~np.isnan(contest.sharpe)
    first = int(np.argmax(scored & (contest.column >= 0)))
    leading = scored & (np.arange(len(kin)) < first)
    distances = np.abs(contest.sharpe[leading] - contest.sharpe[first])
    went_on = leading.any() and distances[contest.sharpe[leading].argmax()] < distances[0]
    return leading & went_on


def _rises(t: np.ndarray) -> np.ndarray:
    return np.diff(np.maximum.accumulate(t), prepend=0)
