"""Finds the best trial's own line of descent, where each step was also logged in other forms.

Those may be other markets, its two legs or its opposite. Between the steps, they hide a climb.
"""

import numpy as np

from trial_ledger.analysis.domains import Mask
from trial_ledger.analysis.skill.columns import Indices, Singles
from trial_ledger.analysis.skill.course import nearest_earlier
from trial_ledger.analysis.skill.survey import Survey

_FEWEST, _MOST_TRIALS = 10, 1_500
_BREAK = 2.5  # times the usual distance from a trial to the nearest before it
_MOST_ADJACENT = 0.3


def strand_of_best(survey: Survey) -> Indices | None:
    """None unless other trials stand between most of its steps."""
    if (members := _interleaved(*survey.run_up)) is None:
        return None
    if not survey.long:
        return survey.trials[members]
    best = int(survey.scores.argmax())
    trials = survey.trials[max(best + 1 - _MOST_TRIALS, 0) :][:_MOST_TRIALS]
    unit = survey.columns.unit(trials)
    members = _interleaved(unit @ unit.T, min(best, _MOST_TRIALS - 1))
    return None if members is None else trials[members]


def _interleaved(gram: Singles, best: int) -> Mask | None:
    nearest, later = nearest_earlier(gram), np.arange(1, len(gram))
    distances = 1 - gram[later, nearest]
    roots = np.r_[0, np.where(distances > _BREAK * np.median(distances), later, nearest)]
    while (roots[roots] != roots).any():
        roots = roots[roots]
    steps = np.diff(np.flatnonzero(members := roots == roots[best]))
    return members if len(steps) >= _FEWEST and np.mean(steps == 1) < _MOST_ADJACENT else None
