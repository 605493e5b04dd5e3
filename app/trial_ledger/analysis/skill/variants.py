"""Finds whether the best trial is a variant of one idea, which owes nothing to the other trials."""

import math

import numpy as np

from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.sources import some_of

# Correlations, beyond what all trials share: of a variant with the best, and with every other variant.
_RELATED, _ALIKE = 0.25, 0.35
_MOST_SHARED, _MOST_VARIANTS = 0.7, 0.7
_MOST_PAIRED = 200
_PAUSE = 2  # usual gaps between variants
_ERRORS, _SCATTER, _MORE_SHARED = 3, 1.6, 1.1  # times what chance or the others give


def variants_of_best(columns: Columns, trials: Indices) -> Indices | None:
    """The best and its variants. None if they are nearly all of `trials`, or may be made of several ideas."""
    best = trials[columns.score[trials].argmax()]
    correlations = columns.correlations(best, trials)
    shared = max(float(np.quantile(correlations, 0.25)), 0)
    related = np.abs(correlations - shared) > _RELATED * (1 - shared)
    if shared > _MOST_SHARED or related.mean() > _MOST_VARIANTS:
        return None
    variants = trials[related]
    unit = columns.unit(np.r_[best, variants[some_of(len(variants), _MOST_PAIRED)]])
    alike = (unit @ unit.T).min() - shared > _ALIKE * (1 - shared)
    return variants if alike and _apart(columns, unit[0], trials[~related], correlations[~related]) else None


def began_on_a_pick(places: Indices) -> bool:
    """Whether the first variant ran well before the rest, as the winner of a screen does."""
    gaps = np.diff(places)
    return bool(gaps[0] > _PAUSE * np.median(gaps))


def _apart(columns: Columns, best: Singles, others: Indices, correlations: Singles) -> bool:
    """Whether it is as much like each of the others as they are like each other. A blend of them is not."""
    count, chance, scores = len(others), 1 / math.sqrt(columns.rows), columns.score[others]
    weights = np.array([np.ones(count), scores - scores.mean()], np.float32)
    portfolios, done = np.zeros((2, columns.rows)), 0
    for unit in columns.chunks(others):
        portfolios += weights[:, done : done + len(unit)] @ unit
        done += len(unit)
    equal, tilted = portfolios - portfolios.mean(axis=1, keepdims=True)
    usual = max(float(equal @ equal - count), 0) / max(count * (count - 1), 1)
    return bool(
        correlations.mean() - _MORE_SHARED * usual < _ERRORS * chance * np.linalg.norm(equal) / count
        and correlations.std() < _SCATTER * chance
        and best @ tilted <= _ERRORS * chance * np.linalg.norm(tilted)
    )
