"""What the verdict must achieve, checked against the measured rows."""

from collections.abc import Iterator
from dataclasses import dataclass

from scipy import stats

from benchmarks.verdict.measure import SHARE_OF_CEILING, Row
from benchmarks.verdict.scenarios import CORE, CORE_FIXED
from trial_ledger.analysis.skill.odds import LEVEL

# A rate is within sampling error unless a true 5% would exceed it less often than this.
SURPRISE = 0.005
SHOWN = 5


@dataclass(frozen=True)
class Goal:
    name: str
    measured: str
    met: bool


def most_errors(histories: int) -> float:
    """The highest rate that is 5% within sampling error: 6.9% of 1,000 histories."""
    return float(stats.binom.isf(SURPRISE, histories, LEVEL)) / histories


def at_level(name: str, rates: dict[str, float], histories: dict[str, int]) -> Goal:
    over = [each for each, rate in rates.items() if rate > most_errors(histories[each])]
    shown = ", ".join(f"`{each}` {rates[each]:.1%}" for each in over or [max(rates, key=rates.get)])
    return Goal(name, f"mean {sum(rates.values()) / len(rates):.1%}; highest: {shown}", not over)


def check(rows: dict[str, Row]) -> list[Goal]:
    counts = {name: row.histories for name, row in rows.items()}
    alarms = {name: row.verdict.false_alarms for name, row in rows.items()}
    misses = {name: 1 - row.covered for name, row in rows.items()}
    goals = [
        at_level("False alarms at most 5% on each", alarms, counts),
        at_level(
            "The interval misses at most 5% on each",
            misses,
            {name: row.skilled for name, row in rows.items()},
        ),
    ]
    if core := {name: row for name, row in rows.items() if name in CORE}:
        goals += _power("core searches", core)
    if len(rows) > len(core):
        goals += _power("all searches", rows)
    if fixed := [row for name, row in rows.items() if name in CORE_FIXED]:
        ratio = _ratio(sum(row.verdict.power for row in fixed), sum(row.deflated.power for row in fixed))
        goals.append(Goal("2× the deflated Sharpe's power, core fixed searches", f"{ratio:.1f}×", ratio >= 2))
    return goals


def _power(scope: str, rows: dict[str, Row]) -> Iterator[Goal]:
    total = _ratio(sum(row.verdict.power for row in rows.values()), sum(row.ceiling for row in rows.values()))
    yield Goal(f"95% of the ceiling over {scope}", f"{total:.1%}", total >= 0.95)
    shares = {name: _ratio(row.verdict.power, row.ceiling) for name, row in rows.items()}
    ranked = sorted(shares, key=shares.get)
    under = [name for name in ranked if shares[name] < SHARE_OF_CEILING]
    shown = ", ".join(f"`{name}` {shares[name]:.0%}" for name in under[:SHOWN] or ranked[:1])
    more = f"; {len(under)} of {len(rows)} are under it" if len(under) > SHOWN else ""
    yield Goal(f"75% of the ceiling on each of {scope}", f"lowest: {shown}{more}", not under)


def _ratio(found: float, reference: float) -> float:
    return found / reference if reference else float("inf")
