"""Whether an entry has the keys and values that a ledger writes.

Whoever rewrites a chain can hash and sign anything, so good hashes say nothing about this.
"""

import re
from datetime import datetime

from trial_ledger import limits
from trial_ledger.chain.entries import Entry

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
MEASURED = frozenset(("sharpe", "observations", "periods_per_year"))
STATUSES = frozenset(("complete", "failed", "pruned", "flat", "constant", "ruined"))
LABELS = frozenset(("id", "family", "dataset", "universe"))
TIMES = frozenset(("recorded_at", "ran_at", "start", "end", "holdout_start"))
TEXTS = (
    *("kind", "project", "previous", "author", "name", "status", "search", "code_version", "note", "reason"),
    *("repeat_of", "trial", "selection", "hypothesis", "returns", "timestamps", "benchmark", *LABELS, *TIMES),
)
RANGES = {
    "count": (1, limits.DECLARED_TRIALS),
    "budget": (1, limits.DECLARED_TRIALS),
    "observations": (2, 1e12),
    "periods_per_year": (1e-6, 1e15),
    "sharpe": (-1e24, 1e24),
    "skew": (-1e6, 1e6),
    "kurtosis": (0, 1e13),
    "risk_free_rate": (-1, 1),
}
WHOLE = ("seq", "project_trials", "family_trials", "budget_left", "count", "budget", "observations")
TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys((*RANGES, "reported_sharpe"), (float, int)),
    **dict.fromkeys(WHOLE, (int,)),
    **dict.fromkeys(TEXTS, (str,)),
    "params": (dict,),
    "predicted": (dict,),
    "tags": (list,),
    "sharpes": (list,),
}
_is_label = re.compile(rf"[^\x00-\x1f\x7f]{{1,{limits.LABEL_LENGTH}}}").fullmatch


def flaw(entry: Entry) -> str | None:
    """The first key that is missing or that holds what no ledger would write."""
    if bad := _bad_value(entry):
        return bad
    required = REQUIRED.get(entry.get("kind", ""))
    if required is None or entry.get("status", "complete") not in STATUSES:
        return "kind" if required is None else "status"
    if not entry.keys() >= required:
        return min(required - entry.keys())
    if entry["kind"] == "trial":
        if entry["status"] == "complete" and not entry.keys() >= MEASURED:
            return min(MEASURED - entry.keys())
    elif entry["kind"] == "benchmark" and "risk_free_rate" not in entry and "timestamps" not in entry:
        return "timestamps"
    if "tags" in entry and not all(type(tag) is str and _is_label(tag) for tag in entry["tags"]):
        return "tags"
    return None


def _bad_value(entry: Entry) -> str | None:
    for key, value in entry.items():
        if key in TYPES and type(value) not in TYPES[key]:
            return key
        if key in RANGES:
            low, high = RANGES[key]
            if not low <= value <= high:
                return key
        elif (key in LABELS and not _is_label(value)) or (key in TIMES and not is_time(value)):
            return key
    return None


def is_time(text: str) -> bool:
    try:
        return datetime.fromisoformat(text).tzinfo is None and text[4] == text[7] == "-"
    except (ValueError, IndexError):
        return False
