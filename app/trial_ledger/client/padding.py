"""Turns a logged trial into one that the ledger takes: drops padding and gaps, and aligns its benchmark."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.alignment import Alignment, DatedBenchmark
from trial_ledger.analysis.cover import Cover
from trial_ledger.analysis.outcomes import returns_from_equity
from trial_ledger.client.segments import Trial
from trial_ledger.client.series import Floats, Times
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.remarks import Remark


class Trimmer:
    """For one batch, whose trials then share the calendars and benchmarks that come out alike."""

    def __init__(self) -> None:
        self._arrays: dict[tuple[str, bytes], NDArray[Any]] = {}
        # The arrays are held beside what is made of them, so that their ids stay their own.
        self._benchmarks: dict[tuple[int, int], tuple[object, DatedBenchmark]] = {}
        self._alignments: dict[tuple[int, int, bool], tuple[object, Alignment]] = {}

    def trim(self, logged: Trial) -> Trial:
        """NaN at either end is padding, and NaN between dates is a gap. Other NaN stay, to be refused.

        A benchmark never costs a trial a period. One that lacks too many is left off, and the note says so.
        """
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
        if not kept.all():
            trial[field] = values[kept]
            if times is not None:
                trial["timestamps"] = self._shared(times[kept])
        if "benchmark" in trial and kept.sum() > 2:
            self._align(trial, field == "equity", kept, logged.get("benchmark_times"))
        return trial

    def _shared(self, array: NDArray[Any]) -> NDArray[Any]:
        return self._arrays.setdefault((array.dtype.kind, array.tobytes()), array)

    def _align(self, trial: Trial, equity: bool, kept: NDArray[np.bool_], own_times: Times | None) -> None:
        values, times = trial["equity" if equity else "returns"], trial.get("timestamps")
        order: NDArray[np.intp] | slice = slice(None)
        if times is not None and not (times[1:] > times[:-1]).all():
            order = np.argsort(times)
            times = self._shared(times[order])
        repeated = times is not None and not (times[1:] > times[:-1]).all()
        if repeated or not np.isfinite(values).all() or (equity and values[order][0] <= 0):
            del trial["benchmark"]  # the ledger refuses the trial, and should give that cause
            return
        if equity and not isinstance(order, slice):
            raise InvalidInput("benchmark: With an equity curve, send the periods oldest first.")
        if times is not None and own_times is not None:
            alignment = self._by_date(trial["benchmark"], own_times, times, equity)
        elif (by_position := _by_position(trial["benchmark"], kept, equity)) is None:
            return
        elif times is None and np.isnan(by_position[_present(by_position, dated=False)]).any():
            trial["benchmark"] = by_position
            return
        else:
            stamps = None if times is None else times.view(np.int64)[int(equity) :]
            alignment = Alignment([Cover.by_position(by_position[order], stamps)])
        _attach(trial, alignment, returns_from_equity(values) if equity else values[order], order)
        if "benchmark" in trial:
            trial["benchmark"] = self._shared(trial["benchmark"])

    def _by_date(self, returns: Floats, own_times: Times, times: Times, equity: bool) -> Alignment:
        if (source := (id(returns), id(own_times))) not in self._benchmarks:
            self._benchmarks[source] = (returns, own_times), _dated(returns, own_times)
        benchmark = self._benchmarks[source][1]
        if (key := (id(benchmark), id(times), equity)) not in self._alignments:
            self._alignments[key] = times, benchmark.onto(times.view(np.int64), of_equity=equity)
        return self._alignments[key][1]


def _attach(trial: Trial, alignment: Alignment, returns: Floats, order: NDArray[np.intp] | slice) -> None:
    """`returns` are oldest first, which is the trial's in that `order`."""
    _, bar, (words,) = next(alignment.match(returns[None]))
    if bar is None:
        del trial["benchmark"]
    else:
        trial["benchmark"] = np.empty(len(returns))
        trial["benchmark"][order] = bar[0]
    if words:
        trial["note"] = Remark(bar is not None, words).before(trial.get("note"))


def _present(values: Floats, *, dated: bool) -> NDArray[np.bool_]:
    present = ~np.isnan(values)
    if not dated and present.any():
        present[present.argmax() : len(present) - present[::-1].argmax()] = True
    return present


def _dated(returns: Floats, times: Times) -> DatedBenchmark:
    if len(returns) != len(times):
        raise InvalidInput("benchmark: Pass one time for each of its returns.")
    known = ~np.isnan(returns)
    stamps, first = np.unique(times[known].view(np.int64), return_index=True)
    if len(stamps) < known.sum() or np.isnat(times[known]).any():
        raise InvalidInput("benchmark: A date is missing from its index, or is there twice. Mend the index.")
    if np.isinf(returns).any():
        raise InvalidInput("benchmark: A return is infinite, as after a price of zero. Repair the prices.")
    return DatedBenchmark(returns[known][first], stamps)


def _by_position(benchmark: Floats, kept: NDArray[np.bool_], equity: bool) -> Floats | None:
    """A value for each period that is kept, or None if the lengths don't fit."""
    if not equity:
        return benchmark[kept] if len(benchmark) == len(kept) else None
    # It has a return for each step of the equity, or a first one to spare.
    if len(benchmark) not in (len(kept), len(kept) - 1):
        return None
    places = np.flatnonzero(kept)
    steps = benchmark[len(benchmark) - len(kept) + 1 :][: places[-1]]
    compounded = np.multiply.reduceat(1 + steps, places[:-1]) - 1
    return np.where(np.diff(places) == 1, steps[places[:-1]], compounded)
