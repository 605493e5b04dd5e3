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
_COUNTERS = (vocabulary.NAME, vocabulary.IDENTIFIER, vocabulary.INDEX)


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
    # Sorting a DataFrame keeps its index, which then holds the original order. So may a name or an id.
    for column in table.columns:
        if column.words != "n" and any(map(column.is_a, _COUNTERS)):
            title = re.sub(r"\d", "", column.words)  # pandas writes "Unnamed: 0"
            cells = (column.text(row).removesuffix(".0") for row in range(len(table)))
            order = _counted_off([f"{title} {cell}" for cell in cells])
            if order != sorted(order):
                kept = set(rows)
                return [row for row in order if row in kept], started
    return rows, started


def by_serial_number(series: list[Series]) -> list[Series]:
    return [series[at] for at in _counted_off([one.name for one in series])]


def _counted_off(names: list[str]) -> list[int]:
    """The names' positions, sorted if they count off from 0 or 1, or say that they number trials.

    Other numbers are parameters, and show no order.
    """
    positions = list(range(len(names)))
    found = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    numbers = [int(match[2]) for match in found]
    if len(set(numbers)) < len(names) or len({match[1] for match in found}) != 1:
        return positions
    serial = min(numbers) <= 1 and max(numbers) - min(numbers) < len(numbers)
    if serial or vocabulary.TRIAL_NUMBER.fullmatch(vocabulary.words(found[0][1])):
        return sorted(positions, key=numbers.__getitem__)
    return positions
