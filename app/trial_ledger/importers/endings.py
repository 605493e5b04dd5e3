"""Which rows of a summary table are trials, and how each ended."""

import numpy as np
from numpy.typing import NDArray

from trial_ledger.errors import InvalidInput
from trial_ledger.importers import vocabulary
from trial_ledger.importers.numbers import Floats, is_missing, is_unrounded
from trial_ledger.importers.table import Column, NoResults, Table

_ROUNDING_NOISE = 1e6  # a ratio beyond this has a deviation of rounding errors alone
_STATES = {
    "complete": "complete completed finished success succeeded successful ok done terminated",
    "failed": "fail failed failure error errored crashed killed aborted cancelled canceled timeout running",
    "pruned": "pruned stopped",
    "flat": "flat",
    "constant": "constant",
    "ruined": "ruined",
    "waiting": "waiting scheduled pending queued",
}
_STATUS_OF = {word: status for status, names in _STATES.items() for word in names.split()}


def _stated(table: Table) -> list[str | None]:
    column = table.use(vocabulary.STATUS)
    if column is None:
        return [None] * len(table)
    # The last word, as Optuna's own spelling is TrialState.COMPLETE.
    words = [vocabulary.words(column.text(row)).rpartition(" ")[2] for row in range(len(table))]
    for row, word in enumerate(words):
        if word not in _STATUS_OF and not is_missing(column.text(row)):
            raise InvalidInput(
                f"{table.cell(column, row)} is not a known status. Write complete, failed or pruned, or "
                f"leave the column out with --ignore."
            )
    return [_STATUS_OF.get(word) for word in words]


def trial_rows(table: Table, name: Column | None, sharpes: Floats) -> list[int]:
    """The rows of backtests that ran."""
    reasons = {
        "not run yet": [row for row, status in enumerate(_stated(table)) if status == "waiting"],
        "the parent of other runs": _parents(table),
        "a statistic of the rows above": _statistics(table, name, sharpes),
        "a benchmark": [
            row
            for row in range(len(table))
            if name and vocabulary.BENCHMARK_ROW.fullmatch(vocabulary.words(name.text(row)))
        ],
    }
    for reason, rows in reasons.items():
        if rows:
            more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
            table.notes.append(f"Not a trial, being {reason}: {table.place(rows[0])}{more}.")
    if not (kept := sorted(set(range(len(table))).difference(*reasons.values()))):
        raise NoResults("No trial in the table has run. Export it again when some have.")
    return kept


def _parents(table: Table) -> list[int]:
    run, parent = table.use(vocabulary.RUN_ID), table.use(vocabulary.PARENT_RUN_ID)
    if not (run and parent):
        return []
    parents = set(map(parent.text, range(len(table)))) - {""}
    return [row for row in range(len(table)) if run.text(row) in parents]


def _statistics(table: Table, name: Column | None, sharpes: Floats) -> list[int]:
    """Last rows called "Mean", or nothing. A trial may be called so too, so the figure must fit as well."""
    label = name or table.columns[0]
    end = len(table)
    while end > 2 and (
        not label.text(end - 1) or vocabulary.STATISTIC.fullmatch(label.text(end - 1).lower())
    ):
        end -= 1
    above = sharpes[:end][np.isfinite(sharpes[:end])]
    if end == len(table) or len(above) < 3:
        return []
    figures = np.array(
        [above.sum(), above.mean(), np.median(above), above.max(), above.min(), above.std(ddof=1), end]
    )
    return [row for row in range(end, len(table)) if np.abs(figures - sharpes[row]).min() <= 0.005]


def statuses(table: Table, rows: list[int], sharpes: Floats) -> list[str]:
    """Each row's status: the one stated or, for a finished trial, the one that its figures show."""
    trades = table.use(vocabulary.TRADES)
    traded = table.parsed(trades).values if trades else np.full(len(table), np.nan)
    # Among unrounded ratios, an exact 0 is what some tools write when there is no ratio.
    absent = np.isnan(sharpes) | ((sharpes == 0) & (is_unrounded(sharpes) | np.signbit(sharpes)))
    shown = np.select(
        [
            _ruined(table),
            (traded == 0) | (absent & ~(traded > 0)),
            ~np.isfinite(sharpes),
            np.abs(sharpes) > _ROUNDING_NOISE,
        ],
        ["ruined", "flat", "failed", "constant"],
        "complete",
    ).tolist()
    result = [
        said if said and said != "complete" else seen
        for said, seen in zip(_stated(table), shown, strict=True)
    ]
    for status, meaning in (("flat", "never having traded"), ("failed", "failed")):
        if guessed := [row for row in rows if result[row] == shown[row] == status and traded[row] != 0]:
            table.notes.append(
                f"Trials with no Sharpe ratio count as {meaning}: {len(guessed):,}, "
                f"the first on {table.place(guessed[0])}."
            )
    return result


def _ruined(table: Table) -> NDArray[np.bool_]:
    """Accounts that reached zero, to which some tools still give a Sharpe ratio."""
    ruined = np.zeros(len(table), dtype=np.bool_)
    for column in table.columns:
        if column.is_a(vocabulary.FINAL_EQUITY):
            ruined |= table.parsed(column).values <= 0
        elif column.is_a(vocabulary.DRAWDOWN) or column.is_a(vocabulary.TOTAL_RETURN):
            values, signs, _ = table.parsed(column)
            if signs or "%" in column.words:
                loss = np.abs(values) if column.is_a(vocabulary.DRAWDOWN) else -values
                ruined |= loss >= (1 if signs else 100)
    return ruined
