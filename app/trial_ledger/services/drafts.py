"""An entry before it has a place in a chain, and the series that it brings."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.calendar import infer_periods_per_year
from trial_ledger.chain.entries import Entry, digest
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.values import CACHED_CALENDAR_LENGTH, MICROSECONDS

EARLIEST, LATEST = np.datetime64("1000-01-01", "us"), np.datetime64("9999-01-01", "us")


def now() -> str:
    return datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")


class Calendar:
    """Timestamps in rising order, with what follows from them."""

    def __init__(self, data: bytes) -> None:
        times = np.frombuffer(data, MICROSECONDS)
        if not (valid := (times >= EARLIEST) & (times < LATEST)).all():
            raise InvalidInput(
                f"timestamps: The time at index {valid.argmin()} is missing or out of range. "
                "Leave out the periods that have none."
            )
        self.order: NDArray[np.intp] | slice = slice(None)
        if not (times[1:] > times[:-1]).all():
            self.order = np.argsort(times)
            times = times[self.order]
            if (twice := times[1:] == times[:-1]).any():
                raise InvalidInput(
                    f"timestamps: {times[twice.argmax()].item().isoformat()} occurs twice. Send one value "
                    "for each period, and give local times their UTC offset."
                )
        self.times, self.data = times, times.tobytes()
        self.digest = digest(self.data)
        self.start, self.end = times[0].item().isoformat(), times[-1].item().isoformat()

    @cached_property
    def periods_per_year(self) -> float:
        return infer_periods_per_year(self.times.view(np.int64))

    @cached_property
    def after_first(self) -> Calendar:
        """The calendar of the returns of an equity curve that has this one."""
        return Calendar(self.data[MICROSECONDS.itemsize :])


_known_calendar = lru_cache(maxsize=64)(Calendar)


def calendar_of(times: NDArray[np.datetime64]) -> Calendar:
    return (_known_calendar if len(times) <= CACHED_CALENDAR_LENGTH else Calendar)(times.tobytes())


class Calendars:
    """Looks at an array that many trials of a batch share only once."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[object, Calendar]] = {}

    def of(self, times: NDArray[np.datetime64]) -> Calendar:
        if id(times) not in self._seen:
            self._seen[id(times)] = (times, calendar_of(times))  # kept alive, so that its id stays its own
        return self._seen[id(times)][1]


@dataclass(slots=True)
class Draft:
    entry: Entry
    series: dict[str, bytes] = field(default_factory=dict)
    project_trials: int = 0
    """What it adds to the project's count, unless it is a re-run."""
    family_trials: int = 0

    def attach(self, key: str, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Gives a view of the bytes that are kept, so that a batch holds each series once."""
        data = values.tobytes()
        self.entry[key] = name = digest(data)
        self.series[name] = data
        return np.frombuffer(data)

    def attach_calendar(self, calendar: Calendar) -> None:
        self.entry.update(timestamps=calendar.digest, start=calendar.start, end=calendar.end)
        self.series[calendar.digest] = calendar.data


def stated(request: Any) -> Entry:
    """A request's fields, less the empty ones."""
    return {
        key: value
        for key, value in vars(request).items()
        if value is not None and not (type(value) in (str, dict, list) and not value)
    }


def require_length(field: str, values: NDArray[Any] | None, length: int, of: str) -> None:
    if values is not None and len(values) != length:
        raise InvalidInput(
            f"{field}: It has {len(values):,} values for {length:,} {of}. Send exactly one for each."
        )
