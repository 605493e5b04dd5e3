"""What the checks share: the ledger around a family, and their wording."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trial_ledger.chain.entries import Entry, SeriesReader
from trial_ledger.reporting.benchmarks import Benchmark
from trial_ledger.reporting.evidence import Evidence
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.trials import Indices
from trial_ledger.schemas.rules import Details, RuleCheck, Status

SHOWN = 20
TITLES = {
    1: "Model universes, not single securities",
    2: "Bag the result",
    3: "Finish research before backtesting",
    4: "Record every backtest",
    5: "Simulate scenarios, not only history",
    6: "Don't research under the influence of a backtest",
}


@dataclass(frozen=True)
class Context:
    evidence: Evidence
    benchmarks: Mapping[str | None, Benchmark]
    read_series: SeriesReader
    chained: bool  # whether the trials are those of a ledger, and not of a table that someone put together

    def spent(self, family: str | None) -> int:
        """Trials that count in a family, or in the project for None."""
        tally = self.evidence.overall if family is None else self.evidence.families.get(family)
        return len(tally.members) + tally.declared if tally else 0

    def ever_in(self, name: str, family: Family) -> Indices:
        """Those of `family`'s trials that are or were in the family `name`: a move hides nothing."""
        families = self.evidence.families
        if name not in families:
            return np.empty(0, np.intp)
        if family.tally is self.evidence.overall:
            return families[name].members
        return np.flatnonzero(np.isin(family.tally.members, families[name].members))

    @cached_property
    def selections(self) -> int:
        return len(of_kind(self.evidence.overall.entries, "selection"))


def of_kind(entries: list[Entry], kind: str) -> list[Entry]:
    return [entry for entry in entries if entry["kind"] == kind]


def check(
    number: int, status: Status, evidence: str, advice: str, details: Details | None = None
) -> RuleCheck:
    return RuleCheck(
        number=number, title=TITLES[number], status=status, evidence=evidence, advice=advice, details=details
    )


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def chance(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def moment(time: str) -> str:
    """An entry's time for people: the date alone at midnight, and otherwise to the minute."""
    return time[:10] if time[11:16] == "00:00" else f"{time[:10]} {time[11:16]} UTC"
