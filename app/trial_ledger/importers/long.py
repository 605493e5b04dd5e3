"""A long table: a row for each trial and date."""

import numpy as np

from trial_ledger.errors import InvalidInput
from trial_ledger.importers import vocabulary
from trial_ledger.importers.axis import is_row_number
from trial_ledger.importers.dates import Stamps, spell
from trial_ledger.importers.found import require_trial_count
from trial_ledger.importers.numbers import Floats, is_missing
from trial_ledger.importers.table import (
    Column,
    Rows,
    Table,
    clean,
    distinct_names,
    group,
    listing,
    name_from,
    quote,
)
from trial_ledger.importers.values import Series

_MOST_COLUMNS = 60
_SHORTEST_TRIAL = 20


def named_results(table: Table) -> list[Column]:
    """The columns whose names say that they hold returns or, failing that, equity."""
    for meaning in vocabulary.SERIES:
        if columns := [column for column in table.columns if column.is_a(meaning)]:
            return columns
    return []


def is_long(table: Table, calendar: Stamps | None) -> bool:
    if len(table.columns) > _MOST_COLUMNS:
        return False
    name = _name_column(table)
    repeats_names = name is not None and 3 * len(name.groups[1]) <= len(table)
    if calendar is None:
        stated = table.options.values or table.options.periods_per_year
        return bool(repeats_names and named_results(table) and stated and not table.options.observations)
    if repeats_names and (named_results(table) or len(_measures(table)) == 1):
        return True
    return 4 * len(calendar) <= 3 * len(table) and len(_measures(table)) < len(table.columns)


def _name_column(table: Table) -> Column | None:
    for meaning in (vocabulary.NAME, vocabulary.IDENTIFIER, vocabulary.SEQUENCE):
        for column in table.columns:
            if column.is_a(meaning) and (table.is_text(column) or _is_whole(table, column)):
                return column
    return None


def _is_whole(table: Table, column: Column) -> bool:
    return not (table.parsed(column).values % 1 > 0).any()


def _measures(table: Table) -> list[Column]:
    """The numeric columns with too many different values to be parameters."""
    return [
        column
        for column in table.columns
        if not table.is_text(column)
        and not is_row_number(table, column)
        and (len(table.parsed(column).unreadable) or _varies_often(table, column))
    ]


def _varies_often(table: Table, column: Column) -> bool:
    values = table.parsed(column).values[:: len(table) // 20_000 + 1]
    return len(np.unique(values)) > (
        len(values) / 3 if _is_whole(table, column) else min(len(values) / 10, 200)
    )


def _result_column(table: Table, benchmark: Column | None) -> Column:
    if table.options.metric:
        return table.named(table.options.metric, "--metric")
    choices = named_results(table)
    if table.options.values == "equity":
        choices = [column for column in table.columns if column.is_a(vocabulary.EQUITY)]
    choices = choices or [column for column in _measures(table) if column is not benchmark]
    if len(choices) != 1:
        raise InvalidInput(
            "The table has a row for each trial and date, and it is unclear which column holds the results. "
            f"Name one of {listing(column.name for column in choices or table.columns)} with --metric."
        )
    return choices[0]


def _benchmark_column(table: Table) -> Column | None:
    """A benchmark beside each row. Otherwise --benchmark names one of the trials."""
    if not table.options.benchmark:
        return next((c for c in table.columns if c.is_a(vocabulary.BENCHMARK) and not table.is_text(c)), None)
    wanted = vocabulary.words(table.options.benchmark)
    return next((column for column in table.columns if column.words == wanted), None)


def long_series(table: Table, calendar: Stamps | None, periods: Rows | None) -> tuple[list[Series], str]:
    benchmark = _benchmark_column(table)
    result = _result_column(table, benchmark)
    values = table.numbers(result)
    table.require_finite(result)
    others = [column for column in table.columns if column not in (result, benchmark)]
    name = _name_column(table)
    labels = _labels(table, others, name, calendar)
    keys = _keys(table, labels, name, periods)
    trial, firsts = _combined(keys, len(table))
    require_trial_count(len(firsts))
    constant = [column for column in labels if (column.groups[0] == column.groups[0][firsts][trial]).all()]
    if name is None and len(keys) == 1 and (table.is_text(keys[0]) or not keys[0].name):
        name = keys[0]
    table.ignore([column for column in others if column not in constant])
    params = [
        {
            column.name: value
            for column in constant
            if column is not name and (value := table.value(column, row)) is not None
        }
        for row in firsts.tolist()
    ]
    names = distinct_names([_name(table, name, keys, row) or result.name for row in firsts.tolist()])
    if periods is None:
        periods = np.arange(len(table))
    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[np.argsort(trial[rows] * len(table) + periods[rows], kind="stable")]
    if calendar is not None:
        rows = _without_repeats(table, rows, trial, periods, values, names, calendar)
    series = []
    for number, own in enumerate(np.split(rows, np.searchsorted(trial[rows], np.arange(1, len(names))))):
        at = np.arange(len(own)) if calendar is None else periods[own]
        series.append(
            Series(names[number], values[own], at, result, table.parsed(result).percent, params[number])
        )
        if benchmark:
            beside = table.numbers(benchmark)[own]
            known = np.isfinite(beside)
            series[-1].benchmark = Series(
                benchmark.name, beside[known], at[known], benchmark, table.parsed(benchmark).percent
            )
    return series, result.name


def _labels(
    table: Table, columns: list[Column], name: Column | None, calendar: Stamps | None
) -> list[Column]:
    """The columns that may say which trial a row belongs to."""
    measures = _measures(table)
    steady = [c for c in columns if c is name or not (c in measures or c.is_a(vocabulary.COMPANION))]

    def numbers_rows(column: Column) -> bool:
        """The "level_1" that stack() leaves, or a parameter "n", has fewer values than there are dates."""
        few = calendar is not None and 2 * len(column.groups[1]) < len(calendar)
        return not few and (column.is_a(vocabulary.INDEX) or is_row_number(table, column))

    labels = [column for column in steady if column is name or not numbers_rows(column)]
    return labels or [column for column in steady if table.is_text(column)]


def _name(table: Table, name: Column | None, keys: list[Column], row: int) -> str:
    if name and is_missing(name.text(row)):
        raise InvalidInput(f"{table.cell(name, row)} names no trial. Give every row its trial's name.")
    settings = name_from({key.name: table.value(key, row) for key in keys if key is not name})
    return clean(f"{name.text(row) if name else ''} {settings}")


def _combined(columns: list[Column], length: int) -> tuple[Rows, Rows]:
    groups = columns[0].groups if columns else (np.zeros(length, np.intp), np.zeros(1, np.intp))
    for column in columns[1:]:
        groups = group(groups[0] * length + column.groups[0])
    return groups


def _keys(table: Table, labels: list[Column], name: Column | None, periods: Rows | None) -> list[Column]:
    """The fewest columns that tell the trials apart, so that a column of signals doesn't split one."""
    if periods is None and name:
        _require_one_trial_a_name(table, labels, name)
    if periods is None or len(labels) < 2:
        return [name] if name else labels

    def slots(columns: list[Column]) -> int:
        places = np.sort(_combined(columns, len(table))[0] * len(table) + periods)
        return int(np.count_nonzero(np.diff(places)))

    most = slots(labels)
    keys = labels
    for column in reversed(labels):
        fewer = [key for key in keys if key is not column]
        if column is not name and slots(fewer) == most:
            keys = fewer
    return keys


def _require_one_trial_a_name(table: Table, labels: list[Column], name: Column) -> None:
    """Without dates, the trials of one name would be joined end to end."""
    for column in labels:
        part, firsts = _combined([name, column], len(table))
        if len(firsts) == len(name.groups[1]):
            continue
        # A parameter holds for long stretches, or cuts equal parts. A signal does neither.
        stretches = np.diff(np.flatnonzero(np.diff(part, prepend=-1, append=-1)))
        if max(stretches.min(), np.gcd.reduce(np.bincount(part))) >= _SHORTEST_TRIAL:
            raise InvalidInput(
                f"{quote(column.name)} takes several values for one {quote(name.name)}, and with no dates it "
                "is unclear whether those are several trials. If so, add a date column or give each its own "
                "name. If not, leave the column out with --ignore."
            )


def _without_repeats(
    table: Table, rows: Rows, trial: Rows, periods: Rows, values: Floats, names: list[str], calendar: Stamps
) -> Rows:
    again = np.flatnonzero((np.diff(trial[rows]) == 0) & (np.diff(periods[rows]) == 0)) + 1
    if not len(again):
        return rows
    if (differs := values[rows[again]] != values[rows[again - 1]]).any():
        first, second = rows[again[differs.argmax()] - 1], rows[again[differs.argmax()]]
        raise InvalidInput(
            f"Trial {quote(names[trial[first]])} has two different values for "
            f"{spell(calendar[periods[first]])}, "
            f"on {table.place(first)} and {table.place(second)}. If it was run twice, "
            "give each run its own name."
        )
    table.note_repeats(rows[again])
    return np.delete(rows, again)
