"""Finds whether the best trial is a variant of one idea, which owes nothing to the other trials."""

import math

import numpy as np

from trial_ledger.analysis.skill.columns import Columns, Indices
from trial_ledger.analysis.skill.sources import some_of

# Correlations, beyond what all trials share: of a variant with the best, and with every other variant.
_RELATED, _ALIKE = 0.25, 0.35
_MOST_SHARED = 0.7
_MOST_PAIRED = 200
_LEAN_ERRORS = 3


def variants_of_best(columns: Columns, trials: Indices) -> Indices | None:
    """The best and its variants. None if they are most of `trials`, or may be made of several ideas."""
    best = trials[columns.score[trials].argmax()]
    correlations = columns.correlations(best, trials)
    shared = max(float(np.median(correlations)), 0)
    related = np.abs(correlations - shared) > _RELATED * (1 - shared)
    if shared > _MOST_SHARED or related.mean() > 0.5:
        return None
    variants = trials[related]
    unit = columns.unit(np.r_[best, variants[some_of(len(variants), _MOST_PAIRED)]])
    if (unit @ unit.T).min() - shared < _ALIKE * (1 - shared) or _leans(columns, best, trials[~related]):
        return None
    return variants


def _leans(columns: Columns, best: int, others: Indices) -> bool:
    """Whether it is more like those of the others that did well, as a blend of many of them is."""
    weights = (columns.score[others] - columns.score[others].mean()).astype(np.float32)
    portfolio, done = np.zeros(columns.rows), 0
    for unit in columns.chunks(others):
        portfolio += weights[done : done + len(unit)] @ unit
        done += len(unit)
    portfolio -= portfolio.mean()
    lean = columns.unit(np.array([best]))[0] @ portfolio
    return bool(lean > _LEAN_ERRORS * np.linalg.norm(portfolio) / math.sqrt(columns.rows))
