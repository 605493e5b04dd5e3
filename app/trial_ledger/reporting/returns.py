"""Reading the trials' returns into one bounded matrix of excess returns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trial_ledger.analysis.blocks import Matrix
from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.analysis.outcomes import summarise
from trial_ledger.analysis.periods import Microseconds
from trial_ledger.analysis.yields import Yields, as_yields
from trial_ledger.chain.entries import SeriesReader
from trial_ledger.reporting.benchmarks import Benchmark, applying
from trial_ledger.reporting.grid import FREE_CELLS, Grid
from trial_ledger.reporting.trials import Indices, Objects, Times, Trials, given

_BATCH_VALUES = 1_000_000
_REMEASURED = ("status", "sharpe", "skew", "kurtosis")


@dataclass(frozen=True)
class Aligned:
    """Excess returns on common rows, oldest first. Flat and constant trials have no column."""

    matrix: Matrix  # (rows, columns) in Fortran order, NaN where a trial has no return; float32 if large
    column: Indices  # each trial's column, or -1; columns rise in the order of the trials
    timestamps: Times  # the latest time in each row; NaT for rows that only undated trials reach
    periods_per_year: float  # rows in a year
    summed: bool  # whether some row holds the sum of several of a trial's periods

    def series(self, trial: int) -> Floats:
        """One trial's column, without the rows that it lacks."""
        values = self.matrix[:, self.column[trial]].astype(np.float64)
        return values[~np.isnan(values)]


@dataclass(frozen=True)
class Measured:
    trials: Trials  # with their figures over their project's benchmark, where it applies and could
    aligned: Aligned | None
    unmeasured: Mask  # complete trials to which a project's benchmark applies, and could not be applied
    remarks: Objects  # for each trial, None or words on its benchmark, such as the periods that it lacks
    last_bar: Floats  # what each trial had to beat in its last period; NaN without a benchmark


def measure(
    trials: Trials, benchmarks: Mapping[str | None, Benchmark], read_series: SeriesReader
) -> Measured:
    """Line up the trials' excess returns, a batch at a time, and measure them against project benchmarks."""
    owed = applying(benchmarks, trials)
    if benchmarks:
        trials = replace(trials, **{name: getattr(trials, name).copy() for name in _REMEASURED})
    idle = (trials.status == "flat") | (trials.status == "constant")
    held = np.flatnonzero(given(trials.returns) & ~idle & (trials.observations >= 2) & (trials.years > 0))
    if not held.size:
        return Measured(trials, None, owed & (trials.status == "complete"), *_blanks(len(trials)))

    calendars = read_series(sorted(set(trials.timestamps[held]) - {None}))
    grid = Grid.of(trials.take(held), (np.frombuffer(data, "<i8") for _, data in calendars))
    loader = _Loader(trials, held, grid, owed, benchmarks)
    for columns in _batches(trials.observations[held]):
        loader.load(columns, read_series)
    unmeasured = owed & (trials.status == "complete")
    return Measured(trials, loader.aligned(), unmeasured, loader.remarks, loader.last_bar)


def _blanks(trials: int) -> tuple[Objects, Floats]:
    return np.full(trials, None), np.full(trials, np.nan)


def _batches(observations: Floats) -> Iterator[Indices]:
    batch = observations.cumsum() // _BATCH_VALUES
    yield from np.split(np.arange(len(batch)), np.flatnonzero(np.diff(batch)) + 1)


class _Loader:
    """Fills the matrix. It updates `trials`, and clears `owed`, as benchmarks are applied."""

    def __init__(
        self,
        trials: Trials,
        held: Indices,
        grid: Grid,
        owed: Mask,
        benchmarks: Mapping[str | None, Benchmark],
    ) -> None:
        self.trials, self.held, self.grid, self.owed, self.benchmarks = trials, held, grid, owed, benchmarks
        small = grid.rows * len(held) <= FREE_CELLS
        self.by_trial = np.empty((len(held), grid.rows), np.float64 if small else np.float32)
        self.summed = False
        self.remarks, self.last_bar = _blanks(len(trials))
        self._yields: dict[str, Yields | None] = {}

    def load(self, columns: Indices, read_series: SeriesReader) -> None:
        trials, members = self.trials, self.held[columns]
        digests = np.concatenate(
            [trials.returns[members], trials.timestamps[members], trials.benchmark[members]]
        )
        series = dict(read_series([digest for digest in dict.fromkeys(digests) if digest]))
        alike: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        traits = (trials.timestamps, trials.observations, trials.periods_per_year, trials.project, self.owed)
        for column, *key in zip(
            columns.tolist(), *(trait[members].tolist() for trait in traits), strict=True
        ):
            alike[tuple(key)].append(column)
        for (calendar, _, rate, project, owed), group in alike.items():
            some = self.held[group]
            data = b"".join(map(series.__getitem__, trials.returns[some]))
            returns = np.frombuffer(data, "<f8").reshape(len(some), -1)
            stamps = np.frombuffer(series[calendar], "<i8") if calendar else None
            rows = self.grid.place(stamps, returns.shape[1], rate)
            if owed:
                returns = self._over_project(some, returns, self.benchmarks[project], stamps, rate)
            else:
                returns = self._over_own(some, returns, series)
            self._store(group, returns, rows)

    def _over_own(self, some: Indices, returns: Floats, series: Mapping[str, bytes]) -> Floats:
        own, rates = self.trials.benchmark[some], self.trials.risk_free_rate[some]
        if not given(own).any() and np.isnan(rates).all():
            return returns
        excess = returns - (np.nan_to_num(rates) / self.trials.periods_per_year[some])[:, None]
        for position in np.flatnonzero(given(own)):
            trial, digest = some[position], own[position]
            bar = np.frombuffer(series[digest], "<f8")
            excess[position], self.last_bar[trial] = returns[position] - bar, bar[-1]
            if digest not in self._yields:
                self._yields[digest] = as_yields(bar, self.trials.periods_per_year[trial])
            if yields := self._yields[digest]:
                self.remarks[trial] = str(yields)
        return excess

    def _over_project(
        self, some: Indices, returns: Floats, benchmark: Benchmark, stamps: Microseconds | None, rate: float
    ) -> Floats:
        if benchmark.yields:
            self.remarks[some] = str(benchmark.yields)
        if (alignment := benchmark.align(stamps, returns.shape[1], rate)) is None:
            return returns
        excess = returns.copy()
        for rows, bar, remarks in alignment.match(returns):
            if bar is not None:
                self._remeasure(some[rows], returns[rows], bar, rate)
                excess[rows] -= bar
            for trial, remark in zip(some[rows], remarks, strict=True):
                if remark:
                    self.remarks[trial] = remark
        return excess

    def _remeasure(self, some: Indices, returns: Floats, bar: Floats, rate: float) -> None:
        trials, outcomes = self.trials, summarise(returns.T, bar.T)
        trials.status[some] = np.where(
            trials.status[some] == "complete", outcomes.status, trials.status[some]
        )
        trials.sharpe[some] = outcomes.sharpe * np.sqrt(rate)
        trials.skew[some], trials.kurtosis[some] = outcomes.skew, outcomes.kurtosis
        self.owed[some], self.last_bar[some] = False, bar[:, -1]

    def _store(self, group: list[int], returns: Floats, rows: Indices) -> None:
        if not (steps := np.diff(rows)).all():
            firsts = np.flatnonzero(np.concatenate([[1], steps]))
            returns, rows, self.summed = np.add.reduceat(returns, firsts, axis=1), rows[firsts], True
        if len(rows) < self.grid.rows:
            self.by_trial[group] = np.nan
        if rows[-1] - rows[0] == len(rows) - 1:
            self.by_trial[group, rows[0] : rows[-1] + 1] = returns
        else:
            self.by_trial[np.array(group)[:, None], rows] = returns

    def aligned(self) -> Aligned:
        trials, grid = self.trials, self.grid
        column = np.full(len(trials), -1, np.intp)
        column[self.held] = np.arange(len(self.held))
        timestamps = np.full(grid.rows, np.datetime64("NaT", "us"))
        timestamps[grid.rows - len(grid.ends) :] = grid.ends.view("datetime64[us]")
        rates, years = trials.periods_per_year[self.held], trials.years[self.held]
        rate = float(rates[0])
        if self.summed or np.ptp(rates) > 0:
            present = np.flatnonzero(~np.isnan(self.by_trial[years.argmax()]))
            rate = float((present[-1] - present[0] + 1) / years.max())
        return Aligned(self.by_trial.T, column, timestamps, rate, self.summed)
