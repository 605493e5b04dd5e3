"""One family of trials, ready to be judged: who counts, who may win, and their aligned returns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from trial_ledger.analysis.calendar import YEAR_DAYS
from trial_ledger.analysis.domains import Mask
from trial_ledger.chain.entries import SeriesReader
from trial_ledger.reporting.benchmarks import LEAST_COVER, Benchmark, applying, rate_name
from trial_ledger.reporting.evidence import Evidence, Tally
from trial_ledger.reporting.returns import Aligned, Measured, measure
from trial_ledger.reporting.trials import Indices, Trials, given

STATUSES = ("complete", "failed", "pruned", "flat", "constant", "ruined", "withdrawn", "moved", "declared")
MEASURING_REMEDY = (
    f"Log returns with timestamps, and a benchmark that covers at least {LEAST_COVER:.0%} of their dates."
)
# Conventions for one calendar differ by less: 365 days against 252.
_RATE_FACTOR = 3
_TELLING_DAYS = 28


@dataclass(frozen=True)
class Family:
    """A family, or all of a project's trials as one. Positions and masks refer to `trials`."""

    name: str
    tally: Tally  # its place in the evidence, its budget and its other entries
    trials: (
        Trials  # the logged ones that count, in the order in which they ran; Sharpes are of excess returns
    )
    aligned: Aligned | None  # None if no trial has returns that vary
    eligible: Mask  # may be the best
    best: int | None
    candidate: int | None  # the request's choice, if it competes here; it need not be eligible
    statuses: dict[str, int]
    unlogged: int  # declared trials, and those that the caller may not read
    benchmark: str | None  # what the subject was measured against
    missed_benchmark: str | None  # the project's, if the subject could not be measured against it
    warnings: list[str]

    @property
    def count(self) -> int:
        return len(self.trials) + self.unlogged

    @property
    def subject(self) -> int | None:
        """The trial that is judged."""
        if self.candidate is None:
            return self.best
        return self.candidate if self.eligible[self.candidate] else None

    @property
    def scored(self) -> Mask:
        """Complete trials, withdrawn and moved ones too: taking a trial back never lowers the bar."""
        return np.asarray((self.trials.status == "complete") & ~np.isnan(self.trials.sharpe))

    @property
    def contenders(self) -> Indices:
        """The trials that may be the best and have a column of returns."""
        return np.flatnonzero(self.eligible & (self.aligned is not None and self.aligned.column >= 0))


def assemble(
    evidence: Evidence,
    family: str | None,
    benchmarks: Mapping[str | None, Benchmark],
    read_series: SeriesReader,
    *,
    name: str,
    candidate: int | None = None,
    hidden: int = 0,
) -> Family:
    """`family` of the evidence, or all of it for None. `candidate` is a position in the evidence."""
    tally = evidence.overall if family is None else evidence.families[family]
    whole = len(tally.members) == len(evidence.trials)
    measured = measure(
        evidence.trials if whole else evidence.trials.take(tally.members), benchmarks, read_series
    )
    trials, aligned = measured.trials, measured.aligned
    moved = np.zeros(len(trials), np.bool_) if family is None else trials.family != family
    eligible = (trials.status == "complete") & ~trials.withdrawn & ~moved
    if (eligible & ~measured.unmeasured).any() and measured.unmeasured.any():
        # A Sharpe over zero can't be ranked with those over a benchmark. Such trials only raise the bar.
        eligible &= ~measured.unmeasured
        trials = replace(trials, sharpe=np.where(measured.unmeasured, np.nan, trials.sharpe))
        aligned = aligned and _without(aligned, measured.unmeasured)

    best = int(np.where(eligible, trials.sharpe, -np.inf).argmax()) if eligible.any() else None
    chosen = None
    if candidate is not None and family in (None, evidence.trials.family[candidate]):
        chosen = int(np.searchsorted(tally.members, candidate))
    judged = best if chosen is None else chosen
    benchmark = None if judged is None else _benchmark_of(trials, judged, benchmarks)
    missed = judged is not None and measured.unmeasured[judged]
    return Family(
        name=name,
        tally=tally,
        trials=trials,
        aligned=aligned,
        eligible=eligible,
        best=best,
        candidate=chosen,
        statuses=_statuses(trials, moved, tally, hidden),
        unlogged=tally.declared + hidden,
        benchmark=None if missed else benchmark,
        missed_benchmark=benchmark if missed else None,
        warnings=_warnings(measured, eligible, bool(benchmarks)),
    )


def _without(aligned: Aligned, dropped: Mask) -> Aligned | None:
    kept = np.flatnonzero((aligned.column >= 0) & ~dropped)
    # Closed up in place: a copy of the matrix may not fit.
    for new, old in enumerate(aligned.column[kept]):
        aligned.matrix[:, new] = aligned.matrix[:, old]
    column = np.full_like(aligned.column, -1)
    column[kept] = np.arange(len(kept))
    return replace(aligned, matrix=aligned.matrix[:, : len(kept)], column=column) if len(kept) else None


def _statuses(trials: Trials, moved: Mask, tally: Tally, hidden: int) -> dict[str, int]:
    counts = dict.fromkeys(STATUSES, 0) | Counter(trials.status[~moved & ~trials.withdrawn].tolist())
    counts |= {"withdrawn": int((trials.withdrawn & ~moved).sum()), "moved": int(moved.sum())}
    return counts | {"declared": tally.declared} | ({"hidden": hidden} if hidden else {})


def _benchmark_of(trials: Trials, trial: int, benchmarks: Mapping[str | None, Benchmark]) -> str | None:
    if trials.benchmark[trial]:
        return "the benchmark logged with it"
    if applying(benchmarks, trials.take(np.array([trial])))[0]:
        return benchmarks[trials.project[trial]].name
    return None if np.isnan(rate := trials.risk_free_rate[trial]) else rate_name(rate)


def _warnings(measured: Measured, eligible: Mask, project_benchmark: bool) -> list[str]:
    trials, warnings = measured.trials, []
    if unmeasured := int(measured.unmeasured.sum()):
        fate = (
            "are compared with zero"
            if (eligible & measured.unmeasured).any()
            else "count but can't be the best"
        )
        warnings.append(
            f"Trials that could not be measured against the project's benchmark ({unmeasured:,}) {fate}. "
            + MEASURING_REMEDY
        )
    if measured.trimmed:
        warnings.append(
            f"The project's benchmark lacks a few dates of some trials ({measured.trimmed:,}), "
            "which are measured without them."
        )
    own = (given(trials.benchmark) | ~np.isnan(trials.risk_free_rate))[eligible]
    if not project_benchmark and own.any() and not own.all():
        warnings.append(
            "Some trials have a benchmark or a risk-free rate and some have none, so their Sharpe ratios "
            "are not alike. Set a benchmark for the project."
        )
    if misdated := int((eligible & _contradicts_its_dates(trials)).sum()):
        warnings.append(
            f"The periods_per_year of some trials ({misdated:,}) is far from what their dates show, which "
            "scales their Sharpe ratios and years. Leave it out, and log a return for every period."
        )
    if measured.aligned and measured.aligned.summed:
        warnings.append(
            f"To line the trials up, their returns were summed into {len(measured.aligned.matrix):,} "
            "periods. Each Sharpe ratio is still that of the trial's own periods."
        )
    return warnings


def _contradicts_its_dates(trials: Trials) -> Mask:
    found, dated = np.zeros(len(trials), np.bool_), given(trials.start)
    start, end = (np.array(each[dated].tolist(), "datetime64[us]") for each in (trials.start, trials.end))
    days = (end - start) / np.timedelta64(1, "D")
    factor = days / YEAR_DAYS / trials.years[dated]
    found[dated] = (days >= _TELLING_DAYS) & ((factor > _RATE_FACTOR) | (factor < 1 / _RATE_FACTOR))
    return found
