"""The verdict on a family, a project or a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from trial_ledger.analysis.skill import skill_test
from trial_ledger.schemas.verdict import Verdict, Winner


@dataclass(frozen=True)
class Contest:
    """Every logged trial that counts, in the order in which they ran. Arrays have one item a trial."""

    sharpe: NDArray[np.float64]  # annualised; NaN if none
    observations: NDArray[Any]  # NaN or 0 if unknown
    periods_per_year: NDArray[np.float64]  # NaN if unknown
    skew: NDArray[np.float64]  # NaN if unknown
    kurtosis: NDArray[np.float64]  # 3 for a normal; NaN if unknown
    eligible: NDArray[np.bool_]  # may be the best
    family: NDArray[np.integer[Any]]
    search: Sequence[str | None]  # as declared: "fixed", "adaptive" or None
    params: Sequence[Mapping[str, Any]]
    returns: NDArray[np.floating[Any]] | None  # aligned excess returns (periods, columns), NaN where none
    column: NDArray[np.integer[Any]]  # each trial's column of `returns`, or -1
    subject: int | None  # the trial that is judged; None if no trial can be the best
    declared: int = 0  # trials that were run but not logged
    budget: int | None = None  # a plan's trial budget
    benchmark: str | None = None


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    winner: Winner | None
    winner_reason: str | None  # why `winner` is None, and the remedy
    k: float | None  # for the optimal-Sharpe test: at least 1, may be fractional; None without a subject
    luck_sharpes: NDArray[np.float64]  # evenly spaced quantiles of luck's best annualised Sharpe; may be empty


def judge(contest: Contest) -> Judgement:
    """Say whether the subject beats luck, and what its true Sharpe is."""
    trials = max(len(contest.sharpe) + contest.declared, contest.budget or 0)
    subject = contest.subject
    if subject is None:
        reason = "No trial can be the best."
        verdict = Verdict(
            outcome="cannot_tell",
            search="unknown",
            summary=reason,
            next_step="Log a complete trial.",
            trials_judged=trials,
        )
        return Judgement(verdict, None, reason, None, np.empty(0))
    sharpe = float(contest.sharpe[subject])
    error = float(np.sqrt(contest.periods_per_year[subject] / contest.observations[subject]))
    levels = (np.arange(199) + 0.5) / 199
    if contest.returns is not None and contest.column[subject] >= 0:
        test = skill_test(contest.returns, subject=int(contest.column[subject]))
        p_value, luck = test.p_value, np.quantile(test.luck, levels)
    else:
        p_value = float(-np.expm1(trials * special.log_ndtr(sharpe / error)))
        luck = -special.ndtri(-np.expm1(np.log(levels) / trials))
    median, bar = (float(each) * error for each in np.quantile(luck, [0.5, 0.95]))
    verdict = Verdict(
        outcome="beats_luck" if p_value <= 0.05 else "within_luck",
        p_value=p_value,
        search="fixed",
        summary=f"Luck does as well as the best trial {p_value:.0%} of the time.",
        next_step="Test it on data that the search has not seen.",
        trials_judged=trials,
        luck_sharpe=bar,
        luck_median_sharpe=median,
    )
    high = sharpe + 2 * error
    winner = Winner(estimate=sharpe - median, low=sharpe - bar, high=high, method="simultaneous")
    return Judgement(verdict, winner, None, 2.0, luck * error)
