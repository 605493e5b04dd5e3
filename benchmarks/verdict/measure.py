"""Error rates of the verdict and its peers on one scenario."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from benchmarks.verdict.ledgers import History
from benchmarks.verdict.markets import Array
from benchmarks.verdict.scenarios import CORE, SCENARIOS
from trial_ledger.analysis.deflation import deflated_sharpe
from trial_ledger.analysis.skill.odds import LEVEL
from trial_ledger.reporting.contest import Contest
from trial_ledger.reporting.verdict import judge

SKILL = 1.25
SPA_DRAWS = 100
SHARE_OF_CEILING = 0.75  # the goal on each search


@dataclass(frozen=True)
class Rates:
    false_alarms: float
    power: float

    def __str__(self) -> str:
        return f"{self.false_alarms:.1%} / {self.power:.0%}"


@dataclass(frozen=True)
class Row:
    histories: int  # without skill
    skilled: int
    verdict: Rates
    deflated: Rates
    ceiling: float  # the power of a threshold on the best Sharpe that is set from the scenario's own noise
    covered: float  # by the winner's interval: the lower of the rates with and without skill


@dataclass(frozen=True)
class Outcomes:
    """Arrays with one item a history."""

    best: Array
    verdict: Array
    deflated: Array
    covered: Array

    @classmethod
    def of(cls, rows: Iterable[tuple[float, bool, bool, bool]]) -> Outcomes:
        return cls(*np.array(list(rows)).T)


def histories(name: str, skill: float, count: int, seed: int) -> Iterator[History]:
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), skill > 0])
    return (SCENARIOS[name](rng, skill) for _ in range(count))


def outcomes(name: str, skill: float, count: int, seed: int = 0) -> Outcomes:
    return Outcomes.of(map(_outcome, histories(name, skill, count, seed)))


def measure(name: str, count: int, seed: int = 0, *, rounds: int) -> Row:
    """Measures in rounds, for as long as it is unclear which side of the goal for power the search is on.

    False alarms matter most, so outside the core they get twice the histories that power does.
    """
    sizes = {0.0: count, SKILL: count if name in CORE else -(-count // 2)}
    coming = {skill: histories(name, skill, rounds * size, seed) for skill, size in sizes.items()}
    found = {skill: [] for skill in sizes}
    for _ in range(rounds):
        for each, size in sizes.items():
            found[each] += map(_outcome, islice(coming[each], size))
        luck, skill = map(Outcomes.of, found.values())
        if not _close_call(luck, skill):
            break
    return Row(
        histories=len(luck.best),
        skilled=len(skill.best),
        verdict=Rates(luck.verdict.mean(), skill.verdict.mean()),
        deflated=Rates(luck.deflated.mean(), skill.deflated.mean()),
        ceiling=_ceiling(luck.best, skill.best),
        covered=min(luck.covered.mean(), skill.covered.mean()),
    )


def _outcome(history: History) -> tuple[float, bool, bool, bool]:
    contest = history.contest()
    judgement, truth = judge(contest), history.true_sharpe(contest.subject)
    winner = judgement.winner
    return (
        contest.sharpe[contest.subject],
        judgement.verdict.outcome == "beats_luck",
        _deflated(contest) >= 0.95,
        winner is None or winner.low <= truth <= winner.high,
    )


def _ceiling(luck: Array, skill: Array) -> float:
    return float(np.mean(skill > np.quantile(luck, 1 - LEVEL)))


def _close_call(luck: Outcomes, skill: Outcomes) -> bool:
    """Whether the goal lies within the 90% bootstrap interval of the share of the ceiling."""
    rng, margins = np.random.default_rng(0), []
    for rows in rng.integers(len(skill.best), size=(400, len(skill.best))):
        ceiling = _ceiling(rng.choice(luck.best, len(luck.best)), skill.best[rows])
        margins.append(skill.verdict[rows].mean() - SHARE_OF_CEILING * ceiling)
    return bool(np.prod(np.quantile(margins, [0.05, 0.95])) <= 0)


def trap_outcomes(name: str, count: int, seed: int = 0) -> Counter[str]:
    return Counter(judge(history.contest()).verdict.outcome for history in histories(name, 0.0, count, seed))


def spa_rates(name: str, count: int, seed: int = 0) -> Rates:
    from arch.bootstrap import SPA

    def passes(history: History) -> bool:
        losses = -history.returns.real
        test = SPA(np.zeros(len(losses)), losses, reps=SPA_DRAWS, seed=seed)
        test.compute()
        return test.pvalues["consistent"] <= LEVEL

    return Rates(*(np.mean([*map(passes, histories(name, each, count, seed))]) for each in (0.0, SKILL)))


def watching_rate(name: str, count: int, seed: int = 0, *, planned: bool) -> float:
    """False alarms of someone who looks after each new best trial, and stops at the first `beats_luck`."""
    fooled = []
    for history in histories(name, 0.0, count, seed):
        sharpes = history.contest().sharpe
        records = np.flatnonzero(sharpes == np.maximum.accumulate(sharpes))
        looks = (History(history.returns[:, : record + 1]) for record in records)
        verdicts = (judge(look.contest(len(sharpes) if planned else None)).verdict for look in looks)
        fooled.append(any(verdict.outcome == "beats_luck" for verdict in verdicts))
    return float(np.mean(fooled))


def _deflated(contest: Contest) -> float:
    best = contest.subject
    return deflated_sharpe(
        sharpe=contest.sharpe[best],
        n=contest.observations[best],
        periods_per_year=contest.periods_per_year[best],
        n_trials=len(contest.sharpe),
        sharpe_variance=contest.sharpe[contest.eligible].var(ddof=1),
        skew=contest.skew[best],
        kurtosis=contest.kurtosis[best],
    ).dsr
