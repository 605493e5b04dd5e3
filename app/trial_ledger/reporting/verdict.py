"""The verdict on a family, a project or a dataset."""

import math
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.optimal import optimal_p_value
from trial_ledger.analysis.roots import solve
from trial_ledger.analysis.skill.obstacles import FEWEST_PERIODS
from trial_ledger.analysis.skill.odds import LEVEL
from trial_ledger.reporting import sentences
from trial_ledger.reporting.contest import Contest
from trial_ledger.reporting.expectation import true_sharpe
from trial_ledger.reporting.hearing import hear
from trial_ledger.schemas.verdict import Outcome, Verdict, Winner

__all__ = ["Contest", "Judgement", "judge"]

_PLOTTED_LEVELS = (np.arange(199) + 0.5) / 199


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    winner: Winner | None
    winner_reason: str | None  # why `winner` is None, and the remedy
    k: float | None  # for the optimal-Sharpe test: at least 1, may be fractional; None without a test
    luck_sharpes: Floats  # evenly spaced quantiles of luck's best annualised Sharpe; may be empty


def judge(contest: Contest) -> Judgement:
    """Say whether the subject beats luck, and what its true Sharpe is."""
    if (subject := contest.subject) is None:
        return _untested(contest, *sentences.NO_SUBJECT)
    if not (periods := contest.observations[subject]) >= FEWEST_PERIODS:
        return _untested(contest, *sentences.OBSTACLES["too_short"])
    hearing = hear(contest, subject)
    if hearing.obstacle:
        return _untested(contest, *sentences.OBSTACLES[hearing.obstacle])

    p_value = float(hearing.odds.exceedance(hearing.t))
    median, bar = (hearing.odds.quantile([0.5, 1 - LEVEL]) * hearing.scale).tolist()
    outcome: Outcome = "beats_luck" if p_value <= LEVEL else "within_luck"
    if outcome == "within_luck" and hearing.passes_if_fixed:
        outcome = "cannot_tell"
    winner = true_sharpe(contest, subject, hearing)
    more_years = _more_years(contest, subject, bar) if outcome == "within_luck" else None
    summary, next_step = sentences.tested(contest, subject, hearing, outcome, p_value, winner, more_years)
    verdict = Verdict(
        outcome=outcome,
        p_value=p_value,
        search=hearing.search,
        summary=summary,
        next_step=next_step,
        method=sentences.method(hearing),
        draws=len(hearing.odds.draws),
        trials_judged=contest.trials,
        luck_sharpe=bar if math.isfinite(bar) else None,
        luck_median_sharpe=median if math.isfinite(median) else None,
        more_years=more_years,
        chasing_p_value=hearing.chasing_p_value,
    )
    luck = hearing.odds.quantile(_PLOTTED_LEVELS) * hearing.scale
    k = hearing.k or _matching_k(bar, periods, contest.periods_per_year[subject])
    reason = None if winner else sentences.NO_BOUND
    return Judgement(verdict, winner, reason, k, luck if np.isfinite(luck).all() else np.empty(0))


def _untested(contest: Contest, summary: str, next_step: str) -> Judgement:
    verdict = Verdict(
        outcome="cannot_tell",
        search="unknown",
        summary=summary,
        next_step=next_step,
        trials_judged=contest.trials,
    )
    return Judgement(verdict, None, f"{summary} {next_step}", None, np.empty(0))


def _more_years(contest: Contest, subject: int, bar: float) -> float | None:
    """Luck's bar falls with the root of the years, and the Sharpe is taken to stay."""
    sharpe = float(contest.sharpe[subject])
    if sharpe < 1e-6 or math.isinf(bar):
        return None
    years = float(contest.observations[subject] / contest.periods_per_year[subject])
    return years * max((bar / sharpe) ** 2 - 1, 0.01)


def _matching_k(bar: float, periods: float, periods_per_year: float) -> float:
    """The k at which the optimal-Sharpe test sets the same bar."""
    if math.isinf(bar):
        return float(periods - 1)
    return solve(
        lambda k: optimal_p_value(bar, periods, k, periods_per_year),
        LEVEL,
        start=2.0,
        lowest=1.0,
        highest=float(periods - 1),
    )
