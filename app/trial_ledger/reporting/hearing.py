"""The test that the evidence allows: on returns where the search kept them, else on its summaries."""

import math
from dataclasses import dataclass, replace

import numpy as np

from trial_ledger.analysis.skill.columns import Columns
from trial_ledger.analysis.skill.obstacles import FEWEST_PERIODS, Obstacle, obstacle_in_summary
from trial_ledger.analysis.skill.odds import LEVEL, Odds
from trial_ledger.analysis.skill.shape import Shape
from trial_ledger.analysis.skill.strays import out_of_step
from trial_ledger.analysis.skill.test import judge_column
from trial_ledger.analysis.skill.views import Record
from trial_ledger.analysis.winner import Lead
from trial_ledger.reporting.blind_spots import BlindSpots
from trial_ledger.reporting.contest import Contest
from trial_ledger.reporting.handover import head_start
from trial_ledger.schemas.verdict import SearchKind


@dataclass(frozen=True)
class Hearing:
    t: float
    scale: float  # annualised Sharpe for each unit of t
    odds: Odds
    search: SearchKind
    lead: Lead | None  # in units of t; None unless the subject won a list whose Sharpes can be compared
    obstacle: Obstacle | None
    chasing_p_value: float | None = None
    k: float | None = None  # from the parameters; None where the draws say more
    out_of_step: tuple[int, ...] = ()  # the families whose rows hide how they are related to the subject

    @property
    def fixed_odds(self) -> Odds:
        return replace(self.odds, freedom=None)

    @property
    def passes_without_freedom(self) -> bool:
        return bool(self.fixed_odds.exceedance(self.t) <= LEVEL)

    @property
    def passes_if_fixed(self) -> bool:
        """Whether the verdict hangs on a kind of search that was not stated."""
        return self.search == "unknown" and self.passes_without_freedom


def hear(contest: Contest, subject: int) -> Hearing:
    kin = contest.family == contest.family[subject]
    replayed = _on_returns(contest, subject, kin)
    hearing = replayed or _on_summary(contest, subject)
    spots = BlindSpots(
        contest, subject, hearing.out_of_step, replayed=bool(replayed), adaptive=hearing.search == "adaptive"
    )
    in_doubt = spots.in_doubt(contest.sharpe / contest.errors)
    if not in_doubt.any():
        return replace(hearing, k=spots.freedom(in_doubt)) if spots.own else hearing

    k = spots.freedom(in_doubt)
    search: SearchKind = "adaptive" if spots.any_adaptive(in_doubt) else "unknown"
    odds = replace(hearing.odds, freedom=k)
    strays = tuple(each for each in hearing.out_of_step if in_doubt[each])
    return replace(hearing, odds=odds, search=search, lead=None, k=k, out_of_step=strays)


def _on_returns(contest: Contest, subject: int, kin: np.ndarray) -> Hearing | None:
    if contest.returns is None or (own := int(contest.column[subject])) < 0:
        return None
    columns, held = Columns(contest.returns), contest.column >= 0
    # With so few rows, a trial's periods have been summed away and its summary says more.
    if not columns.varies[own] or columns.count[own] < FEWEST_PERIODS:
        return None
    order, family = contest.column[held].astype(np.intp), contest.family[held].astype(np.intp)
    unlogged = contest.declared_by_subjects_family + contest.unspent_by_subjects_family
    record = Record(
        adaptive=bool((np.array(contest.search, object)[kin] == "adaptive").any()),
        unseen=contest.trials - len(order),
        unseen_kin=int(np.sum(kin & ~held)) + unlogged,
        lost=_lost_among_returns(contest, held),
        head_start=head_start(contest, kin),
        families=family,
    )
    test = judge_column(columns, own, order, record)
    # Rows that sum several periods change the t statistic, and not the Sharpe that was reported.
    ratio = float(contest.sharpe[subject]) / test.t if abs(test.t) > 1e-3 else 0.0
    error = float(contest.errors[subject])
    scale = ratio if ratio > 0 and (abs(test.t) > 1 or math.isclose(ratio, error, rel_tol=0.5)) else error

    correlation = np.zeros(len(held))
    correlation[held] = columns.correlations(own, order)
    lead = _lead(contest, subject, correlation)
    strays = _out_of_step(contest, subject, columns, test.odds.shape.spread)
    return Hearing(
        test.t, scale, test.odds, test.search, lead, test.obstacle, test.chasing_p_value, out_of_step=strays
    )


def _lost_among_returns(contest: Contest, held: np.ndarray) -> int:
    seen = set(contest.family[held].tolist())
    declared = sum(count for family, count in contest.declared_elsewhere.items() if family in seen)
    return (
        int(np.isin(contest.family[~held], list(seen)).sum()) + contest.declared_by_subjects_family + declared
    )


def _out_of_step(contest: Contest, subject: int, columns: Columns, spread: float) -> tuple[int, ...]:
    trials = np.flatnonzero(contest.column[: subject + 1] >= 0)
    trials = trials[columns.varies[contest.column[trials]]]
    return out_of_step(
        columns,
        contest.column[trials].astype(np.intp),
        contest.family[trials].astype(np.intp),
        np.broadcast_to(contest.dated, contest.column.shape)[trials],
        float(contest.periods_per_year[subject]),
        spread,
    )


def _on_summary(contest: Contest, subject: int) -> Hearing:
    periods, error = float(contest.observations[subject]), float(contest.errors[subject])
    # The winner's own skew is flattered by its luck, so the typical one counts if it is worse.
    skews = contest.skew[contest.eligible & (contest.family == contest.family[subject])]
    skews = skews[~np.isnan(skews)]
    skew = float(np.nanmin([contest.skew[subject], np.median(skews) if len(skews) else 0, 0]))
    odds = Odds(periods, Shape(skew=skew / math.sqrt(periods)), unseen=contest.trials)
    # Taking rivals as independent understates the lead over those that are alike.
    lead = _lead(contest, subject, np.zeros(len(contest.sharpe)))
    t = float(contest.sharpe[subject]) / error
    return Hearing(t, error, odds, "fixed", lead, obstacle_in_summary(t / math.sqrt(periods)))


def _lead(contest: Contest, subject: int, correlation: np.ndarray) -> Lead | None:
    if not contest.subject_is_best:
        return None
    errors = contest.errors / contest.errors[subject]
    covariances = correlation * errors
    # Copies of the subject, to single precision, move with it.
    covariances[np.abs(covariances - 1) < 1e-5] = covariances[subject] = 1
    estimates = contest.sharpe / contest.errors[subject]
    place = int(contest.eligible[:subject].sum())
    return Lead.over(estimates[contest.eligible], covariances[contest.eligible], place)
