"""A project's benchmark, and the trials that it applies to."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.alignment import Alignment, DatedBenchmark
from trial_ledger.analysis.calendar import observed_rate
from trial_ledger.analysis.cover import Cover
from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.analysis.periods import Microseconds
from trial_ledger.analysis.yields import Yields, as_yields
from trial_ledger.chain.entries import Entry, SeriesReader, series_of
from trial_ledger.reporting.trials import Trials, given


@dataclass(frozen=True)
class Benchmark:
    name: str
    rate: float | None
    series: DatedBenchmark | None = None
    yields: Yields | None = None  # if the series looks like them

    @classmethod
    def read(cls, entry: Entry, read_series: SeriesReader) -> Benchmark:
        if (rate := entry.get("risk_free_rate")) is not None:
            return cls(entry.get("name") or rate_name(rate), rate)
        series = dict(read_series(series_of(entry)))
        returns = np.frombuffer(series[entry["returns"]], "<f8")
        stamps = np.frombuffer(series[entry["timestamps"]], "<i8")
        name = entry.get("name") or "the project's benchmark"
        return cls(name, None, DatedBenchmark(returns, stamps), as_yields(returns, observed_rate(stamps)))

    def align(self, stamps: Microseconds | None, periods: int, periods_per_year: float) -> Alignment | None:
        """None if it is a series and the trial has no dates, or if it can't be one of returns."""
        if self.rate is not None:
            return Alignment([Cover.by_position(np.full(periods, self.rate / periods_per_year), None)])
        if stamps is None or self.series is None or (self.yields and self.yields.impossible):
            return None
        return self.series.onto(stamps)

    def onto(self, returns: Floats, stamps: Microseconds | None, periods_per_year: float) -> Floats | None:
        """Its return over each period, or None if it covers too few. `returns` settle how dates are read."""
        if (alignment := self.align(stamps, len(returns), periods_per_year)) is None:
            return None
        bar = next(alignment.match(returns[None])).bar
        return None if bar is None else bar[0]


def applying(benchmarks: Mapping[str | None, Benchmark], trials: Trials) -> Mask:
    """The trials that must beat their project's benchmark.

    A trial's own benchmark comes first. Its own rate does so only before a rate: against a series it cancels.
    """
    owed = np.zeros(len(trials), np.bool_)
    for project, benchmark in benchmarks.items():
        owed |= (trials.project == project) & (np.isnan(trials.risk_free_rate) | (benchmark.rate is None))
    return owed & ~given(trials.benchmark)


def rate_name(rate: float) -> str:
    return f"a risk-free rate of {100 * rate:.4g}%"
