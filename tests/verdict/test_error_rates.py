"""A seeded part of the table of `python -m benchmarks.verdict`."""

import pytest

from benchmarks.verdict.goals import most_errors
from benchmarks.verdict.measure import outcomes


@pytest.mark.parametrize("name", ["independent", "greedy_signals", "stacked_filters"])
def test_noise_rarely_beats_luck(name):
    assert outcomes(name, 0.0, 100).verdict.mean() <= most_errors(100)
