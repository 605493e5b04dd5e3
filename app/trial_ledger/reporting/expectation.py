"""The Sharpe to expect of the judged trial, once its selection is allowed for."""

import math
from dataclasses import replace

import numpy as np

from trial_ledger.analysis.skill.interval import true_t
from trial_ledger.reporting import sentences
from trial_ledger.reporting.contest import Contest
from trial_ledger.reporting.hearing import Hearing, hear
from trial_ledger.schemas.verdict import Winner


def true_sharpe(contest: Contest, subject: int, hearing: Hearing) -> Winner | None:
    """None if luck has no bound."""
    winner = _winner(contest, subject, hearing)
    if winner is None or not contest.unspent:
        return winner
    # Trials that are still to come inflated nothing. They keep the lower end safe to watch.
    so_far = replace(contest, budget=None, unspent_elsewhere=0)
    ran = _winner(so_far, subject, hear(so_far, subject)) or winner
    return ran.model_copy(update={"low": min(ran.low, winner.low)})


def _winner(contest: Contest, subject: int, hearing: Hearing) -> Winner | None:
    s = contest.sharpe[subject] / math.sqrt(contest.periods_per_year[subject])
    skew, kurtosis = np.nan_to_num(contest.skew[subject]), np.fmax(contest.kurtosis[subject], 3)
    # A winner's own skew is partly luck, so it may only widen the interval.
    variance = float(1 - min(skew * s, 0) + (kurtosis - 1) * s * s / 4)
    lost = contest.declared + int(np.isnan(contest.sharpe).sum())
    if (interval := true_t(hearing.t, hearing.odds, hearing.lead, variance, lost)) is None:
        return None
    estimate, low = interval.estimate, interval.low
    built_on_rivals = hearing.search == "adaptive" and hearing.lead is not None
    if built_on_rivals and (reach := true_t(hearing.t, hearing.odds, None, variance, lost)):
        # A winner that was built on its rivals owes some of its lead to that, however small the gain seems.
        low = min(low, reach.low)
    if hearing.odds.freedom is not None:
        # That bound is the worst that a search could do, and no guess at what this one did.
        estimate = max(estimate, min(0, hearing.t - float(hearing.fixed_odds.quantile(0.5))))
    elif hearing.lead and not hearing.odds.drawn and not lost:
        # Summaries may be alike. In a whole fixed list, selection did not lift the typical trial.
        estimate = max(estimate, min(float(np.median(contest.sharpe)) / hearing.scale, hearing.t))
    return Winner(
        estimate=estimate * hearing.scale,
        low=low * hearing.scale,
        high=interval.high * hearing.scale,
        method=sentences.BY_LEAD if interval.by_lead else sentences.BY_REACH,
    )
