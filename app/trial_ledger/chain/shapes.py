"""Whether an entry has the keys and values that a ledger writes.

Whoever rewrites a chain can hash and sign anything, so good hashes say nothing about this.
"""

import math
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from trial_ledger import limits
from trial_ledger.chain.entries import SERIES_KEYS, Entry

COMMON = frozenset(("kind", "project", "seq", "previous", "id", "recorded_at", "project_trials"))
REQUIRED = {
    kind: COMMON.union(keys)
    for kind, keys in {
        "trial": ("family", "status"),
        "declaration": ("family", "count", "reason"),
        "withdrawal": ("trial", "reason"),
        "move": ("trial", "family", "reason"),
        "benchmark": (),
        "plan": ("hypothesis",),
        "selection": ("trial", "family"),
        "live": ("selection", "returns", "timestamps", "start", "end"),
        "scenarios": ("family", "subject", "method", "sharpes"),
    }.items()
}
COMPLETE = REQUIRED["trial"] | {"sharpe", "observations", "periods_per_year"}
CHOICES = {
    "kind": tuple(REQUIRED),
    "status": ("complete", "failed", "pruned", "flat", "constant", "ruined"),
    "search": ("fixed", "adaptive"),
    "subject": ("strategy", "search"),
    "method": ("bootstrap", "permutation"),
}
LABELS = frozenset(("id", "family", "dataset", "universe"))
TIMES = frozenset(("recorded_at", "ran_at", "start", "end", "holdout_start"))
TEXTS = (
    *("project", "previous", "author", "name", "code_version", "note", "reason", "hypothesis"),
    *("repeat_of", "trial", "selection", *SERIES_KEYS),
)
RANGES = {
    "count": (1, limits.DECLARED_TRIALS),
    "budget": (1, limits.DECLARED_TRIALS),
    "observations": (2, 1e12),
    "periods_per_year": (1e-6, 1e15),
    "sharpe": (-1e24, 1e24),
    "skew": (-1e6, 1e6),
    "kurtosis": (-math.inf, 1e13),
    "risk_free_rate": (-1, 1),
    "observed": (-1e9, 1e9),
}
WHOLE = ("seq", "project_trials", "family_trials", "budget_left", "count", "budget", "observations")
TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys((*RANGES, "reported_sharpe"), (float, int)),
    **dict.fromkeys(WHOLE, (int,)),
    **dict.fromkeys((*TEXTS, *CHOICES, *LABELS, *TIMES), (str,)),
    "params": (dict,),
    "predicted": (dict,),
    "tags": (list,),
    "sharpes": (list,),
}
_is_label = re.compile(rf"[^\x00-\x1f\x7f]{{1,{limits.LABEL_LENGTH}}}").fullmatch


def is_time(text: str) -> bool:
    try:
        return datetime.fromisoformat(text).tzinfo is None and text[4] == text[7] == "-"
    except ValueError, IndexError:
        return False


def _is_figure(value: object) -> bool:
    return value is None or type(value) in (float, int)


def _within(low: float, high: float) -> Callable[[float], bool]:
    return lambda value: low <= value <= high


TESTS: dict[str, Callable[[Any], object]] = {
    **{key: _within(*bounds) for key, bounds in RANGES.items()},
    **{key: choices.__contains__ for key, choices in CHOICES.items()},
    **dict.fromkeys(LABELS, _is_label),
    **dict.fromkeys(TIMES, is_time),
    "tags": lambda tags: all(type(tag) is str and _is_label(tag) for tag in tags),
    "sharpes": lambda sharpes: sharpes and all(map(_is_figure, sharpes)),
    "predicted": lambda held: all(_is_figure(held.get(key, "")) for key in ("estimate", "low", "high")),
}


def flaw(entry: Entry) -> str | None:
    """The first key that is missing or that holds what no ledger would write."""
    for key, value in entry.items():
        if key in TYPES and (type(value) not in TYPES[key] or (key in TESTS and not TESTS[key](value))):
            return key
    kind = entry.get("kind", "")
    required = REQUIRED.get(kind, COMMON)
    if kind == "trial" and entry.get("status") == "complete":
        required = COMPLETE
    elif kind == "benchmark" and "risk_free_rate" not in entry:
        required |= {"returns", "timestamps"}
    return None if entry.keys() >= required else min(required - entry.keys())
