"""Rule 1: whether the winning parameters hold on the other securities, or only where they won."""

import math
from functools import partial

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.rules.transfer import Transfer
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.rules.context import SHOWN, Context, check, counted
from trial_ledger.reporting.trials import Indices, given
from trial_ledger.schemas.rules import RuleCheck, UniverseResult, Universes

_ONE_SIDED_5_PERCENT = 1.645
_RUN_ELSEWHERE = "Run the same params on other securities, and log each trial with its `universe`."
_check = partial(check, 1)


def universes(family: Family, context: Context, luck: float | None) -> RuleCheck:
    """`luck` is the most of the winner's Sharpe that the verdict would put down to luck."""
    trials, subject = family.trials, family.subject
    if subject is None:
        return _check("unknown", "No trial can be judged yet.", "Log complete trials with their `universe`.")
    if (home := trials.universe[subject]) is None:
        return _check("unknown", "The judged trial does not say what it traded.", _RUN_ELSEWHERE)
    kin = context.ever_in(trials.family[subject], family)
    kin = kin[given(trials.universe[kin])]
    labels = set(trials.universe[kin].tolist())
    if len(labels) == 1:
        return _check("unknown", f"Its family ran on one universe only, {home!r}.", _RUN_ELSEWHERE)
    if trials.sharpe[subject] <= 0:
        evidence = f"The judged trial makes no money even on {home!r}, so there is nothing to carry over."
        return _check("unknown", evidence, "Come back to this rule when a trial has a Sharpe above zero.")
    twins = _twins(family, subject, kin, labels)
    if not twins.size:
        evidence = f"{_whose(family)} on {home!r} have no result on the {_others(len(labels) - 1)}."
        return _check("unknown", evidence, _RUN_ELSEWHERE)
    return _judge(family, subject, twins, luck, untried=len(labels) - 1 - len(twins))


def _whose(family: Family) -> str:
    return "The parameters that won" if family.subject == family.best else "The candidate's parameters"


def _others(count: int) -> str:
    return counted(count, "other universe")


def _twins(family: Family, subject: int, kin: Indices, labels: set[str]) -> Indices:
    """For each other universe, the newest trial with the subject's parameters that has a result."""
    trials = family.trials
    home, params = trials.universe[subject], trials.params[subject]
    where = trials.universe[kin].tolist()
    if params:
        # A parameter such as the symbol names the universe, and is no part of the strategy.
        wanted = {
            label: {key: label if value == home else value for key, value in params.items()}
            for label in labels
        }
        alike = [own == wanted[label] for own, label in zip(trials.params[kin].tolist(), where, strict=True)]
        kin = kin[alike]
    elif len(kin) > len(labels):
        name = trials.name[subject] or ""
        names = {label: (name, name.replace(home, label)) for label in labels}
        kin = kin[[own in names[label] for own, label in zip(trials.name[kin].tolist(), where, strict=True)]]
    idle = np.isin(trials.status[kin], ("flat", "constant", "ruined"))
    scored = (trials.status[kin] == "complete") & ~np.isnan(trials.sharpe[kin])
    # A withdrawn result stands until another replaces it: taking back the losers proves nothing.
    kin = kin[(idle | scored) & (trials.universe[kin] != home)]
    kin = kin[np.argsort(~trials.withdrawn[kin], kind="stable")]
    return np.array(
        list(dict(zip(trials.universe[kin].tolist(), kin.tolist(), strict=True)).values()), np.intp
    )


def _transfer(family: Family, subject: int, twins: Indices) -> tuple[Transfer, bool]:
    """Also says whether correlations were measured. A twin without a Sharpe adds no noise to the mean."""
    trials, aligned = family.trials, family.aligned
    scored = twins[trials.status[twins] == "complete"]
    if not scored.size:
        return Transfer(0.0, 0.0), True
    years = trials.observations[scored] / trials.periods_per_year[scored]
    if aligned is None or (aligned.column[[subject, *scored]] < 0).any():
        found, measured = Transfer.independent(years), False
    else:
        series = (aligned.matrix[:, column] for column in aligned.column[scored])
        own_years = float(trials.observations[subject] / trials.periods_per_year[subject])
        found, measured = (
            Transfer.of(aligned.matrix[:, aligned.column[subject]], own_years, series, years),
            True,
        )
    share = len(scored) / len(twins)
    return Transfer(found.echo * share, found.error * share), measured


def _judge(family: Family, subject: int, twins: Indices, luck: float | None, untried: int) -> RuleCheck:
    trials = family.trials
    own, sharpes = float(trials.sharpe[subject]), np.nan_to_num(trials.sharpe[twins])
    sharpes[trials.status[twins] != "complete"] = 0
    transfer, measured = _transfer(family, subject, twins)
    details = Universes(
        home=trials.universe[subject],
        others=len(twins),
        positive=int((sharpes > 0).sum()),
        untried=untried,
        mean_sharpe=float(sharpes.mean()),
        luck_sharpe=transfer.echo * min(own, luck or own) + _ONE_SIDED_5_PERCENT * transfer.error,
        results=_results(trials.universe[twins].tolist(), sharpes),
    )
    evidence = (
        f"{_whose(family)} on {details.home!r} with a Sharpe of {own:.2f} make money on "
        f"{details.positive:,} of {_others(len(twins))}. Their mean Sharpe there is "
        f"{details.mean_sharpe:.2f}, where luck reaches {details.luck_sharpe:.2f}"
        + ("." if measured else " if the securities are unrelated, which only their returns can show.")
    )
    broad = 2 * details.positive > len(twins)
    if broad and details.mean_sharpe > details.luck_sharpe + 1e-6:
        advice = "Trade the same parameters on all of them, not on the best one alone."
        if untried:
            advice = f"Run them on the {_others(untried)} of the family too."
        return _check("met", evidence, advice, details)
    chance_alone = math.hypot(transfer.error, transfer.echo / math.sqrt(trials.years[subject]))
    if 2 * details.positive < len(twins) or details.mean_sharpe < min(
        own / 2, _ONE_SIDED_5_PERCENT * chance_alone
    ):
        advice = "Treat it as a fit to one security. Choose one set of parameters for all of them together."
        return _check("broken", evidence, advice, details)
    advice = f"Run the same params on more securities, above all ones that don't move with {details.home!r}."
    return _check("unknown", evidence, advice, details)


def _results(labels: list[str], sharpes: Floats) -> list[UniverseResult]:
    spread = np.linspace(0, len(labels) - 1, min(len(labels), SHOWN)).round().astype(np.intp)
    shown = np.argsort(-sharpes, kind="stable")[spread]
    return [UniverseResult(universe=labels[each], sharpe=sharpes[each]) for each in shown]
