"""The verdict in words."""

import math

from trial_ledger.reporting.contest import Contest
from trial_ledger.reporting.hearing import Hearing
from trial_ledger.schemas.verdict import Outcome, Winner

NO_SUBJECT = "No trial can be the best, so there is nothing to judge.", "Log a complete trial."
TOO_DEPENDENT = (
    "The returns drift so slowly that they amount to too few independent periods to judge.",
    "Check that they are returns for each period, and not equity or a running total. If so, test more years.",
)
NO_BOUND = (
    "A search with this much freedom could reach any Sharpe ratio on so short a sample. "
    "Log each trial's returns, or test more years."
)
BY_LEAD = "Hybrid interval, given the trial's lead over its rivals"
BY_REACH = "The Sharpe ratio less what luck adds to this search's best"


def too_short(periods: float, fewest: int) -> tuple[str, str]:
    held = "no stated length" if math.isnan(periods) else f"only {periods:.0f} periods"
    return (
        f"The trial has {held}, which is too short to tell skill from luck.",
        f"Backtest on at least {fewest} periods, and on years of them if you can.",
    )


def method(hearing: Hearing) -> str:
    odds = hearing.odds
    parts = ["Sign-flip bootstrap of all trials' returns" if len(odds.draws) else "Šidák's correction"]
    if len(odds.draws) and hearing.search == "adaptive":
        parts.append("with the search's own steps replayed")
    if len(odds.draws) and odds.unseen:
        parts.append(f"with {_counted(int(odds.unseen))} without returns taken as independent")
    if odds.freedom is not None:
        parts.append(f"and the optimal-Sharpe test with k = {odds.freedom:,.0f}")
    return ", ".join(parts)


def tested(
    contest: Contest,
    hearing: Hearing,
    outcome: Outcome,
    p_value: float,
    winner: Winner | None,
    more_years: float | None,
) -> tuple[str, str]:
    """The summary and the next step."""
    who = "The best trial" if contest.subject_is_best else "The chosen trial"
    trials = _counted(contest.trials)
    if contest.trials > len(contest.sharpe) + contest.declared:
        trials = f"the planned {trials}"
    search = f"an adaptive search of {trials}" if hearing.search == "adaptive" else trials
    against = f"against {contest.benchmark}" if contest.benchmark else "against zero only, with no benchmark"
    if outcome == "cannot_tell":
        return (
            f"{who} beats luck ({against}) only if the list of {trials} was fixed in advance, "
            "and that was not stated.",
            'Log each trial\'s returns, or state search="fixed" if no result steered a later trial.',
        )
    if outcome == "beats_luck":
        expected = f"; expect a Sharpe of about {winner.estimate:.2f}" if winner else ""
        first = "" if contest.benchmark else "Add a benchmark, as a rising market can pass this test. "
        return (
            f"{who} beats luck ({against}): with no skill, {search} would do as well "
            f"{_often(p_value)}{expected}.",
            f"{first}Freeze the trial with a selection, and follow it on data that the search has not seen.",
        )
    return (
        f"{who} is within luck ({against}): with no skill, {search} would do as well {_often(p_value)}, "
        "though that does not prove that there is none.",
        _to_settle(hearing, more_years),
    )


def _to_settle(hearing: Hearing, more_years: float | None) -> str:
    if hearing.t <= 0:
        return "It did not make money, so more data is unlikely to help. Start from a new hypothesis."
    if hearing.odds.freedom is not None and not (more_years and more_years < 100):
        return "Log each trial's returns: without them the test must allow for the worst."
    if more_years is None or more_years >= 100:
        return "No practical amount of data would settle it. Start from a new hypothesis, with fewer trials."
    years = f"{more_years:.0f}" if more_years >= 10 else f"{max(more_years, 0.1):.1f}"
    return f"About {years} more years of data at this Sharpe would settle it. More trials only raise the bar."


def _often(p_value: float) -> str:
    if p_value < 0.001:
        return "less than 0.1% of the time"
    if p_value > 0.995:
        return "nearly always"
    # Never rounded down to the 5% that would have passed.
    share = (
        f"{p_value:.0%}" if p_value >= 0.1 else f"{max(p_value, 0.051) if p_value > 0.05 else p_value:.1%}"
    )
    return f"{share} of the time"


def _counted(trials: int) -> str:
    return f"{trials:,} trial{'' if trials == 1 else 's'}"
