"""Times two ways of doing one job, in turns, so that both meet the same machine."""

import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    work: str
    peer: str
    ours: float
    theirs: float
    goal: float
    """The least that theirs / ours should be."""
    unit: str = "s"

    @property
    def met(self):
        return self.theirs / self.ours >= self.goal

    def __str__(self):
        ours, theirs = (_amount(value, self.unit) for value in (self.ours, self.theirs))
        ratio = f"{self.theirs / self.ours:.3g}×"
        cells = (
            self.work,
            ours,
            f"{self.peer}: {theirs}",
            ratio,
            f"{self.goal:.3g}×",
            "yes" if self.met else "no",
        )
        return f"| {' | '.join(cells)} |"


def _amount(value, unit):
    if unit == "MB":
        return f"{value / 1e6:.0f} MB"
    if unit == "trials":
        return f"{1 / value:,.0f} a second"
    return f"{value * 1000:.3g} ms" if value < 1 else f"{value:.3g} s"


def timed(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def race(*runners, rounds=5):
    """The median of what each runner returns, after one round to warm up."""
    laps = [[runner() for runner in runners] for _ in range(rounds + 1)][1:]
    return [statistics.median(times) for times in zip(*laps, strict=True)]
