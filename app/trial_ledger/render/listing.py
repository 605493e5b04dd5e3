"""Links, pages and rows of the dashboard's lists."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from trial_ledger.render import words
from trial_ledger.render.figures import Group
from trial_ledger.render.summary import Row
from trial_ledger.schemas.listing import Trial

LISTED_PARAMS = 200


@dataclass(frozen=True)
class Pager[Item]:
    items: Sequence[Item]
    number: int
    last: int

    @classmethod
    def of(cls, items: Sequence[Item], number: int, size: int) -> Pager[Item]:
        """A number past the end gives the last page."""
        last = max(math.ceil(len(items) / size), 1)
        number = min(number, last)
        return cls(items[(number - 1) * size : number * size], number, last)


def link(*segments: str, **query: object) -> str:
    """A path on this server. Whatever a user named stays inside its segment or its value."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return "/" + "/".join(quote(segment, safe="") for segment in segments) + (given and f"?{given}")


def trial_rows(trial: Trial) -> list[Group]:
    """What is known of one trial. What it was not sent with is left out."""

    def texts(*pairs: tuple[str, str | None]) -> list[Row]:
        return [Row(label, "", words.short(text, 600)) for label, text in pairs if text]

    def number(value: float | None) -> str | None:
        return None if value is None else words.sharpe(value)

    rate, periods = trial.risk_free_rate, trial.periods_per_year
    result = texts(
        ("Status", trial.status),
        ("Sharpe, annualised", number(trial.sharpe)),
        ("Sharpe as reported", number(trial.reported_sharpe)),
        ("Periods", f"{trial.observations:,}" if trial.observations else None),
        ("Periods a year", f"{periods:,.6g}" if periods else None),
        ("Dates", trial.start and f"{words.moment(trial.start)} to {words.moment(trial.end)}"),
        ("Skew", number(trial.skew)),
        ("Kurtosis", number(trial.kurtosis)),
        ("Risk-free rate", None if rate is None else f"{rate:.2%}"),
    )
    listed = list(trial.params.items())[:LISTED_PARAMS]
    params = texts(*((words.short(name), words.value(value) or '""') for name, value in listed))
    if left := len(trial.params) - len(listed):
        params += texts((f"{left:,} more", "in the JSON"))
    record = texts(
        ("Id", trial.id),
        ("Search", trial.search),
        ("Dataset", trial.dataset),
        ("Universe", trial.universe),
        ("Tags", ", ".join(trial.tags)),
        ("Author", trial.author),
        ("Code version", trial.code_version),
        ("Ran (UTC)", trial.ran_at and words.moment(trial.ran_at)),
        ("Recorded (UTC)", words.moment(trial.recorded_at)),
        (f"Entry {trial.seq:,}", trial.hash),
    )
    groups = [Group("Result", result), Group("Parameters", params), Group("Record", record)]
    return [group for group in groups if group.rows]
