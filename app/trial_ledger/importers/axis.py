"""The time axis of a table of series, and columns that only number its rows."""

from collections.abc import Callable
from datetime import timedelta
from itertools import pairwise

import numpy as np

from trial_ledger.errors import InvalidInput
from trial_ledger.importers import dates, vocabulary
from trial_ledger.importers.dates import Stamps
from trial_ledger.importers.numbers import Floats, is_missing
from trial_ledger.importers.table import Column, Table, quote

_YEARS = np.array(["1800", "2200"], dtype="datetime64[us]").view(np.int64)
_DAY = 86_400_000_000  # microseconds


def read_times(table: Table, column: Column) -> Stamps:
    """A column's times. Each distinct cell is parsed once, as a long table repeats its dates."""
    if not isinstance(column.cells, list):
        stamps = column.cells.view(np.int64)
        if (outside := (stamps < _YEARS[0]) | (stamps >= _YEARS[1])).any():
            raise _not_a_date(table, column, int(outside.argmax()))
        return stamps
    codes, firsts = column.groups
    try:
        stamps, order = dates.parse_dates(
            [column.text(row) for row in firsts.tolist()], table.options.date_order
        )
    except dates.NotADate as error:
        raise _not_a_date(table, column, firsts[error.index]) from None
    except dates.AmbiguousDates as error:
        raise InvalidInput(
            f"{table.cell(column, firsts[error.index])} reads as {' or '.join(error.orders)}, and no other "
            f"date settles the date order. Add {' or '.join(f'--date-order {o}' for o in error.orders)}."
        ) from None
    if order:
        table.notes.append(f"Dates such as {quote(column.text(0))} were read {order}.")
    return stamps[codes]


def _not_a_date(table: Table, column: Column, row: int) -> InvalidInput:
    return InvalidInput(
        f"{table.cell(column, row)} is not a date. Write it like 2024-01-31, or remove the {table.unit}."
    )


def take_times(table: Table, is_series: Callable[[Column], bool]) -> Stamps | None:
    """The time of each row, if the table has one. The columns that gave it leave the table."""
    spelled = [column for column in table.columns if column.holds_dates]
    named = [column for column in table.columns if column.is_a(vocabulary.DATE)]
    if spelled:
        # Of several, such as a run's date and the bar's, the axis is the one that varies most.
        column = max(spelled, key=lambda column: len(column.groups[1]))
        times = read_times(table, column)
        _require_one_axis(table, spelled, column, times, is_series)
        table.columns.remove(column)
        table.ignore(other for other in spelled if other is not column)
        return times + _take_clock(table, named)
    if (stamps := _take_parts(table)) is not None:
        return stamps
    for column in dict.fromkeys(named + table.columns[:1] + table.columns[1:2] + table.columns[-1:]):
        if (stamps := _numeric_times(table, column, column in named)) is not None:
            table.columns.remove(column)
            return stamps + _take_clock(table, named)
    for column in named:
        if ("date" in column.words or "time" in column.words) and len(bad := table.parsed(column).unreadable):
            raise _not_a_date(table, column, bad[0])
    return None


def _require_one_axis(
    table: Table, spelled: list[Column], axis: Column, times: Stamps, is_series: Callable[[Column], bool]
) -> None:
    """Series pasted side by side, each after its own dates, would all get the dates of one."""
    if len(spelled) < 2 or 2 * len(axis.groups[1]) <= len(table):
        return
    starts = pairwise([*map(table.columns.index, spelled), len(table.columns)])
    blocks = {table.columns[start]: table.columns[start + 1 : end] for start, end in starts}
    if all(map(table.is_text, blocks.pop(axis))):
        return
    # Daily bars are the same bars at any hour of their day.
    unit = _DAY if len(np.unique(times // _DAY)) == len(np.unique(times)) else 1
    for column, block in blocks.items():
        rows = [row for row in range(len(table)) if not is_missing(column.text(row))]
        if 2 * len(column.groups[1]) <= len(rows) or not any(map(is_series, block)):
            continue
        filled = Table([], [table.lines[row] for row in rows], table.unit, table.options)
        own = read_times(filled, Column(column.name, [column.text(row) for row in rows]))
        differing = np.array(rows)[own // unit != times[rows] // unit]
        if len(differing):
            raise InvalidInput(
                f"The table has several columns of dates, and they differ on {table.place(differing[0])}: "
                f"{quote(axis.text(differing[0]))} and {quote(column.text(differing[0]))}. Put all trials on "
                "one column of dates, with empty cells where they have no value, or leave the other out "
                "with --ignore."
            )


def _numeric_times(table: Table, column: Column, named: bool) -> Stamps | None:
    values = table.parsed(column).values
    known = values[np.isfinite(values)]
    if 2 * len(known) <= len(values) or not (named or _is_calendar(known, whole=bool(column.name))):
        return None
    try:
        stamps = dates.numeric_dates(known, named=named)
    except dates.NotADate as error:
        if not named:
            return None
        raise _not_a_date(table, column, int(np.flatnonzero(np.isfinite(values))[error.index])) from None
    if stamps is not None and len(known) < len(values):
        raise _not_a_date(table, column, int(np.isfinite(values).argmin()))
    return stamps


def _is_calendar(values: Floats, *, whole: bool) -> bool:
    """Whether numbers in a column that is not named as dates move one way, as no account does."""
    steps = np.diff(values)
    one_way = len(steps) > 2 and bool((steps > 0).all() or (steps < 0).all())
    return one_way and (not whole or bool((values % 1 == 0).all()))


def _take_parts(table: Table) -> Stamps | None:
    """Dates given as a year, a month and perhaps a day, in columns of their own."""
    by_name = {column.words: column for column in table.columns}
    if not {"year", "month"} <= by_name.keys():
        return None
    parts = [by_name[name] for name in ("year", "month", "day") if name in by_name]
    table.columns = [column for column in table.columns if column not in parts]
    cells = ["-".join(part.text(row) for part in parts) for row in range(len(table))]
    return read_times(table, Column(", ".join(part.name for part in parts), cells))


def _take_clock(table: Table, named: list[Column]) -> Stamps | int:
    """The time of day, where it has a column of its own."""
    for column in named:
        if column in table.columns and dates.TIME.match(column.text(0).lower()):
            codes, firsts = column.groups
            offsets = []
            for row in firsts:
                try:
                    clock = dates.TIME.match(column.text(row).lower())
                    if clock is None:
                        raise ValueError(row)
                    offsets.append(dates.time_of_day(clock) // timedelta(microseconds=1))
                except ValueError:
                    raise InvalidInput(
                        f"{table.cell(column, row)} is not a time. Write it like 09:30."
                    ) from None
            table.columns.remove(column)
            return np.array(offsets, dtype=np.int64)[codes]
    return 0


def is_row_number(table: Table, column: Column) -> bool:
    """Whether a column only numbers the rows, as the index that pandas writes does."""
    if table.parsed(column).values[-1] % 1 != 0:
        return False
    values = table.parsed(column).values
    if not (values[0] != values[-1] and (values % 1 == 0).all()):
        return False
    if column.is_a(vocabulary.INDEX) or column.is_a(vocabulary.DATE):
        return bool(column.name) or column is table.columns[0] or len(np.unique(values)) == len(values)
    return min(values[0], values[-1]) <= 1 and set(np.diff(values).tolist()) in ({1}, {-1})
