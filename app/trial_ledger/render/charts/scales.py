"""Axes: where a value lies, and which values get a tick."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

Ticks = list[tuple[float, str]]
MOST_TICKS = 6
MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 12_000, 24_000)
SECOND_STEPS = (
    1,
    5,
    15,
    60,
    300,
    900,
    1800,
    3600,
    7200,
    10_800,
    21_600,
    86_400,
    172_800,
    604_800,
    1_209_600,
    2_419_200,
)
EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: Ticks
    logarithmic: bool = False

    def at(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end. A value beyond an end is put on it."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def tick(value: float) -> str:
    """A number in about five characters."""
    size = abs(value)
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if unit <= size < unit * 1e3:
            return f"{tick(value / unit)}{suffix}"
    text = f"{value + 0:.5g}" if size == 0 or 1e-3 <= size < 1e3 else f"{value:.2g}"
    return text.replace("e+", "e").replace("e-0", "e-").replace("-", "−")


def linear(values: Iterable[float], margin: float = 0.06, whole: bool = False) -> Scale:
    """Covers the values with a margin, but not beyond an end that is zero. `whole` ticks are integers."""
    low, high = min(values := list(values)), max(values)
    if high - low <= 1e-4 * max(abs(low), 1e-3):
        room = 1 if whole else max(abs(low), 1) / 10
        low, high = low and low - room, high + room
    room = (high - low) * margin
    low, high = low and low - room, high + room
    power = 10.0 ** math.floor(math.log10((high - low) / MOST_TICKS))
    step = next(power * each for each in (1, 2, 5, 10, 20) if (high - low) / (power * each) < MOST_TICKS)
    step = max(step, 1) if whole else step
    marks = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return Scale(low, high, [(mark, tick(mark)) for mark in marks])


def logarithmic(values: Iterable[float], margin: float = 0.04) -> Scale:
    """For positive values whose largest is a few times their smallest, or more."""
    low, high = min(values := list(values)), max(values)
    room = (high / low) ** margin
    low, high = low / room, high * room
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for multiples in ((1, 2, 3, 5), (1, 2, 5), (1, 3), (1,)):
        marks = [
            mark for power in decades for each in multiples if low <= (mark := each * 10.0**power) <= high
        ]
        if len(marks) <= MOST_TICKS:
            break
    marks = marks[:: math.ceil(len(marks) / MOST_TICKS)]
    return Scale(low, high, [(mark, tick(mark)) for mark in marks], logarithmic=True)


def cells(labels: Sequence[str], most: int) -> Scale:
    """Cell i runs from i to i + 1. At most `most` are labelled, at even steps."""
    step = math.ceil(len(labels) / most)
    return Scale(0, len(labels), [(index + 0.5, labels[index]) for index in range(0, len(labels), step)])


def seconds(iso: str) -> float:
    return (datetime.fromisoformat(iso).replace(tzinfo=None) - EPOCH).total_seconds()


def dates(low: float, high: float) -> Scale:
    """Between two times in `seconds`, with ticks on round dates."""
    high = max(high, low + 1)
    first, last = (EPOCH + timedelta(seconds=each) for each in (low, high))
    if step := next((each for each in SECOND_STEPS if (high - low) / each < MOST_TICKS - 2), None):
        form = "%d %b" if step >= 86_400 else "%H:%M" if step >= 60 else "%H:%M:%S"
        marks = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
        return Scale(low, high, [(mark, f"{EPOCH + timedelta(seconds=mark):{form}}") for mark in marks])
    start, end = (each.year * 12 + each.month - 1 for each in (first, last))
    step = next(each for each in MONTH_STEPS if (end - start) / each < MOST_TICKS - 0.5)
    days = [
        datetime(month // 12, month % 12 + 1, 1) for month in range(start + 1, end + 1) if not month % step
    ]
    ticks = [((day - EPOCH).total_seconds(), f"{day:%b}" if day.month > 1 else str(day.year)) for day in days]
    return Scale(low, high, ticks)
