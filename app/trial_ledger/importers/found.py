"""What a layout finds in a file."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from trial_ledger import limits
from trial_ledger.errors import TooLarge
from trial_ledger.importers.table import clean, distinct_names, name_from

Trial = dict[str, Any]

_FREQUENCIES = {
    252: "weekdays",
    365: "every day",
    52: "weekly",
    12: "monthly",
    4: "quarterly",
    1: "yearly",
    8760: "hourly, round the clock",
}


@dataclass
class Found:
    trials: list[Trial]
    facts: dict[str, Any] = field(default_factory=dict)
    """Fields of the `Reading`."""


def frequency(periods_per_year: float, source: str) -> dict[str, Any]:
    name = _FREQUENCIES.get(int(periods_per_year)) if periods_per_year % 1 == 0 else None
    figure = f"{periods_per_year:,.10g} periods a year{f' ({name})' if name else ''}"
    return {"periods_per_year": periods_per_year, "frequency": f"{figure}, {source}"}


def name_apart(trials: list[Trial]) -> None:
    """Give trials that share a name their parameters too and, if that is not enough, a number."""
    uses = Counter(trial["name"] for trial in trials)
    names = []
    for trial in trials:
        name, settings = trial["name"], name_from(trial["params"])
        names.append(clean(f"{name} {settings}") if uses[name] > 1 and name != settings else name)
    for trial, name in zip(trials, distinct_names(names), strict=True):
        trial["name"] = name


def require_trial_count(count: int) -> None:
    if count > limits.FILE_TRIALS:
        raise TooLarge(
            f"The file has {count:,} trials, past the limit of {limits.FILE_TRIALS:,}. Split it, and import "
            "each part into the same family."
        )
