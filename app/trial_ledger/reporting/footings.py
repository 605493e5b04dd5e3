"""What each trial of a family was measured against, and so which of them may pass."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.cover import LEAST_COVER
from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.reporting.benchmarks import Benchmark, applying, rate_name
from trial_ledger.reporting.returns import Measured
from trial_ledger.reporting.trials import Indices, Objects, Trials, codes, given
from trial_ledger.schemas.remarks import Remark

MEASURING_REMEDY = (
    f"Log returns with timestamps, and give the project a benchmark that covers at least {LEAST_COVER:.0%} "
    "of their dates, with no stretch missing."
)
_ZERO, _RATE, _SERIES = range(3)
_OWN = "the benchmark logged with it"


@dataclass(frozen=True)
class Footings:
    """Arrays have an item for each trial."""

    measured: Measured
    benchmarks: Mapping[str | None, Benchmark]
    owed: Mask  # the project's benchmark applies
    rates: Floats  # the annual rate that applies, or 0
    level: Indices  # what it should beat: zero, a rate or a series
    unmeasured: Mask  # complete, and could not be measured against that
    remarks: Objects  # on its benchmark: why not, or what else a reader should know

    @classmethod
    def of(
        cls, measured: Measured, benchmarks: Mapping[str | None, Benchmark], noted: Mapping[int, Remark]
    ) -> Footings:
        """`noted` has the remarks that trials were logged with, by position."""
        trials = measured.trials
        owed, rates = applying(benchmarks, trials), np.nan_to_num(trials.risk_free_rate)
        series, unmeasured = given(trials.benchmark), measured.unmeasured.copy()
        for project, benchmark in benchmarks.items():
            bound = owed & (trials.project == project)
            rates[bound] = benchmark.rate or 0
            series |= bound & (benchmark.rate is None)
        remarks = measured.remarks.copy()
        for position, remark in noted.items():
            if remark.applied:
                remarks[position] = remarks[position] or remark.words
            elif not series[position]:  # else the project's series has taken the place of its own
                series[position], owed[position], remarks[position] = True, False, remark.words
                unmeasured[position] = trials.status[position] == "complete"
        level = np.where(series, _SERIES, np.where(rates > 0, _RATE, _ZERO))
        return cls(measured, benchmarks, owed, rates, level, unmeasured, remarks)

    def short(self, standing: Mask) -> Mask:
        """The complete trials that were spared what some of the `standing` ones must beat."""
        complete = self.measured.trials.status == "complete"
        return np.asarray(self.unmeasured | (complete & (self.level < self.level[standing].max(initial=0))))

    def over_series(self, trial: int) -> bool:
        return bool(self.level[trial] == _SERIES)

    def name(self, trial: int) -> str | None:
        """What the trial should beat."""
        trials = self.measured.trials
        if self.owed[trial]:
            return self.benchmarks[trials.project[trial]].name
        if self.over_series(trial):
            return _OWN
        return None if np.isnan(rate := trials.risk_free_rate[trial]) else rate_name(rate)

    def missed(self, trial: int) -> str:
        """What a trial that is `short` was not measured against."""
        if not self.unmeasured[trial]:
            return "the benchmark of the other trials"
        cause = self.remarks[trial]
        return f"{self.name(trial)}" + (f", which {cause.partition('. ')[0]}" if cause else "")

    def warnings(self, standing: Mask, eligible: Mask) -> list[str]:
        warnings, short = [], self.short(standing)
        if (some := self.unmeasured).any():
            whose = "the project's" if self.owed[some].all() else "their"
            fate = "are compared with zero" if (eligible & some).any() else "count but can't be the best"
            warnings.append(
                f"Trials that could not be measured against {whose} benchmark ({some.sum():,}) "
                f"{fate}. {self._example(some)}{MEASURING_REMEDY}"
            )
        if (some := short & ~self.unmeasured).any():
            lacked = "benchmark series" if self.level[standing].max() == _SERIES else "risk-free rate"
            warnings.append(
                f"Some trials have a {lacked} and some have none, so their Sharpe ratios are not alike. "
                f"Those without ({some.sum():,}) can't beat luck. Set a benchmark for the project."
            )
        if (some := standing & ~short & given(self.remarks)).any():
            warnings.append(f"Check the benchmark of some trials ({some.sum():,}). {self._example(some)}")
        if self._differ(standing & ~short):
            warnings.append(
                "The trials have different benchmarks or risk-free rates, so the best may only have had "
                "the easiest. Each Sharpe ratio is over the trial's own."
            )
        return [each.rstrip() for each in warnings]

    def _example(self, some: Mask) -> str:
        """The remark on the trial that would lead them."""
        if not (some := some & given(self.remarks)).any():
            return ""
        trials = self.measured.trials
        lead = np.flatnonzero(some)[np.nan_to_num(trials.sharpe[some], nan=-np.inf).argmax()]
        return f"For trial {trials.name[lead] or trials.id[lead]!r}, it {self.remarks[lead]}. "

    def _differ(self, some: Mask) -> bool:
        if not (series := some & (self.level == _SERIES)).any():
            return len(np.unique(self.rates[some])) > 1
        return _series_differ(self.measured.trials, self.measured.last_bar, series)


def _series_differ(trials: Trials, last_bar: Floats, some: Mask) -> bool:
    """Samples differ, so series are compared where most trials meet: on their last period."""
    ends, _ = codes(trials.end[some])
    rates = trials.periods_per_year[some]
    order = np.lexsort((rates, ends))
    meet = (np.diff(ends[order]) == 0) & (np.diff(rates[order]) == 0)
    return bool((meet & (np.abs(np.diff(last_bar[some][order])) > 1e-9)).any())
