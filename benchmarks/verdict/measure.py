"""Error rates of the verdict and its peers on one scenario."""

import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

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


def histories(name: str, skill: float, count: int, seed: int) -> Iterator[History]:
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), skill > 0])
    return (SCENARIOS[name](rng, skill) for _ in range(count))


def outcomes(name: str, skill: float, count: int, seed: int = 0) -> Outcomes:
    rows = []
    for history in histories(name, skill, count, seed):
        contest = history.contest()
        judgement, truth = judge(contest), history.true_sharpe(contest.subject)
        winner = judgement.winner
        rows.append(
            (
                contest.sharpe[contest.subject],
                judgement.verdict.outcome == "beats_luck",
                _deflated(contest) >= 0.95,
                winner is None or winner.low <= truth <= winner.high,
            )
        )
    return Outcomes(*np.array(rows).T)


def measure(name: str, count: int, seed: int = 0) -> Row:
    """False alarms matter most, so outside the core they get twice the histories that power does."""
    luck = outcomes(name, 0.0, count, seed)
    skill = outcomes(name, SKILL, count if name in CORE else -(-count // 2), seed)
    return Row(
        histories=count,
        skilled=len(skill.best),
        verdict=Rates(luck.verdict.mean(), skill.verdict.mean()),
        deflated=Rates(luck.deflated.mean(), skill.deflated.mean()),
        ceiling=np.mean(skill.best > np.quantile(luck.best, 0.95)),
        covered=min(luck.covered.mean(), skill.covered.mean()),
    )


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
