"""When two entries are the same: a retry of one request, or a re-run of one backtest."""

import os
import time
from hashlib import blake2b

import orjson

from trial_ledger.chain.entries import Entry

# What the ledger adds, and what changes when the same script runs again.
CIRCUMSTANCES = frozenset(
    ("id", "project", "seq", "previous", "recorded_at", "project_trials", "family_trials", "budget_left")
) | {"repeat_of", "predicted", "author", "ran_at", "code_version"}
MOMENTS = ("sharpe", "skew", "kurtosis")
BACKTEST = (
    *("family", "name", "params", "dataset", "universe", "status", "observations", "periods_per_year"),
    *("returns", "timestamps", "benchmark", "risk_free_rate"),
)


def new_id() -> str:
    """Random, but rising with time, which keeps the index of ids quick to add to."""
    return f"{time.time_ns() // 1000:014x}{os.urandom(8).hex()}"


def content(entry: Entry) -> Entry:
    """What a retry must send again."""
    # Figures computed from returns may differ in their last digit from one machine to another.
    computed = MOMENTS if "returns" in entry else ()
    return {key: value for key, value in entry.items() if key not in CIRCUMSTANCES and key not in computed}


def backtest(project: str, entry: Entry) -> bytes | None:
    """What a re-run shares with its first run, or None for an entry that nothing can repeat."""
    # Two failures with no name or parameters may well be two different backtests.
    if entry["kind"] != "trial" or entry.keys().isdisjoint(("name", "params", "returns", "sharpe")):
        return None
    keys = BACKTEST if "returns" in entry else BACKTEST + MOMENTS
    return orjson.dumps([project, *map(entry.get, keys)], option=orjson.OPT_SORT_KEYS)


def fingerprint(identity: bytes) -> int:
    """A short key to find a first run by. A match is confirmed on the whole identity."""
    return int.from_bytes(blake2b(identity, digest_size=8).digest(), signed=True)
