"""Columns that restate others, such as the equity of a column of returns or a total. They are no trials."""

import numpy as np

from trial_ledger.importers import vocabulary
from trial_ledger.importers.numbers import Floats
from trial_ledger.importers.values import Series, accumulates

_MOST_COMPARED = 200  # each curve is set against each series of returns
_ROUNDING = 0.02


def restatements(series: list[Series]) -> list[Series]:
    return _of_returns(series) + _totals(series)


def _of_returns(series: list[Series]) -> list[Series]:
    """A price is not among them: its returns are the market's, and the user must say what the trials are."""
    if len(series) > _MOST_COMPARED:
        return []
    curves = [one for one in series if one.is_equity() or accumulates(one.values)]
    logs = [one for one in series if one.source.is_a(vocabulary.LOG_RETURNS)]
    simple = [one for one in series if one not in curves + logs]
    return [
        one
        for one in series
        if (
            one in curves and one.source.words not in vocabulary.PRICES and any(_sums(one, r) for r in simple)
        )
        or (one in logs and any(_is_logarithm(one, returns) for returns in simple))
    ]


def _sums(curve: Series, returns: Series) -> bool:
    _, at, own = np.intersect1d(curve.periods[1:], returns.periods, assume_unique=True, return_indices=True)
    steps, before = np.diff(curve.values)[at], curve.values[at]
    return any(_agree(steps / base, returns.values[own]) for base in (before, 1 + before, 1))


def _is_logarithm(logs: Series, returns: Series) -> bool:
    return np.array_equal(logs.periods, returns.periods) and _agree(np.expm1(logs.values), returns.values)


def _totals(series: list[Series]) -> list[Series]:
    """A trial may be called "average" too, so the figures must fit as well."""
    named = [
        one for one in series if one.source.is_a(vocabulary.TOTAL) or one.source.is_a(vocabulary.STATISTIC)
    ]
    parts = [one for one in series if one not in named]
    if not named or len(parts) < 2:
        return []
    periods = np.concatenate([one.periods for one in parts])
    length = 1 + max(int(one.periods.max(initial=0)) for one in series)
    sums = np.bincount(periods, np.concatenate([one.values for one in parts]), length).astype(np.float64)
    means = sums / np.bincount(periods, minlength=length)
    return [one for one in named if any(_agree(one.values, both[one.periods]) for both in (sums, means))]


def _agree(first: Floats, second: Floats) -> bool:
    return len(first) > 2 and bool(np.abs(first - second).mean() < _ROUNDING * second.std())
