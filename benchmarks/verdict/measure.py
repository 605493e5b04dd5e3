"""Error rates of the verdict and its peers on one scenario."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.verdict.ledgers import History
from benchmarks.verdict.markets import Array
from benchmarks.verdict.scenarios import SCENARIOS
from trial_ledger.analysis.deflation import deflated_sharpe
from trial_ledger.reporting.contest import Contest
from trial_ledger.reporting.verdict import judge

SKILL = 1.25
SPA_DRAWS = 100


@dataclass(frozen=True)
class Outcomes:
    """Arrays with one item a history."""

    best: Array
    verdict: Array
    deflated: Array
    covered: Array
    error: Array  # the winner's estimate less its true Sharpe
    adaptive: Array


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
                winner.estimate - truth if winner else np.nan,
                judgement.verdict.search == "adaptive",
            )
        )
    return Outcomes(*np.array(rows).T)


def ceiling(luck: Outcomes, skill: Outcomes) -> float:
    """What a threshold on the best Sharpe finds when it is set from the scenario's own noise."""
    return float(np.mean(skill.best > np.quantile(luck.best, 0.95)))


def spa_rate(name: str, skill: float, count: int, seed: int = 0) -> float:
    from arch.bootstrap import SPA

    passed = []
    for history in histories(name, skill, count, seed):
        losses = -history.returns.real
        test = SPA(np.zeros(len(losses)), losses, reps=SPA_DRAWS, seed=seed)
        test.compute()
        passed.append(test.pvalues["consistent"] <= 0.05)
    return float(np.mean(passed))


def watching_rate(name: str, count: int, *, planned: bool, seed: int = 0) -> float:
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
