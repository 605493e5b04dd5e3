"""Finds summaries whose parameters name each step, as `step=17` or `signal=4` do, and not where it led."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.spatial.distance import cdist

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Indices
from trial_ledger.analysis.skill.folding import leaders
from trial_ledger.analysis.skill.freedom import Params

_MOST_PARAMS = 4  # more than these describe the trial
_FEWEST_SETBACKS, _MOST_TRIALS = 4, 1_000
_RISE_ERRORS = 2
# How much closer they must follow the best: beside labels and counters, and beside a knob.
_BESIDE_LABELS, _BESIDE_KNOBS = 0.9, 2.5


def hides_choices(params: Sequence[Params], sharpes: Floats) -> bool:
    """Whether the Sharpes rise, and follow the best so far as closely as the trial with the nearest params.

    Both are in run order. In a sweep or over real knobs, near parameters give near Sharpes.
    """
    known = np.flatnonzero(~np.isnan(sharpes))[:_MOST_TRIALS]
    sharpes, params = sharpes[known], [params[trial] for trial in known]
    if len(known) <= _FEWEST_SETBACKS or not _rises(sharpes[: max(sharpes.argmax() + 1, len(known) // 2)]):
        return False
    if not 0 < len(varied := [*islice(_varied(params), _MOST_PARAMS + 1)]) <= _MOST_PARAMS:
        return False
    points = np.transpose([ranks / ranks.max() for ranks, _ in varied])
    distances = np.where(np.tri(len(known), k=-1, dtype=np.bool_), cdist(points, points), np.inf)
    nearest, leader = distances[1:].argmin(axis=1), leaders(sharpes)[:-1]
    if (telling := nearest != leader).sum() < _FEWEST_SETBACKS:
        return False
    by_params, by_leader = (np.var((sharpes[1:] - sharpes[each])[telling]) for each in (nearest, leader))
    closer = _BESIDE_LABELS if all(label for _, label in varied) else _BESIDE_KNOBS
    return bool(by_params > closer * by_leader)


def _rises(sharpes: Floats) -> bool:
    """By Mann and Kendall's test."""
    count, later_wins = len(sharpes), np.tril(np.sign(sharpes[:, None] - sharpes)).sum()
    return bool(later_wins > _RISE_ERRORS * math.sqrt(count * (count - 1) * (2 * count + 5) / 18))


def _varied(params: Sequence[Params]) -> Iterator[tuple[Indices, bool]]:
    """Each trial's rank by each parameter that varies, and whether that could be a label or a counter."""
    for key in dict.fromkeys(key for each in params for key in each):
        values = [each.get(key) for each in params]
        numeric = all(isinstance(value, float | int) for value in values)
        comparable = np.array(values, float) if numeric else np.array([*map(repr, values)], object)
        distinct, ranks = np.unique(comparable, return_inverse=True)
        if len(distinct) > 1:
            yield ranks, not numeric or len(distinct) == 2 or bool(np.median(np.diff(distinct)) == 1)
