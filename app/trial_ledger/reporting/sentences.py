"""The verdict in words."""

from trial_ledger.analysis.skill.obstacles import FEWEST_PERIODS, Obstacle
from trial_ledger.reporting.contest import Contest
from trial_ledger.reporting.hearing import Hearing
from trial_ledger.schemas.verdict import Outcome, Winner

NO_SUBJECT = "No trial can be the best, so there is nothing to judge.", "Log a complete trial."
OBSTACLES: dict[Obstacle, tuple[str, str]] = {
    "too_short": (
        f"The trial has fewer than {FEWEST_PERIODS} periods, too few to tell skill from luck.",
        "Backtest on years of data, or name a longer trial as the `candidate`.",
    ),
    "too_dependent": (
        "The trial's returns drift so slowly that they amount to too few independent periods to judge.",
        "Check that they are each period's return, and not equity, a running total or a moving average. "
        "If they are, backtest on more years.",
    ),
    "too_smooth": (
        "The trial hardly ever loses, so this sample does not show its risk and can't be judged.",
        "Check that the figures come from returns and not equity, and that open positions are marked to "
        "market. Then backtest over enough trades and years to meet its losses.",
    ),
}
NO_BOUND = (
    "Luck could reach any Sharpe ratio on so short a sample, or with so few trades. "
    "Log each trial's returns, or test more years."
)
BY_LEAD = "Hybrid interval, given the trial's lead over its rivals"
BY_REACH = "The Sharpe ratio less what luck adds to this search's best"
# Few real strategies keep up a higher annual Sharpe ratio.
_SUSPECT_SHARPE = 3


def method(hearing: Hearing) -> str:
    odds = hearing.odds
    parts = ["Sign-flip bootstrap of all trials' returns" if len(odds.draws) else "Šidák's correction"]
    if len(odds.draws) and odds.gain:
        parts.append("with the search's own steps replayed")
    if len(odds.draws) and odds.unseen:
        parts.append(f"with {_counted(int(odds.unseen))} without returns taken as independent")
    if odds.freedom is not None:
        parts.append(f"and the optimal-Sharpe test with k = {odds.freedom:,.0f}")
    return ", ".join(parts)


def tested(
    contest: Contest,
    subject: int,
    hearing: Hearing,
    outcome: Outcome,
    p_value: float,
    winner: Winner | None,
    more_years: float | None,
) -> tuple[str, str]:
    """The summary and the next step."""
    sharpe = float(contest.sharpe[subject])
    against = contest.benchmark or "zero, with no benchmark"
    who = (
        f"The {'best' if contest.subject_is_best else 'chosen'} trial (Sharpe {sharpe:.2f} against {against})"
    )
    trials = _counted(contest.trials)
    if contest.unspent:
        trials = f"the planned {trials}"
    if outcome == "cannot_tell":
        return (
            f"{who} can't be judged yet: it passes if the list of {trials} was fixed in advance, "
            "and fails if results steered the search.",
            f'{_better_returns(hearing)}, or state search="fixed" in each family where no result '
            "steered a later trial.",
        )
    search = f"an adaptive search of {trials}" if hearing.search == "adaptive" else trials
    odds = f"with no skill, {search} would do as well {_often(p_value)}"
    if outcome == "within_luck":
        loses = winner is not None and max(winner.high, sharpe) < 0
        skill = "and it clearly loses" if loses else "so skill is neither shown nor ruled out"
        return f"{who} is within luck: {odds}, {skill}.", _to_settle(hearing, more_years)
    expected = f"; allowing for selection, expect a Sharpe of about {winner.estimate:.2f}" if winner else ""
    return f"{who} beats luck: {odds}{expected}.", _to_confirm(sharpe, contest.over_series)


def _to_confirm(sharpe: float, over_series: bool) -> str:
    steps = []
    if sharpe > _SUSPECT_SHARPE:
        steps.append("At so high a Sharpe, first rule out look-ahead, missing costs and a crash yet to come.")
    if not over_series:
        steps.append("Add a benchmark: a rising market alone can pass this test.")
    steps.append("Follow the trial on data that the search has not seen: a selection freezes it for that.")
    return " ".join(steps)


def _to_settle(hearing: Hearing, more_years: float | None) -> str:
    if hearing.t <= 0:
        return "Its Sharpe is not above zero, so more data is unlikely to help. Start from a new hypothesis."
    might_pass = hearing.out_of_step and hearing.passes_without_freedom
    if hearing.odds.freedom is not None and (might_pass or not (more_years and more_years < 100)):
        return f"{_better_returns(hearing)}. Until then the test must allow for the worst."
    if more_years is None or more_years >= 100:
        return "No practical amount of data would settle it. Start from a new hypothesis."
    years = f"{more_years:.0f}" if more_years >= 10 else f"{max(more_years, 0.1):.1f}"
    return (
        f"It would pass if it kept this Sharpe for about {years} more years. More trials only raise the bar."
    )


def _better_returns(hearing: Hearing) -> str:
    if hearing.out_of_step:
        return "Related trials' returns don't line up. Log them with like timestamps, on bars of one size"
    return "Log every trial with its returns"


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
