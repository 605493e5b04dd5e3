"""Which layout a table has, and the series of a wide or a long one."""

import re

import numpy as np

from trial_ledger.errors import InvalidInput
from trial_ledger.importers import vocabulary
from trial_ledger.importers.axis import is_row_number, take_times
from trial_ledger.importers.dates import Stamps, is_date, spell
from trial_ledger.importers.derived import restatements
from trial_ledger.importers.found import Found
from trial_ledger.importers.long import is_long, long_series, named_results
from trial_ledger.importers.numbers import typed
from trial_ledger.importers.series import trials_from
from trial_ledger.importers.summary import read_summary, refuse_without_sharpe, sharpe_columns, tool_of
from trial_ledger.importers.table import (
    Column,
    NoResults,
    Params,
    Rows,
    Table,
    distinct_names,
    listing,
    quote,
)
from trial_ledger.importers.values import Series

_ASSIGNMENT = re.compile(r"(\w+) ?= ?([^,;=\s]+)")


def read_table(table: Table) -> Found:
    table.ignore([table.named(name, "--ignore") for name in table.options.ignore])
    table.ignore([column for column in table.columns if column.is_a(vocabulary.REMARK)])
    if not table.columns:
        raise NoResults(
            f"No column is left once {listing(table.ignored)} are ignored. Keep those of the results."
        )
    if _is_summary(table):
        return read_summary(table)
    if table.find(vocabulary.TRADE_START) and table.find(vocabulary.TRADE_END):
        raise NoResults(
            "The table lists the trades of a backtest. Export its equity or its returns, a row a period."
        )
    stamps = take_times(table, lambda column: not _is_aside(table, column) or column in _wanted(table))
    calendar, periods = (None, None) if stamps is None else _calendar(stamps)
    long = is_long(table, calendar)
    if stamps is None and not long and table.options.metric:
        return read_summary(table)
    if long:
        series, metric = long_series(table, calendar, periods)
        return trials_from(table, series, calendar, {"layout": "long", "metric": metric})
    return trials_from(table, _wide_series(table, calendar, periods), calendar, {"layout": "wide"})


def _calendar(stamps: Stamps) -> tuple[Stamps, Rows]:
    ordered = np.sort(stamps)
    calendar = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    return calendar, np.searchsorted(calendar, stamps)


def _is_summary(table: Table) -> bool:
    if tool_of(table) or (table.options.metric and table.options.observations):
        return True
    return any(_holds_ratios(table, column) for column in sharpe_columns(table))


def _holds_ratios(table: Table, column: Column) -> bool:
    """A trial may be called max_sharpe, but its returns are smaller than ratios, and its equity smoother."""
    dated = any(other.holds_dates for other in table.columns[:3] + table.columns[-1:])
    plainly_named = column.is_a(vocabulary.SHARPE)
    if plainly_named and not dated:
        return True
    if dated and named_results(table) and 5 * len(column.groups[1]) <= len(table):
        return False  # a long table that repeats each trial's Sharpe ratio
    values = table.parsed(column).values
    values = values[np.isfinite(values) & (values != 0)]
    if not len(values) or not 0.1 < np.median(np.abs(values)) < 50:
        return False
    steps = np.diff(values)
    wanders = (
        len(steps) >= 20 and steps.min() < 0 < steps.max() and np.median(np.abs(steps / values[1:])) < 0.1
    )
    return not (dated and wanders) and (plainly_named or not (dated or table.options.values))


def _wide_series(table: Table, calendar: Stamps | None, periods: Rows | None) -> list[Series]:
    numbering = [column for column in table.columns[:3] + table.columns[-1:] if is_row_number(table, column)]
    if calendar is None and not table.options.values:
        _require_series(table, [column for column in table.columns if column not in numbering])
    table.ignore(numbering)
    _keep_trial_columns(table)
    if calendar is None or periods is None:
        rows = np.arange(len(table))
        if numbering and (np.diff(table.parsed(numbering[0]).values) < 0).all():
            rows = rows[::-1]
    else:
        rows = _row_of_each_date(table, calendar, periods)
    everywhere = np.arange(len(rows))
    in_order = len(rows) == len(table) and bool((rows == everywhere).all())
    names = distinct_names([column.name or f"column {at}" for at, column in enumerate(table.columns, 1)])
    series = []
    for name, column in zip(names, table.columns, strict=True):
        values = table.numbers(column) if in_order else table.numbers(column)[rows]
        present = everywhere
        if not (finite := np.isfinite(values)).all():
            table.require_finite(column)
            values, present = values[finite], everywhere[finite]
        params = column.params or _params_in(column.name)
        series.append(Series(name, values, present, column, table.parsed(column).percent, params))
    if restated := [one for one in restatements(series) if one.name != table.options.benchmark]:
        names = [one.name for one in restated]
        table.ignored += names
        table.notes.append(f"Not a trial, being computed from other columns: {listing(names)}.")
    return [one for one in series if one not in restated]


def _wanted(table: Table) -> list[Column]:
    named = ((table.options.metric, "--metric"), (table.options.benchmark, "--benchmark"))
    return [table.named(name, option) for name, option in named if name]


def _is_aside(table: Table, column: Column) -> bool:
    """Whether a column is no series of results, unless an option names it."""
    return bool(
        table.options.metric
        or table.is_text(column)
        or (column.is_a(vocabulary.COMPANION) and not _gains_and_loses(table, column))
        or _is_signal(table, column)
        or (column.words in vocabulary.PRICES and {"open", "close"} <= {c.words for c in table.columns})
    )


def _keep_trial_columns(table: Table) -> None:
    wanted = _wanted(table)
    table.ignore([column for column in table.columns if column not in wanted and _is_aside(table, column)])
    if not table.columns:
        raise NoResults("The table has no column of returns or equity. Give each trial a column of numbers.")
    if sum(is_date(f"1 {column.name} 2000") for column in table.columns[:14]) >= 12:
        raise InvalidInput(
            "The columns are months, so this is one strategy's calendar and not a set of trials. Give each "
            "month a row and each trial a column."
        )


def _is_signal(table: Table, column: Column) -> bool:
    """Long, short or out, again and again. No account or return goes so."""
    values = table.parsed(column).values
    if np.count_nonzero(np.abs(values) == 1) < 2:
        return False
    values = values[~np.isnan(values)]
    return bool(np.isin(values, (-1, 0, 1)).all() and np.count_nonzero(np.diff(values)) > 2)


def _gains_and_loses(table: Table, column: Column) -> bool:
    """Tells the returns of a share whose ticker is RF or DAY from a rate or a calendar."""
    values = table.parsed(column).values
    return bool(((values > 0) & (values < 0.1)).any() and ((values < 0) & (values > -0.1)).any())


def _require_series(table: Table, columns: list[Column]) -> None:
    """With no dates and no Sharpe ratio, refuse a table whose rows are trials rather than periods."""
    all_series = all(
        column.is_a(vocabulary.MENTIONS_SERIES) or column.is_a(vocabulary.BENCHMARK) for column in columns
    )
    for column in columns:
        if table.is_text(column):
            describes_trials = len(column.groups[1]) > 1
        else:
            values = table.parsed(column).values
            whole = bool((values % 1 == 0).all()) and np.ptp(values) > 0
            rough = whole and np.median(np.abs(np.diff(values))) > 0.3 * np.median(np.abs(values))
            describes_trials = bool(whole and (rough or np.abs(values).max() < 1000))
        if describes_trials or (len(columns) <= 40 and not all_series and column.is_a(vocabulary.RESULT)):
            refuse_without_sharpe(table)


def _row_of_each_date(table: Table, calendar: Stamps, periods: Rows) -> Rows:
    rows = np.empty(len(calendar), dtype=np.intp)
    rows[periods[::-1]] = np.arange(len(table))[::-1]
    repeats = np.flatnonzero(rows[periods] != np.arange(len(table)))
    if not len(repeats):
        return rows
    for column in table.columns:
        values = table.numbers(column)
        first, again = values[rows[periods[repeats]]], values[repeats]
        if (differs := (first != again) & ~(np.isnan(first) & np.isnan(again))).any():
            row = int(repeats[differs.argmax()])
            raise InvalidInput(
                f"{quote(column.name)} has two different values for {spell(calendar[periods[row]])}, on "
                f"{table.place(rows[periods[row]])} and {table.place(row)}. Keep one row for each date, give "
                "a second run its own column, and give local times their UTC offset."
            )
    table.note_repeats(repeats)
    return rows


def _params_in(name: str) -> Params:
    """The parameters of a name such as fast=10,slow=50."""
    return {key: typed(value) for key, value in _ASSIGNMENT.findall(name)} if "=" in name else {}
