"""A dated benchmark, brought onto the periods of a trial: the same for its own and for its project's.

Timestamps don't say whether a week dated Monday begins or ends there, nor whether the return after a gap
takes the gap in. So each reading is laid out, and a trial gets the one that its returns clearly move with.
The choice rests on correlation alone, which leaves the mean return out of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.calendar import DAY, weekdays
from trial_ledger.analysis.cover import LEAST_COVER, Cover, has_stretch
from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.analysis.periods import HOUR, WEEK, Dating, Microseconds, Periods, datings

_ALIKE = 1.15
_DECISIVE = 5.0
"""A log likelihood ratio that a trial unrelated to its benchmark reaches about once in 1,000."""
_LARGEST_GROWTH = 20.0  # in logs, under the largest return that a ledger takes
_DATING_DOUBT = (
    "may be a period out of step: the dates could start or end their periods, and the returns don't show "
    "which. They were taken to {} them. Date each period by its last day, and a week by its Friday"
)
_GAP_DOUBT = (
    "has returns in the trial's gaps, and it is unclear whether the trial was invested then. They were {}. "
    "Log a return for every period"
)


class Match(NamedTuple):
    """Trials that have one reading in common."""

    rows: Mask
    bar: Floats | None  # what they must beat; None if the benchmark covers too little
    remarks: list[str | None]  # what a reader should know of each


@dataclass(frozen=True)
class Alignment:
    covers: list[Cover]  # one for each reading that gives other returns, the customary one first
    doubt: str | None = None  # what to say of a trial whose returns don't settle the reading

    def match(self, returns: Floats) -> Iterator[Match]:
        """Each row of `returns`, shape (trials, periods), is in exactly one."""
        choices, guessed = self._choose(returns)
        for choice in np.unique(choices).tolist():
            cover, rows = self.covers[choice], choices == choice
            if not cover.suffices:
                yield Match(rows, None, [cover.shortfall] * int(rows.sum()))
                continue
            own = returns[rows]
            # Where the trial did not move either, both markets were shut.
            moved = own[:, cover.lacking].any(axis=1).tolist()
            remarks = [self._caveat(cover, *each) for each in zip(moved, guessed[rows], strict=True)]
            yield Match(rows, cover.bar(own), remarks)

    def _choose(self, returns: Floats) -> tuple[NDArray[np.intp], Mask]:
        """Each row's cover, and whether that is a guess."""
        if len(self.covers) == 1:
            return np.zeros(len(returns), np.intp), np.zeros(len(returns), np.bool_)
        shared = (_unit(returns) @ _unit(np.array([each.returns for each in self.covers])).T) ** 2
        fit = -returns.shape[1] / 2 * np.log(np.maximum(1 - shared, 1e-12))
        best = fit.max(axis=1, keepdims=True)
        plausible = fit >= best - _DECISIVE
        # A handful of periods fits some reading by chance.
        plausible |= returns.shape[1] < 8
        return plausible.argmax(axis=1), plausible.all(axis=1) & (self.doubt is not None)

    def _caveat(self, cover: Cover, moved: bool, guessed: bool) -> str | None:
        lacks = [f"{cover.shortfall}, in which its market is taken as shut"] if moved else []
        return ", and ".join(lacks + ([self.doubt] if guessed and self.doubt else [])) or None


class DatedBenchmark:
    """Finite `returns` at strictly rising `stamps`, each of shape (periods,)."""

    def __init__(self, returns: Floats, stamps: Microseconds) -> None:
        self._returns, self._stamps, self._exact = returns, stamps, Periods(stamps)
        self._log_wealth = np.append(0, np.log1p(np.maximum(returns, -1 + 1e-12)).cumsum())
        self._datings: dict[bool, Dating] = {}  # kept, since every calendar needs them

    def onto(self, stamps: Microseconds, *, of_equity: bool = False) -> Alignment:
        """On the periods at rising `stamps`, two or more. Those of account values have a first to spare."""
        skip = int(of_equity)
        if np.array_equal(stamps, self._stamps):
            return Alignment([Cover.by_position(self._returns[skip:], None)])
        if len(self._stamps) < 2:
            periods = len(stamps) - skip
            return Alignment([Cover(np.zeros(periods), np.ones(periods, np.bool_), True, stamps[skip:])])
        pairs, doubt = self._pairs(stamps)
        covers: list[Cover] = []
        for ours, theirs in pairs:
            for starts in _possible_starts(ours, theirs, of_equity):
                cover = self._cover(ours, starts[skip:], theirs, stamps[skip:])
                if not any(np.array_equal(cover.returns, other.returns) for other in covers):
                    covers.append(cover)
        if not doubt and not of_equity and len(covers) > 1:
            doubt = _gap_doubt(*pairs[0])
        return Alignment(covers, doubt)

    def _pairs(self, stamps: Microseconds) -> tuple[list[tuple[Periods, Periods]], str | None]:
        """Each reading of the two calendars, and what to say if custom does not settle it."""
        exact, bar = Periods(stamps), self._exact.bar
        alike = _alike(exact.bar, bar)
        intraday = bar < 0.9 * DAY and _ALIKE * bar < exact.bar
        ours = datings(stamps, beside_its_like=alike, beside_intraday=intraday)
        if alike not in self._datings:
            self._datings[alike] = datings(self._stamps, beside_its_like=alike, beside_intraday=False)
        theirs = self._datings[alike]
        if alike and ours.in_doubt and theirs.in_doubt:  # dated alike, so in step whatever that means
            return [(ours.readings[0], theirs.readings[0])], None
        pairs = list(product(ours.readings, theirs.readings))
        for dating in (ours, theirs):
            if dating.in_doubt:
                begun = dating.readings[0].ends[0] > dating.readings[-1].ends[0]
                return pairs, _DATING_DOUBT.format("start" if begun else "end")
        return pairs, None

    def _cover(self, ours: Periods, starts: Microseconds, theirs: Periods, stamps: Microseconds) -> Cover:
        ends = ours.ends[-len(starts) :]
        holder = np.minimum(np.searchsorted(theirs.ends, ends), len(theirs.ends) - 1)
        within = (ends > theirs.own_starts[holder]) & (ends <= theirs.ends[-1])
        if theirs.bar > _ALIKE * ours.spacing:
            returns, empty, partial = self._spread(holder, within), ~within, np.zeros_like(within)
        else:
            first, last = (np.searchsorted(theirs.ends, each, side="right") for each in (starts, ends))
            returns, empty = self._compound(first, last), (first == last) & ~within
            # A long period may begin or end on days when the benchmark's market is shut.
            partial = ~empty & (theirs.time_lacking(starts, ends) > 4 * DAY)
        # Weekends are no part of a stretch, nor a break in one.
        counted = ~(empty & _never_open(ours, theirs)[-len(starts) :]) if empty.any() else ~empty
        lacking = (empty | partial) & counted
        judged = lacking.copy()
        judged[-1] &= empty[-1] or ours.bar <= DAY  # a last month may be unfinished for the trial too
        lengths = np.where(partial, ends - starts, ours.bar)
        stretch = has_stretch(judged[counted], (ends - lengths)[counted], ends[counted])
        return Cover(returns, lacking, stretch, stamps)

    def _compound(self, first: NDArray[np.intp], last: NDArray[np.intp]) -> Floats:
        growth = self._log_wealth[last] - self._log_wealth[first]
        returns: Floats = np.expm1(np.minimum(growth, _LARGEST_GROWTH))
        single = last - first == 1
        returns[single] = self._returns[first[single]]
        return returns

    def _spread(self, holder: NDArray[np.intp], within: Mask) -> Floats:
        """Each longer period's return, shared evenly among the trial's periods within it."""
        place = np.append(0, (np.diff(holder) > 0).cumsum())
        shares = np.bincount(place[within], minlength=place[-1] + 1)
        # The trial may hold only a part of the first and the last.
        edges, usual = place[[0, -1]], np.median(shares[place])
        shares[edges] = np.where(shares[edges] < 0.85 * usual, usual, shares[edges])
        growth = (self._log_wealth[holder + 1] - self._log_wealth[holder]) / np.maximum(shares[place], 1)
        return np.where(within, np.expm1(growth), 0.0)


def _possible_starts(ours: Periods, theirs: Periods, of_equity: bool) -> list[Microseconds]:
    """The customary ones first. The change in an account's value always spans a gap."""
    options = [ours.spanning_starts(holes_too=True)]
    if not of_equity:
        options.insert(0, ours.spanning_starts(holes_too=False))
        options.insert(0 if _skips_its_gaps(ours, theirs) else 2, ours.own_starts)
    return list({each.tobytes(): each for each in options}.values())


def _skips_its_gaps(ours: Periods, theirs: Periods) -> bool:
    """By custom it does, unless its calendar is irregular or they are hours or days that it never trades."""
    if not _alike(ours.bar, ours.spacing):
        return False
    return ours.bar >= 5 * DAY or (
        _alike(ours.bar, theirs.bar) and ours.has_saturdays >= theirs.has_saturdays
    )


def _gap_doubt(ours: Periods, theirs: Periods) -> str | None:
    """For gaps that are many, and more than the trial's nights and weekends."""
    if ours.bar < 0.9 * DAY or not _alike(ours.bar, theirs.bar):
        return None
    ends = theirs.ends[slice(*np.searchsorted(theirs.ends, [ours.ends[0], ours.ends[-1] + 1]))]
    ends = ends[np.isin(weekdays(ends), weekdays(ours.ends))]
    if np.isin(ends, ours.ends).sum() >= LEAST_COVER * len(ends):
        return None
    return _GAP_DOUBT.format("left out" if _skips_its_gaps(ours, theirs) else "added to the next period")


def _never_open(ours: Periods, theirs: Periods) -> Mask:
    """The trial's periods that fall on the benchmark's weekends or nights."""
    longer = max(ours.bar, theirs.bar)
    width = DAY if longer > 0.9 * DAY else HOUR
    our_slots, counts = ours.ends % WEEK // width, theirs.by_hour.reshape(-1, width // HOUR).sum(axis=1)
    # Hours that hardly overlap come of a wrong time zone.
    if longer > DAY or counts[np.unique(our_slots)].sum() < 0.75 * len(theirs.ends):
        return np.zeros(len(ours.ends), np.bool_)
    near = (ours.ends > theirs.ends[0] - 4 * DAY) & (ours.ends < theirs.ends[-1] + 3 * DAY)
    return np.asarray((counts[our_slots] < 0.1 * counts.max()) & near)


def _unit(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300))


def _alike(spacing: int, other: int) -> bool:
    return max(spacing, other) < _ALIKE * min(spacing, other)
