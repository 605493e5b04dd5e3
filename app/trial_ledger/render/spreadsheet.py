"""Trials as a CSV that a spreadsheet opens without running or reinterpreting anyone's text."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator

import orjson

from trial_ledger.chain.entries import Entry

MEDIA_TYPE = "text/csv; charset=utf-8"
PARAMETER_COLUMNS = 200
LEADING = ("seq", "id", "family", "name", "status", "sharpe")
TRAILING = (
    *("observations", "periods_per_year", "skew", "kurtosis", "reported_sharpe", "risk_free_rate", "start"),
    *(
        "end",
        "repeat_of",
        "search",
        "dataset",
        "universe",
        "tags",
        "note",
        "author",
        "code_version",
        "ran_at",
    ),
    *("recorded_at", "hash"),
)
TIMES = frozenset(("start", "end", "ran_at", "recorded_at"))

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SIGNS = r"=+\-@＝＋－＠"
# A formula; or what would become a number, a date or a truth value, as the name 10/50 becomes October 1950.
_NOT_TEXT = re.compile(
    rf"""[\s"]*[{_SIGNS}'#]
    |\s*(?:true|false|[\d\s.,:/%$€£()-]+(?:e[+-]?\d+|[ap]m|[\s-]*{_MONTH}[\d\s,-]*)?|{_MONTH}[\s/-]*\d[\d\s,/-]*)\Z""",
    re.IGNORECASE | re.VERBOSE,
).match
_SHORT = 64
# Where lists are split on semicolons, quotes inside a row don't hold a cell together.
_INNER_FORMULA = re.compile(rf'[;\t\r\n](?=[ "]*[{_SIGNS}])')


def table(trials: Callable[[], Iterable[Entry]]) -> Iterator[bytes]:
    """`trials` is read twice: for the names of the parameters, then for the rows."""
    names: dict[str, None] = {}
    for trial in trials():
        if len(names) <= PARAMETER_COLUMNS:
            names.update(dict.fromkeys(trial.get("params", ())))
    # With too many names for a column each, one column holds them all as JSON.
    spread = list(names) if len(names) <= PARAMETER_COLUMNS else []
    trailing = TRAILING if len(spread) == len(names) else ("params", *TRAILING)
    # Without the mark, Excel reads the file in the machine's own code page.
    yield codecs.BOM_UTF8 + _row(map(_cell, [*LEADING, *(f"params.{name}" for name in spread), *trailing]))
    for trial in trials():
        params = trial.get("params", {})
        cells = [_cell(trial[key]) if key in trial else "" for key in LEADING]
        cells += [_cell(params[name]) if name in params else "" for name in spread]
        cells += [
            "" if key not in trial else trial[key] if key in TIMES else _cell(trial[key]) for key in trailing
        ]
        yield _row(cells)


def _row(cells: Iterable[str]) -> bytes:
    return (",".join(cells) + "\r\n").encode()


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return str(value)
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    text = _INNER_FORMULA.sub(r"\g<0>'", text)
    mark = "'" if _NOT_TEXT(text.lstrip()[:_SHORT]) or text.startswith(("\t", "\r")) else ""
    return '"' + mark + text.replace('"', '""') + '"'
