"""Which layout a table has, and the series of a wide or a long one."""

import re

import numpy as np

from trial_ledger.errors import InvalidInput
from trial_ledger.importers import vocabulary
from trial_ledger.importers.axis import is_row_number, take_times
from trial_ledger.importers.dates import Stamps, is_date, spell
from trial_ledger.importers.found import Found
from trial_ledger.importers.long import is_long, long_series, named_results
from trial_ledger.importers.numbers import typed
from trial_ledger.importers.series import trials_from
from trial_ledger.importers.summary import read_summary, refuse_without_sharpe, tool_of
from trial_ledger.importers.table import Column, NoResults, Params, Rows, Table, distinct_names, quote
from trial_ledger.importers.values import Series

_ASSIGNMENT = re.compile(r"(\w+) ?= ?([^,;=\s]+)")


def read_table(table: Table) -> Found:
    table.ignore([table.named(name, "--ignore") for name in table.options.ignore])
    table.ignore([column for column in table.columns if column.is_a(vocabulary.REMARK)])
    if _is_summary(table):
        return read_summary(table)
    stamps = take_times(table)
    long = is_long(table, stamps)
    if stamps is None and not long and table.options.metric:
        return read_summary(table)
    calendar, periods = (None, None) if stamps is None else _calendar(stamps)
    if long:
        series, metric = long_series(table, calendar, periods)
        return trials_from(table, series, calendar, {"layout": "long", "metric": metric})
    return trials_from(table, _wide_series(table, calendar, periods), calendar, {"layout": "wide"})


def _calendar(stamps: Stamps) -> tuple[Stamps, Rows]:
    return np.unique(stamps, return_inverse=True)


def _is_summary(table: Table) -> bool:
    if tool_of(table):
        return True
    name = table.find(vocabulary.NAME) or table.find(vocabulary.IDENTIFIER)
    if name and named_results(table) and 5 * len(name.groups[1]) <= len(table):
        dated = any(column.holds_dates or column.is_a(vocabulary.DATE) for column in table.columns)
        if dated:
            return False  # a long table that also gives each trial's Sharpe
    if table.options.metric and table.options.observations:
        return True
    mentions = [
        column
        for column in table.columns
        if column.is_a(vocabulary.MENTIONS_SHARPE) or column.is_a(vocabulary.SHARPE)
    ]
    # A portfolio may be called max_sharpe, but its returns are smaller than ratios, and its equity smoother.
    return any(_holds_ratios(table, column) for column in mentions)


def _holds_ratios(table: Table, column: Column) -> bool:
    dated = any(other.holds_dates for other in table.columns[:2] + table.columns[-1:])
    if column.is_a(vocabulary.SHARPE) and not dated:
        return True
    values = np.abs(table.parsed(column).values)
    values = values[np.isfinite(values) & (values > 0)]
    if not len(values) or not 0.1 < np.median(values) < 50:
        return False
    return column.is_a(vocabulary.SHARPE) or (not dated and not table.options.values)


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
    return series


def _keep_trial_columns(table: Table) -> None:
    options = table.options
    wanted = [
        table.named(name, option)
        for name, option in ((options.metric, "--metric"), (options.benchmark, "--benchmark"))
        if name
    ]
    prices = {"open", "close"} <= {column.words for column in table.columns}
    table.ignore(
        [
            column
            for column in table.columns
            if column not in wanted
            and (
                options.metric
                or table.is_text(column)
                or column.is_a(vocabulary.COMPANION)
                or (prices and column.words in vocabulary.PRICES)
            )
        ]
    )
    if not table.columns:
        raise NoResults("The table has no column of returns or equity. Give each trial a column of numbers.")
    if sum(is_date(f"1 {column.name} 2000") for column in table.columns[:14]) >= 12:
        raise InvalidInput(
            "The columns are months, so this is one strategy's calendar and not a set of trials. Give each "
            "month a row and each trial a column."
        )


def _require_series(table: Table, columns: list[Column]) -> None:
    """With no dates and no Sharpe ratio, refuse a table whose rows are trials rather than periods."""
    for column in columns:
        if table.is_text(column):
            describes_trials = len(column.groups[1]) > 1
        else:
            values = table.parsed(column).values
            whole = bool((values % 1 == 0).all()) and np.ptp(values) > 0
            rough = whole and np.median(np.abs(np.diff(values))) > 0.3 * np.median(np.abs(values))
            describes_trials = bool(whole and (rough or np.abs(values).max() < 1000))
        named = column.is_a(vocabulary.RESULT) and not any(map(column.is_a, vocabulary.SERIES))
        if describes_trials or (named and len(columns) <= 40):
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
