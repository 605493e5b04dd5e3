"""Whether a summary's column was set or measured, where its name doesn't say."""

import math

import numpy as np

from trial_ledger.importers.axis import is_row_number
from trial_ledger.importers.numbers import is_unrounded
from trial_ledger.importers.table import Column, Table

_FEW = 20  # in a long table, a rounded result repeats too


def is_knob(table: Table, column: Column) -> bool:
    """A knob repeats a few values, or takes round or evenly spaced ones. A result or a path does not."""
    if table.is_text(column):
        return not _tell_apart(table, [column])
    values = table.parsed(column).values
    values = np.unique(values[np.isfinite(values)])
    if len(values) <= min(len(table) / 2, _FEW):
        return True
    digits = (f"{abs(value):.9e}".partition("e")[0].rstrip("0.") for value in values)
    steps = np.diff(values)
    even = len(steps) > 1 and np.allclose(steps, steps[0], atol=0)
    return even or not (values % 5).any() or all(len(some) <= 1 or some.endswith("5") for some in digits)


def unmarked_parameters(table: Table, marked: list[Column], others: list[Column]) -> list[Column]:
    """Those of `others` that are parameters too, beside the columns `marked` by a prefix such as "param_".

    Doubt keeps a column: the fewer the parameters, the lower the bar.
    """
    # A constant, a "config_file" or a "param_set" that numbers the rows says nothing of what varied.
    marked = [
        column
        for column in marked
        if len(column.groups[1]) > 1
        and not is_row_number(table, column)
        and (is_knob(table, column) or not table.is_text(column))
    ]
    cells = math.prod(len(column.groups[1]) for column in marked)
    if len(marked) > 1 and _settings(marked) == len(table) >= cells / 2:
        return []  # a grid with a row a cell leaves nothing else to vary
    others = [column for column in others if not is_unrounded(table.parsed(column).values)]
    stray = len(marked) < 2 and not (_tell_apart(table, marked) and is_knob(table, marked[0]))

    def may_be_drawn(column: Column) -> bool:
        """A random search's values are new in every row too."""
        return not table.is_text(column) and (stray or not (table.parsed(column).values % 1 > 0).any())

    kept = [column for column in others if is_knob(table, column) or may_be_drawn(column)]
    return others if stray and not _tell_apart(table, marked + kept) else kept


def _settings(columns: list[Column]) -> int:
    return len(set(zip(*(column.groups[0].tolist() for column in columns), strict=True)))


def _tell_apart(table: Table, columns: list[Column]) -> bool:
    return 2 * _settings(columns) > len(table)
