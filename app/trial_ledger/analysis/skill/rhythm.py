"""Whether the trials repeat one pattern, as those of nested loops do."""

import math

import numpy as np

from trial_ledger.analysis.skill.columns import Singles
from trial_ledger.analysis.skill.course import LEAST_VARIANCE, Clues, log_distance

_REACH = 40  # trials on either side


def rhythm(gram: Singles, best: int) -> Clues:
    """`gram` holds the correlations of three or more consecutive trials, and `best` is a place in it."""
    size = len(gram)
    places, reach = np.arange(size)[:, None], min(_REACH, size // 2)
    # A trial's view is its distance from each of its neighbours in time. The list is read as a ring.
    views = log_distance(gram[places, (places + np.r_[-reach:0, 1 : reach + 1]) % size])
    views -= views.mean(axis=0)
    lengths = np.vecdot(views, views)
    unlike = np.maximum(lengths[:, None] + lengths - 2 * views @ views.T, 0) / (2 * reach) + LEAST_VARIANCE
    by_lag = unlike[places, (places + np.arange(1, size // 2 + 1)) % size]
    lags, usual = by_lag.mean(axis=0), float(unlike.mean())
    # In a slow drift the shortest lags are the most alike. A period is a dip after that.
    period = int((lags / np.maximum.accumulate(lags)).argmin())
    echoes = np.log(np.partition(unlike, 1, axis=1)[:, 1])
    return {
        "variety": math.log(usual),
        "drift": math.log(lags[0] / usual),
        "beat": math.log(lags[period] / lags[: period + 1].max()),
        "beat_length": math.log1p(period),
        "off_beat": math.log(by_lag[:, period].max() / lags[period]),
        "echo": echoes.mean() - math.log(usual),
        "best_echo": echoes[best] - echoes.mean(),
    }
