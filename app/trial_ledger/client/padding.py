"""Turns a logged trial into one that the ledger takes: drops padding and gaps, and aligns its benchmark."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.calendar import DAY, on_local_dates
from trial_ledger.client.segments import Trial
from trial_ledger.client.series import Floats, Times
from trial_ledger.errors import InvalidInput

# A step this many times the usual one is a hole in the data, not a weekend.
HOLE = 5
NO_TIMES = np.empty(0, "datetime64[us]")


class Trimmer:
    """For one batch, whose trials then share the calendars and benchmarks that come out alike."""

    def __init__(self) -> None:
        self._arrays: dict[tuple[str, bytes], NDArray[Any]] = {}
        self._aligned: dict[tuple[int, ...], tuple[object, Floats]] = {}

    def trim(self, logged: Trial) -> Trial:
        """NaN at either end is padding, and NaN between dates is a gap. Other NaN stay, to be refused."""
        if "problem" in logged:
            raise InvalidInput(logged["problem"])
        field = "equity" if "equity" in logged else "returns"
        values, times = logged.get(field), logged.get("timestamps")
        if values is not None and "benchmark" not in logged and not math.isnan(values.min(initial=0)):
            return logged
        trial = {key: value for key, value in logged.items() if key != "benchmark_times"}
        if values is None or (times is not None and len(times) != len(values)):
            return trial
        kept = _present(values, dated=times is not None)
        if "benchmark" in trial and kept.sum() > 2:
            trial["benchmark"] = self._shared(self._benchmark(logged, field, kept))
            if field == "returns" and (values[~kept] <= -1).any() and "status" not in trial:
                trial["status"] = "ruined"
        if not kept.all():
            trial[field] = values[kept]
            if times is not None:
                trial["timestamps"] = self._shared(times[kept])
        return trial

    def _shared(self, array: NDArray[Any]) -> NDArray[Any]:
        return self._arrays.setdefault((array.dtype.kind, array.tobytes()), array)

    def _benchmark(self, trial: Trial, field: str, kept: NDArray[np.bool_]) -> Floats:
        """The benchmark's return for each of the trial's. Periods that it lacks are taken out of `kept`."""
        benchmark, times = trial["benchmark"], trial.get("timestamps", NO_TIMES)
        dated = times is not NO_TIMES and "benchmark_times" in trial
        if field == "equity":
            if dated:
                spans = self._shared(times[kept])
                return self._on_calendar(benchmark, trial["benchmark_times"], spans, whole_steps=True)[1:]
            return _over_equity(benchmark, kept)
        if dated:
            benchmark = self._on_calendar(benchmark, trial["benchmark_times"], times, whole_steps=False)
        elif len(benchmark) != len(kept):
            return np.asarray(benchmark)
        periods = kept.sum()
        kept &= _present(benchmark, dated=times is not NO_TIMES)
        if kept.sum() < 0.5 * periods:
            raise InvalidInput(
                f"benchmark: It has a return for only {kept.sum():,} of the trial's {periods:,} periods. "
                "Pass one that covers them, in the same time zone."
            )
        return np.asarray(benchmark[kept])

    def _on_calendar(self, returns: Floats, own: Times, times: Times, *, whole_steps: bool) -> Floats:
        if (key := (id(returns), id(own), id(times), whole_steps)) not in self._aligned:
            # The arrays are held, so that their ids stay their own.
            self._aligned[key] = (returns, own, times), _align(returns, own, times, whole_steps)
        return self._aligned[key][1]


def _present(values: Floats, *, dated: bool) -> NDArray[np.bool_]:
    present = ~np.isnan(values)
    if not dated and present.any():
        present[present.argmax() : len(present) - present[::-1].argmax()] = True
    return present


def _over_equity(benchmark: Floats, kept: NDArray[np.bool_]) -> Floats:
    """An undated benchmark has a return for each step of the equity, or a first one to spare."""
    if len(benchmark) not in (len(kept), len(kept) - 1):
        return benchmark
    steps, places = benchmark[len(benchmark) - len(kept) + 1 :], np.flatnonzero(kept)
    return _compound(steps, places[:-1], places[1:])


def _compound(returns: Floats, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> Floats:
    """The return over each slice, or NaN for an empty one."""
    result = np.full(len(starts), np.nan)
    single = ends - starts == 1
    result[single] = returns[starts[single]]
    if (several := ends - starts > 1).any():
        bounds = np.column_stack([starts[several], ends[several]]).ravel()
        result[several] = np.multiply.reduceat(np.append(1 + returns, 1), bounds)[::2] - 1
    return result


def _align(returns: Floats, own_times: Times, times: Times, whole_steps: bool) -> Floats:
    """The benchmark's return over each period that ends at one of `times`, or NaN where it has none.

    `whole_steps` says that a period reaches back to the time before it even across a hole, as for equity.
    """
    if len(returns) != len(own_times):
        raise InvalidInput("benchmark: Pass one time for each of its returns.")
    if np.array_equal(own_times, times):
        return returns
    known = ~np.isnan(returns)
    own, first = np.unique(own_times[known].view(np.int64), return_index=True)
    if len(own) < max(2, known.sum()):
        raise InvalidInput("benchmark: It needs two dates or more, none of them twice. Mend its index.")
    returns, order = returns[known][first], np.argsort(times)
    ends = times[order].view(np.int64)
    step, own_step = np.median(np.diff(ends)), np.median(np.diff(own))
    if min(step, own_step) > 0.9 * DAY:
        own, ends = (on_local_dates(each) // DAY * DAY for each in (own, ends))
    starts = np.append(ends[0], ends[:-1])
    unknown = (starts == ends) | ((ends - starts > HOLE * step) & (not whole_steps))
    starts[unknown] = ends[unknown] - (int(step) if own_step < 0.75 * step else 1)
    aligned = np.empty(len(ends))
    aligned[order] = _compound(returns, *(np.searchsorted(own, edge, "right") for edge in (starts, ends)))
    return aligned
