"""Finds summaries whose parameters name each step, as `step=17` or `signal=4` do, and not where it led."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.course import nearest_earlier
from trial_ledger.analysis.skill.folding import leaders
from trial_ledger.analysis.skill.freedom import Params

_MOST_LABELS = 4  # more than these describe the trial
_FEWEST_SETBACKS, _MOST_TRIALS = 4, 1_000
_MOST_FORMS = 4
_RISE_ERRORS = 2
_CLOSER = 0.9


def hides_choices(params: Sequence[Params], sharpes: Floats) -> bool:
    """Whether the Sharpes rise, and follow the best so far as closely as the trial with the nearest params.

    Both are in run order. In a sweep or over real knobs, near parameters give near Sharpes.
    """
    known = np.flatnonzero(~np.isnan(sharpes))[:_MOST_TRIALS]
    if not len(known):
        return False
    # Each step may be logged in a few forms, as on two markets or before and after costs.
    best = params[known[sharpes[known].argmax()]]
    forms = [key for key in best if len({repr(params[trial].get(key)) for trial in known}) <= _MOST_FORMS]
    alike = known[[all(params[trial].get(key) == best[key] for key in forms) for trial in known]]
    return any(_climbs([params[trial] for trial in some], sharpes[some]) for some in (known, alike))


def _climbs(params: Sequence[Params], sharpes: Floats) -> bool:
    # A list that was sorted rises too, but has no setbacks.
    if np.sum(np.diff(sharpes) < 0) < _FEWEST_SETBACKS:
        return False
    if not _rises(sharpes[: max(sharpes.argmax() + 1, len(sharpes) // 2)]) or not (labels := _labels(params)):
        return False
    points = np.transpose(labels)
    nearest, leader = nearest_earlier(-cdist(points, points)), leaders(sharpes)[:-1]
    if (telling := nearest != leader).sum() < _FEWEST_SETBACKS:
        return False
    by_params, by_leader = (np.var((sharpes[1:] - sharpes[each])[telling]) for each in (nearest, leader))
    return bool(by_params > _CLOSER * by_leader)


def _rises(sharpes: Floats) -> bool:
    """By Mann and Kendall's test."""
    count, later_wins = len(sharpes), np.tril(np.sign(sharpes[:, None] - sharpes)).sum()
    return bool(later_wins > _RISE_ERRORS * math.sqrt(count * (count - 1) * (2 * count + 5) / 18))


def _labels(params: Sequence[Params]) -> list[Floats]:
    """Each trial's rank, from 0 to 1, by each parameter that varies. Empty unless all could be labels."""
    labels: list[Floats] = []
    for key in dict.fromkeys(key for each in params for key in each):
        values = [each.get(key) for each in params]
        numeric = all(isinstance(value, float | int) for value in values)
        comparable = np.array(values, float) if numeric else np.array([*map(repr, values)], object)
        distinct, ranks = np.unique(comparable, return_inverse=True)
        if len(distinct) == 1:
            continue
        knob = numeric and len(distinct) > 2 and np.median(np.diff(distinct)) != 1
        if knob or len(labels) == _MOST_LABELS:
            return []
        labels.append(ranks / ranks.max())
    return labels
