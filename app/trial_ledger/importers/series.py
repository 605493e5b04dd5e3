"""Series into trials: their frequency, their unit and their benchmark."""

from collections import Counter
from typing import Any

import numpy as np

from trial_ledger.analysis.calendar import infer_periods_per_year
from trial_ledger.errors import InvalidInput
from trial_ledger.importers import vocabulary
from trial_ledger.importers.dates import Stamps, spell
from trial_ledger.importers.found import Found, Trial, frequency
from trial_ledger.importers.numbers import Floats
from trial_ledger.importers.runs import by_serial_number
from trial_ledger.importers.table import NoResults, Rows, Table, listing, quote
from trial_ledger.importers.values import Series, convert, judge_benchmark, judge_values
from trial_ledger.schemas.files import Values


def trials_from(table: Table, series: list[Series], calendar: Stamps | None, facts: dict[str, Any]) -> Found:
    options = table.options
    series, benchmark = _without_benchmarks(table, series)
    series = by_serial_number(series)
    if max(len(one.values) for one in series) < 2:
        raise NoResults("No trial has more than one value. A Sharpe ratio needs at least two returns.")
    clock = _Clock(calendar, options.periods_per_year)
    values = options.values or judge_values(series, clock.overall)
    trials, measured, rates = [], [], Counter[float]()
    for one in series:
        key, numbers = convert(one, values)
        trial: Trial = {"name": one.name, "params": one.params}
        trials.append(trial)
        if (observations := len(numbers) - (key == "equity")) < 2:
            trial |= {"status": "failed", "note": "The file holds too few values for a Sharpe ratio."}
            continue
        times, rate = clock.of(one.periods)
        trial |= {key: numbers, "timestamps": times, "periods_per_year": rate}
        if options.benchmark and (against := one.benchmark or benchmark):
            trial["benchmark"] = _benchmark_returns(against, one, key == "equity", values, clock)
        measured.append(observations)
        rates[rate] += 1
    _note_oddities(table, series, trials, len(rates))
    named = benchmark or series[0].benchmark
    rate = rates.most_common(1)[0][0] if rates else clock.overall
    facts |= frequency(rate, "as stated" if options.periods_per_year else "from the dates")
    facts |= {"values": values, "observations": max(measured, default=None)}
    facts |= {"benchmark": named and named.name, "benchmark_subtracted": bool(options.benchmark)}
    if calendar is not None:
        facts |= {"start": spell(calendar[0]), "end": spell(calendar[-1])}
    return Found(trials, facts)


def _without_benchmarks(table: Table, series: list[Series]) -> tuple[list[Series], Series | None]:
    named = [one for one in series if vocabulary.BENCHMARK.fullmatch(vocabulary.words(one.name))]
    if len(named) == len(series):
        named = []
    wanted = table.options.benchmark
    if wanted and series[0].benchmark is None:
        chosen = [one for one in series if one.name == wanted]
        chosen = chosen or [one for one in series if vocabulary.words(one.name) == vocabulary.words(wanted)]
        if not chosen or len(series) == 1:
            raise InvalidInput(
                f"--benchmark names {quote(wanted)}, which must be one of several series in the file. They "
                f"are {listing((one.name for one in series), 20)}."
            )
        named = list(dict.fromkeys(chosen[:1] + named))[: len(series) - 1]
    table.ignored += [one.name for one in named[1:]]
    left_out = set(named)
    return [one for one in series if one not in left_out], named[0] if named else None


class _Clock:
    """Each trial's timestamps and periods a year. Trials with the same dates share one array."""

    def __init__(self, calendar: Stamps | None, stated: float | None) -> None:
        self.calendar, self._stated = calendar, stated
        self._known: dict[bytes, tuple[Any, float]] = {}
        if stated:
            self.overall = stated
        elif calendar is not None:
            self.overall = _inferred(calendar)
        else:
            raise InvalidInput(
                "The table has no dates, so the frequency of its returns is unknown. Add a date column, or "
                "state the periods in a year: --periods-per-year 252 for weekdays, 365, 52 or 12."
            )

    def of(self, periods: Rows) -> tuple[Any, float]:
        if self.calendar is None:
            return None, self.overall
        key = b"" if len(periods) == len(self.calendar) else periods.tobytes()
        if key not in self._known:
            stamps = self.calendar[periods]
            # A stretch of the table's dates has the table's frequency, which more dates show better.
            days = (stamps[-1] - stamps[0]) / (len(stamps) - 1)
            usual = (self.calendar[-1] - self.calendar[0]) / (len(self.calendar) - 1)
            stretch = periods[-1] - periods[0] == len(periods) - 1 and 0.8 < days / usual < 1.25
            rate = self.overall if self._stated or stretch else _inferred(stamps)
            self._known[key] = stamps.view("datetime64[us]"), rate
        return self._known[key]


def _inferred(stamps: Stamps) -> float:
    try:
        return infer_periods_per_year(stamps)
    except InvalidInput as error:
        raise InvalidInput(str(error).replace("State periods_per_year", "Add --periods-per-year")) from None


def _benchmark_returns(
    benchmark: Series, trial: Series, equity: bool, values: Values, clock: _Clock
) -> Floats:
    """The benchmark's return over each of the trial's periods. It may be prices beside trials' returns."""
    key, numbers = convert(benchmark, judge_benchmark(benchmark, values, clock.overall))
    needed = trial.periods if key == "equity" else trial.periods[equity:]
    at = np.searchsorted(benchmark.periods, needed)
    missing = np.append(benchmark.periods, -1)[at] != needed
    if key == "equity" and not equity:
        missing[0] |= at[0] == 0
        at = np.insert(at, 0, at[0] - 1)
    if missing.any():
        period = needed[missing.argmax()]
        when = f"period {period + 1}" if clock.calendar is None else spell(clock.calendar[period])
        raise InvalidInput(
            f"The benchmark {quote(benchmark.name)} gives no return for {when}, where {quote(trial.name)} "
            "has one. Fill the benchmark in, or remove that row."
        )
    if key == "equity":
        returns: Floats = numbers[at[1:]] / numbers[at[:-1]] - 1
        return returns
    return numbers[at]


def _note_oddities(table: Table, series: list[Series], trials: list[Trial], frequencies: int) -> None:
    if empty := [trial["name"] for trial in trials if "status" in trial]:
        table.notes.append(f"Counted as failed, with too few values: {listing(empty)}.")
    holed = [
        one.name
        for one in series
        if len(one.periods) and one.periods[-1] - one.periods[0] >= len(one.periods)
    ]
    if holed:
        table.notes.append(f"Periods with no value were left out, not read as zero, in {listing(holed)}.")
    if table.options.observations:
        table.notes.append("--observations was not used: the returns are counted.")
    if frequencies > 1:
        table.notes.append("The trials differ in frequency. Each is annualised by its own dates.")
