"""One family of trials, ready to be judged: who counts, who may win, and their aligned returns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from trial_ledger.analysis.calendar import YEAR_DAYS
from trial_ledger.analysis.domains import Mask
from trial_ledger.chain.entries import SeriesReader
from trial_ledger.reporting.benchmarks import Benchmark
from trial_ledger.reporting.evidence import Evidence, Tally
from trial_ledger.reporting.footings import Footings
from trial_ledger.reporting.returns import Aligned, Measured, measure
from trial_ledger.reporting.trials import Indices, Trials, given
from trial_ledger.schemas.remarks import Remark

STATUSES = ("complete", "failed", "pruned", "flat", "constant", "ruined", "withdrawn", "moved", "declared")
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
    over_series: bool  # whether that is more than a rate
    missed_benchmark: str | None  # what it should have been measured against, if it was not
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
    eligible = standing = (trials.status == "complete") & ~trials.withdrawn & ~moved
    footings = Footings.of(measured, benchmarks, _remarks(evidence, tally.members))
    short, unmeasured = footings.short(standing), footings.unmeasured
    if (standing & ~short).any() and unmeasured.any():
        # Their excess returns are unknown, so they only raise the bar.
        eligible = standing & ~unmeasured
        trials = replace(trials, sharpe=np.where(unmeasured, np.nan, trials.sharpe))
        aligned = aligned and _without(aligned, unmeasured)

    best = int(np.where(eligible, trials.sharpe, -np.inf).argmax()) if eligible.any() else None
    chosen = None
    if candidate is not None and family in (None, evidence.trials.family[candidate]):
        chosen = int(np.searchsorted(tally.members, candidate))
    judged = best if chosen is None else chosen
    missed = footings.missed(judged) if judged is not None and short[judged] else None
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
        benchmark=None if judged is None or unmeasured[judged] else footings.name(judged),
        over_series=judged is not None and footings.over_series(judged),
        missed_benchmark=missed,
        warnings=footings.warnings(standing, eligible) + _warnings(measured, eligible, evidence),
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


def _remarks(evidence: Evidence, members: Indices) -> dict[int, Remark]:
    """By position among the members."""
    places = enumerate(members.tolist() if evidence.remarks else ())
    return {place: evidence.remarks[member] for place, member in places if member in evidence.remarks}


def _warnings(measured: Measured, eligible: Mask, evidence: Evidence) -> list[str]:
    trials, warnings = measured.trials, []
    if any((trials.project == project).any() for project in evidence.idle_rates):
        warnings.append(
            "The project's risk-free rate changes nothing: it cancels out against the benchmark series that "
            "was set before it. Set that series again to clear this, or cash as a dated series to replace it."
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
