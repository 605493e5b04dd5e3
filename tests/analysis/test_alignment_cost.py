"""A long benchmark is read once, however many calendars it is brought onto."""

import tracemalloc

import numpy as np
import pytest

from trial_ledger.analysis.alignment import DatedBenchmark
from trial_ledger.analysis.calendar import DAY

MINUTE, START, ROWS = DAY // 1_440, 19_358 * DAY, 200_000


@pytest.mark.parametrize("bar", [DAY, 60 * MINUTE, MINUTE // 4], ids=["days", "hours", "seconds"])
def test_a_further_calendar_builds_nothing_of_the_benchmarks_length(bar):
    rng = np.random.default_rng(0)
    stamps = START + MINUTE * np.arange(ROWS)
    benchmark = DatedBenchmark(rng.normal(0, 1e-4, ROWS), stamps)
    # Both run past the benchmark's end, so that it lacks some periods.
    places = (np.sort(rng.choice(120, 80, replace=False)) - 100 for _ in range(2))
    first, second = (stamps[-1] // bar * bar + bar * each for each in places)
    benchmark.onto(first)
    tracemalloc.start()
    try:
        benchmark.onto(second)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < ROWS / 2
