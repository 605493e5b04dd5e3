"""Rule 2: the winner against the average of the winners of resampled histories, out of bag."""

from functools import partial

from trial_ledger.analysis.rules.bagging import FEWEST_PERIODS, RESAMPLES, bag, concentration
from trial_ledger.analysis.rules.samples import Sample
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.returns import Aligned
from trial_ledger.reporting.rules.context import check, counted
from trial_ledger.schemas.rules import Bagged, Bagging, RuleCheck

# Every block helps to choose the winners of the others, so luck moves a bag more than one series.
_LUCK_ERRORS = 2.25
_check = partial(check, 2)


def bagging(family: Family) -> RuleCheck:
    aligned, subject = family.aligned, family.subject
    if subject is None or aligned is None or aligned.column[subject] < 0:
        return _check("unknown", "There are no returns of a best trial to resample.", "Log trials' returns.")
    returns, sharpe = aligned.series(subject), float(family.trials.sharpe[subject])
    if len(returns) < FEWEST_PERIODS:
        evidence = f"The judged trial has {counted(len(returns), 'period')}, too few to resample."
        return _check("unknown", evidence, f"Log a backtest of at least {FEWEST_PERIODS} periods.")
    if sharpe <= 0 or returns.sum() <= 0:
        evidence = "The judged trial makes no money, so there is nothing to keep."
        return _check("unknown", evidence, "Come back to this rule when a trial has a Sharpe above zero.")
    found = concentration(returns)
    # A bag shows what picking the best is worth, and says nothing of a trial that was picked otherwise.
    won = sharpe >= family.trials.sharpe[family.eligible].max()
    details = Bagging(
        winner_sharpe=sharpe,
        best_periods=found.periods,
        rests_on_few_periods=found.rests_on_them,
        bagged=_bagged(family, aligned, subject) if won else None,
    )
    half = f"Half of its profit comes from {found.periods:,} of its {len(returns):,} periods"
    if not won:
        evidence = f"Resampling tests the pick of the best trial, and the candidate is not the best. {half}"
    elif details.bagged is None:
        evidence = f"The judged trial has no rival with returns to resample against. {half}"
    else:
        evidence = (
            f"The winners of {RESAMPLES} resampled histories, averaged, have a Sharpe of "
            f"{details.bagged.sharpe:.2f} on the periods that they did not see, against the judged trial's "
            f"{sharpe:.2f}. {half}"
        )
    if found.rests_on_them:
        advice = "Check those periods for bad prices or one-off events, and don't count on their return."
        return _check(
            "broken", f"{evidence}, with no losses to match: it rests on those few.", advice, details
        )
    if not won:
        advice = "Read the report without `candidate` to see how the search's winners hold up."
        return _check("unknown", f"{evidence}.", advice, details)
    return _by_bag(f"{evidence}.", details)


def _by_bag(evidence: str, details: Bagging) -> RuleCheck:
    if (bagged := details.bagged) is None:
        return _check("unknown", evidence, "Log the returns of every trial of the search.", details)
    if bagged.sharpe < details.winner_sharpe / 2:
        advice = "Most of the result came from picking the winner. Expect no more than the bagged Sharpe."
        return _check("broken", evidence, advice, details)
    if bagged.sharpe <= bagged.luck_sharpe:
        advice = f"Luck alone takes a bag to {bagged.luck_sharpe:.2f} here. Log a longer history."
        return _check("unknown", evidence, advice, details)
    advice = "Prefer an average of the leading trials to the single best one."
    if bagged.winner_share > 0.5:
        advice = "The same trial wins most resampled histories. Keep to it."
    return _check("met", evidence, advice, details)


def _bagged(family: Family, aligned: Aligned, subject: int) -> Bagged | None:
    if len(contenders := family.contenders) < 2:
        return None
    years = family.trials.years[contenders]
    found = bag(aligned.matrix, aligned.column[contenders], years)
    # Rows in a year, as the subject has them: it may be monthly among daily trials.
    rate = aligned.periods_per_year
    if len(found.returns) <= (own := len(aligned.series(subject))):
        rate = own / float(family.trials.years[subject])
    sample = Sample.of(found.returns, rate)
    return Bagged(
        resamples=RESAMPLES,
        sharpe=sample.sharpe if sample else 0.0,
        luck_sharpe=_LUCK_ERRORS * sample.error if sample else 0.0,
        winner_share=float((found.winners == aligned.column[subject]).mean()),
        distinct_winners=len(set(found.winners.tolist())),
    )
