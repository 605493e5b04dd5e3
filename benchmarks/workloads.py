"""Synthetic trials, and empty databases to put them in."""

import tempfile
from contextlib import contextmanager

import numpy as np

from tests.support import new_postgres_database

DAYS = 1260
DATES = np.busday_offset("2019-01-01", np.arange(DAYS)).astype("M8[us]")
_fresh = np.random.default_rng(2024)


def noise(trials, days=DAYS, rng=_fresh):
    """Daily returns of shape (trials, days), new at each call so that none is a re-run."""
    return 0.006 * rng.standard_normal(days) + 0.008 * rng.standard_normal((trials, days))


def params(number):
    return {"fast": number % 100, "slow": 100 + number // 100}


def trials(count, first=0):
    return [
        {"family": "sma", "params": params(number), "returns": returns, "timestamps": DATES}
        for number, returns in enumerate(noise(count), first)
    ]


@contextmanager
def empty_database(kind):
    if kind == "Postgres":
        with new_postgres_database() as url:
            yield url
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield f"sqlite:///{folder}/bench.db"
