"""Rule 5: how a strategy, or a whole search, did on simulated histories."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trial_ledger.analysis.scenarios import permutation_p_value
from trial_ledger.analysis.skill.odds import LEVEL
from trial_ledger.chain.entries import Entry
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.rules.context import SHOWN, chance, check, counted, of_kind
from trial_ledger.schemas.rules import RuleCheck, Simulated
from trial_ledger.schemas.scenarios import ScenarioRun

FEWEST_HISTORIES = 19
"""With fewer, no p-value reaches 5%."""
_MOST_LOSING = 0.25
_check = partial(check, 5)


def scenario_run(entry: Entry) -> ScenarioRun:
    """What a `scenarios` entry shows."""
    sharpes, observed = np.array(entry["sharpes"], np.float64), entry.get("observed")
    finished = sharpes[~np.isnan(sharpes)]
    low, median, high = np.quantile(finished, [0.05, 0.5, 0.95]).tolist() if finished.size else [None] * 3
    shuffled = entry["method"] == "permutation"
    run = ScenarioRun(
        subject=entry["subject"],
        method=entry["method"],
        histories=len(sharpes),
        failed=len(sharpes) - len(finished),
        observed=observed,
        low=low,
        median=median,
        high=high,
        losing_share=1 - float((sharpes > 0).mean()),
        p_value=permutation_p_value(observed, sharpes) if shuffled and observed is not None else None,
        summary="",
    )
    run.summary = _summary(run)
    return run


def _summary(run: ScenarioRun) -> str:
    kind = "shuffled" if run.method == "permutation" else "resampled"
    histories = counted(run.histories, f"{kind} history", f"{kind} histories")
    if run.median is None:
        return f"The {run.subject} failed on every one of {histories}."
    whose = "the search's best Sharpe" if run.subject == "search" else "the strategy's Sharpe"
    text = f"On {histories}, {whose} ran from {run.low:.2f} to {run.high:.2f} (5th to 95th percentile)"
    if run.subject == "strategy":
        text += f" and made no money in {run.losing_share:.0%}"
    if run.p_value is not None:
        outcome = "beats them" if run.p_value <= LEVEL else "does not stand out"
        text += f"; the real history's {run.observed:.2f} {outcome} ({chance(run.p_value)})"
    return text + (f", with {counted(run.failed, 'failed run')} held against it." if run.failed else ".")


def _holds(run: ScenarioRun) -> bool:
    stands_out = run.p_value is not None and run.p_value <= LEVEL
    return stands_out or (run.subject == "strategy" and run.losing_share <= _MOST_LOSING)


def _without_failures(entry: Entry) -> ScenarioRun:
    return scenario_run(entry | {"sharpes": [sharpe for sharpe in entry["sharpes"] if sharpe is not None]})


def _standing(runs: list[ScenarioRun]) -> Iterator[ScenarioRun]:
    """One run of each kind, from `runs` with the newest first.

    Runs with the newest one's real Sharpe test the same thing, and some seed would pass. So the one with
    the most finished histories stands, and among equals one that fails.
    """
    for newest in {(run.subject, run.method): run for run in reversed(runs)}.values():
        tested = (newest.subject, newest.method, newest.observed)
        alike = (run for run in runs if (run.subject, run.method, run.observed) == tested)
        yield max(alike, key=lambda run: (run.histories - run.failed, not _holds(run)))


def scenarios(family: Family) -> RuleCheck:
    entries = of_kind(family.tally.entries, "scenarios")
    if family.subject is not None:
        entries = [entry for entry in entries if entry["family"] == family.trials.family[family.subject]]
    if not entries:
        advice = "Run `ledger.test_search` or `ledger.simulate` on your prices, or post a run to /scenarios."
        return _check("unknown", "No run on simulated histories is on record for the judged family.", advice)
    runs = [scenario_run(entry) for entry in reversed(entries)]
    details = Simulated(count=len(runs), runs=runs[:SHOWN])
    usable = [run for run in runs if run.histories - run.failed >= FEWEST_HISTORIES]
    if not usable:
        advice = f"Run it on at least {FEWEST_HISTORIES} histories, and better on 200."
        return _check("unknown", runs[0].summary, advice, details)
    telling = min(_standing(usable), key=lambda run: (_holds(run), run.subject != "search"))
    if not _holds(telling):
        if _holds(_without_failures(entries[-1 - runs.index(telling)])):
            return _check("unknown", telling.summary, "Mend the runs that failed, and run it again.", details)
        advice = "Don't trade on this backtest: it depends on the one path that history took."
        if telling.subject == "search":
            advice = (
                "The search finds as much where the order of prices means nothing. Don't trust its timing."
            )
        return _check("broken", telling.summary, advice, details)
    evidence = telling.summary
    if others := sum(not _holds(run) for run in usable):
        evidence += f" It did not hold up in {counted(others, 'other run')}."
    advice = "Run the test again whenever the search changes."
    if telling.subject == "strategy":
        advice = "This does not allow for how the strategy was picked. `ledger.test_search` does."
    return _check("met", evidence, advice, details)
