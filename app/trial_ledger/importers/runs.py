"""The order in which a table's trials ran. Exports are often sorted by result or by name, or newest first."""

import re
from contextlib import suppress

import numpy as np

from trial_ledger.importers import vocabulary
from trial_ledger.importers.dates import AmbiguousDates, NotADate, parse_dates
from trial_ledger.importers.numbers import is_missing
from trial_ledger.importers.table import Table
from trial_ledger.importers.values import Series

_NUMBERED = re.compile(r"(\D*)([0-9]{1,9})")


def order_of_running(table: Table, rows: list[int]) -> tuple[list[int], dict[int, str]]:
    """The rows in the order in which they ran, and the start of each where the table gives it."""
    started: dict[int, str] = {}
    if column := table.use(vocabulary.STARTED):
        known = [row for row in rows if not is_missing(column.text(row))]
        # Start times are an aid, so a spelling that can't be read costs only them.
        with suppress(NotADate, AmbiguousDates):
            stamps, _ = parse_dates([column.text(row) for row in known], table.options.date_order)
            started = dict(zip(known, stamps.view("datetime64[us]").astype(str).tolist(), strict=True))
    if column := table.use(vocabulary.SEQUENCE):
        numbers = table.parsed(column).values
        if np.isfinite(numbers[rows]).all():
            return sorted(rows, key=numbers.__getitem__), started
    if len(started) == len(rows):
        return sorted(rows, key=started.__getitem__), started
    # Sorting a DataFrame keeps its index, which then holds the original order.
    first = table.columns[0]
    if not first.name and np.array_equal(
        np.sort(numbers := table.parsed(first).values), np.arange(len(table))
    ):
        return sorted(rows, key=numbers.__getitem__), started
    return rows, started


def by_serial_number(series: list[Series]) -> list[Series]:
    """Sorted if their names count them off from 0 or 1. Other numbers are parameters, and show no order."""
    found = [match for one in series if (match := _NUMBERED.fullmatch(one.name))]
    numbered = {int(match[2]): one for match, one in zip(found, series, strict=False)}
    first = min(numbered, default=0)
    serial = list(range(first, first + len(series)))
    if first > 1 or sorted(numbered) != serial or len({match[1] for match in found}) > 1:
        return series
    return [numbered[number] for number in serial]
