"""A summary table: a row for each trial, with its Sharpe ratio as the backtester reported it."""

import math
import re
from typing import NoReturn

import numpy as np

from trial_ledger.errors import InvalidInput
from trial_ledger.importers import vocabulary
from trial_ledger.importers.axis import is_row_number
from trial_ledger.importers.endings import statuses, trial_rows
from trial_ledger.importers.found import Found, Trial, frequency, name_apart, require_trial_count
from trial_ledger.importers.knobs import is_knob, unmarked_parameters
from trial_ledger.importers.numbers import Floats, is_missing, is_number, is_unrounded
from trial_ledger.importers.runs import order_of_running
from trial_ledger.importers.table import (
    Column,
    NoResults,
    Table,
    clean,
    distinct_names,
    listing,
    name_from,
    quote,
)

_TOOLS = {
    "Optuna": {"number", "datetime start", "state"},
    "MLflow": {"run id", "status", "start time"},
    "MetaTrader 5": {"pass", "expected payoff", "trades"},
}
_NOT_PARAMETERS = (
    vocabulary.MENTIONS_SHARPE,
    vocabulary.BOOKKEEPING,
    vocabulary.IDENTIFIER,
    vocabulary.SEQUENCE,
    vocabulary.STATUS,
    vocabulary.STARTED,
    vocabulary.OBSERVATIONS,
    vocabulary.PERIODS_PER_YEAR,
)


def tool_of(table: Table) -> str | None:
    names = {column.words for column in table.columns}
    return next((tool for tool, signature in _TOOLS.items() if signature <= names), None)


def sharpe_columns(table: Table) -> list[Column]:
    return [
        column
        for column in table.columns
        if column.is_a(vocabulary.MENTIONS_SHARPE) or column.is_a(vocabulary.SHARPE)
    ]


def read_summary(table: Table) -> Found:
    options, tool = table.options, tool_of(table)
    require_trial_count(len(table))
    if options.benchmark:
        raise InvalidInput(
            "A table of Sharpe ratios has no returns to subtract a benchmark from. Drop --benchmark."
        )
    metric = _metric(table)
    sharpes = table.numbers(metric) * (-1 if options.negated else 1)
    name = _name_column(table, metric)
    rows, ran_at = order_of_running(table, trial_rows(table, name, sharpes))
    status = statuses(table, rows, sharpes)
    observations, rates = _sample_sizes(table, [row for row in rows if status[row] == "complete"])
    parameters = _parameters(table, tool, metric, name)
    grid = next((column for column in table.columns if column.words == "system attrs grid id"), None)
    trials: list[Trial] = []
    for row in rows:
        params = {
            key: value
            for key, column in parameters.items()
            if (value := table.value(column, row)) is not None
        }
        label = _label(table, name, row) or name_from(params) or f"row {row + 1}"
        trial: Trial = {"name": label, "params": params, "status": status[row], "ran_at": ran_at.get(row)}
        if status[row] == "complete":
            trial |= {
                "sharpe": float(sharpes[row]),
                "observations": int(observations[row]),
                "periods_per_year": float(rates[row]),
            }
        # A study may go on with another sampler, whose trials have no place in the grid.
        trials.append(trial | {"search": "fixed" if grid and not is_missing(grid.text(row)) else None})
    name_apart(trials)
    used = {metric, name, *parameters.values(), *table.used}
    table.ignore([column for column in table.columns if column not in used])
    if tool == "Optuna" and not options.negated:
        table.notes.append(
            "Higher values were taken as better. If the study minimised minus the Sharpe, add --negated."
        )
    if re.search("daily|monthly", metric.words):
        table.notes.append(f"{quote(metric.name)} was taken as already annualised.")
    facts = {"layout": "summary", "values": "sharpe", "metric": metric.name, "tool": tool}
    facts |= {"observations": None, "periods_per_year": None, "frequency": "not needed"}
    if complete := [trial for trial in trials if trial["status"] == "complete"]:
        found = frequency(
            complete[0]["periods_per_year"], "as stated" if options.periods_per_year else "from the table"
        )
        return Found(
            trials, facts | found | {"observations": max(trial["observations"] for trial in complete)}
        )
    return Found(trials, facts)


def refuse_without_sharpe(table: Table) -> NoReturn:
    numeric = [column for column in table.columns if column.name and not table.is_text(column)]
    results = [column for column in numeric if column.is_a(vocabulary.RESULT)] or numeric
    if len(numeric) > 2 and all(is_number(column.name) for column in numeric[1:]):
        _refuse_pivot(table)
    if results and all(column.is_a(vocabulary.OTHER_RATIO) for column in results):
        raise InvalidInput(
            f"The table has no Sharpe ratio and no returns, only "
            f"{listing(column.name for column in results)}. "
            "Export Sharpe ratios (in backtesting.py: maximize='Sharpe Ratio') or, better, the returns."
        )
    raise NoResults(
        "The table has no dates of returns, and no column is named as a Sharpe ratio. If one of "
        f"{listing(column.name for column in results or table.columns)} is the annualised Sharpe, name it "
        "with --metric. If the rows are periods, say what the numbers are with --values."
    )


def _refuse_pivot(table: Table) -> NoReturn:
    raise NoResults(
        f"The table has no dates, and its columns are numbers: {listing(c.name for c in table.columns[1:])}. "
        "If each cell is a trial's Sharpe ratio, save a row a trial: table.stack().rename('Sharpe'). If the "
        "rows are periods, say what the numbers are with --values."
    )


def _metric(table: Table) -> Column:
    if table.options.metric:
        column = table.named(table.options.metric, "--metric")
        if is_number(column.name) and sum(is_number(other.name) for other in table.columns) > 1:
            _refuse_pivot(table)  # the other columns' trials would not count
        if column.is_a(vocabulary.OTHER_RATIO) and not column.is_a(vocabulary.MENTIONS_SHARPE):
            raise InvalidInput(
                f"--metric names {quote(column.name)}, but the statistics hold only for Sharpe ratios. "
                "Export those or, better, the returns."
            )
        return column
    choices = sharpe_columns(table)
    if not choices:
        refuse_without_sharpe(table)
    if len(choices) > 1:
        raise InvalidInput(
            f"Several columns hold Sharpe ratios: {listing(column.name for column in choices)}. Name the "
            "one by which the best trial was chosen, with --metric."
        )
    if re.search(r"\b(?:neg|negative|minus)\b", choices[0].words) and not table.options.negated:
        raise InvalidInput(
            f"{quote(choices[0].name)} seems to be minus the Sharpe ratio. Add --negated if it is."
        )
    return choices[0]


def _name_column(table: Table, metric: Column) -> Column | None:
    columns = [
        column
        for column in table.columns
        if column is not metric and any(map(column.text, range(len(table))))
    ]
    for meaning in (vocabulary.RUN_NAME, vocabulary.NAME, vocabulary.SEQUENCE, vocabulary.IDENTIFIER):
        for column in columns:
            # A "strategy" that many rows share is a parameter.
            if column.is_a(meaning) and (
                meaning is vocabulary.RUN_NAME or 2 * len(column.groups[1]) > len(table)
            ):
                return column
    unique = (column for column in columns[:2] + columns[-1:] if len(column.groups[1]) == len(table))
    return next(
        (
            c
            for c in unique
            if table.is_text(c)
            and not c.holds_dates
            and not c.is_a(vocabulary.BOOKKEEPING)
            and not vocabulary.PARAMETER.match(c.name)
        ),
        None,
    )


def _label(table: Table, name: Column | None, row: int) -> str:
    text = clean(name.text(row)) if name else ""
    return "" if is_missing(text) else text.removesuffix(".0") if text[:-2].isdigit() else text


def _parameters(table: Table, tool: str | None, metric: Column, name: Column | None) -> dict[str, Column]:
    columns = [column for column in table.columns if column not in (metric, name) and column.name]
    prefixed = {
        match[1]: column for column in columns if (match := vocabulary.PARAMETER.fullmatch(column.name))
    }
    prefixed = dict(sorted(prefixed.items()))  # MLflow orders them anew in each export
    if tool == "Optuna" or (tool and any(column.name.startswith("params.") for column in columns)):
        return prefixed
    if prefixed:
        others = [
            c for c in columns if not vocabulary.PARAMETER.fullmatch(c.name) and _is_parameter(table, c)
        ]
        others = unmarked_parameters(table, list(prefixed.values()), others)
        return {column.name: column for column in others} | prefixed
    if tool == "MetaTrader 5" and columns[0].words in ("result", "forward result"):
        columns = columns[[column.words for column in columns].index("trades") + 1 :]
    else:
        results = [at for at, column in enumerate(table.columns) if column.is_a(vocabulary.RESULT)]
        # Among known results, an unrounded figure such as Beta is a result too.
        among = table.columns[results[0] : results[-1]] if results else []
        figures = {column for column in among if is_unrounded(table.parsed(column).values)}
        columns = [column for column in columns if column not in figures and _is_parameter(table, column)]
    return dict(zip(distinct_names([column.name for column in columns]), columns, strict=True))


def _is_parameter(table: Table, column: Column) -> bool:
    if any(map(column.is_a, _NOT_PARAMETERS)) or column.holds_dates:
        return False
    if column.is_a(vocabulary.RESULT) and not (column.is_a(vocabulary.EXTENT) and is_knob(table, column)):
        return False
    if column.words == "period" and {"start", "end"} <= {other.words for other in table.columns}:
        return False  # the backtest's length, as in vectorbt's stats
    return not (column.words != "n" and column.is_a(vocabulary.INDEX) and is_row_number(table, column))


def _sample_sizes(table: Table, rows: list[int]) -> tuple[Floats, Floats]:
    """The observations and the periods a year behind each row's Sharpe ratio."""
    wanted = (
        (
            table.options.observations,
            vocabulary.OBSERVATIONS,
            "--observations (the number of returns behind each)",
        ),
        (
            table.options.periods_per_year,
            vocabulary.PERIODS_PER_YEAR,
            "--periods-per-year (252 for weekdays, 365, 52 or 12)",
        ),
    )
    sizes, lacking = [], []
    for stated, meaning, option in wanted:
        column = None if stated else table.use(meaning)
        values = table.numbers(column) if column else np.full(len(table), float(stated or math.nan))
        sizes.append(values)
        if bad := [row for row in rows if not 0 < values[row] <= 1e12]:
            if column:
                raise InvalidInput(
                    f"{table.cell(column, bad[0])} must be above 0. Correct it, or add {option}."
                )
            lacking.append(option)
    if lacking:
        raise InvalidInput(
            "The table has Sharpe ratios but no returns, so it doesn't show how long the backtests were. "
            f"Add {' and '.join(lacking)}."
        )
    return sizes[0], sizes[1]
