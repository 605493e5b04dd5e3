"""Rule 6: whether results steered the search, the use of the holdout or the choice of a benchmark."""

from functools import partial
from itertools import pairwise

from trial_ledger.analysis.skill.adaptation import Adaptation
from trial_ledger.chain.entries import Entry
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.rules.context import chance, check, counted, of_kind
from trial_ledger.reporting.rules.holdout import Looks
from trial_ledger.schemas.rules import Influence, RuleCheck

_check = partial(check, 6)


def influence(family: Family, chasing: float | None, looks: Looks | None) -> RuleCheck:
    searches = family.trials.search.tolist()
    details = Influence(
        chasing_p_value=chasing,
        declared_adaptive=searches.count("adaptive"),
        trials_after_look=looks.trials_after_first if looks else None,
    )
    faults = []
    if chasing is not None and Adaptation(chasing_p_value=chasing).evident:
        faults.append(
            f"Trials followed earlier winners more closely than a fixed list does ({chance(chasing)})."
        )
    elif details.declared_adaptive:
        faults.append(
            f"Earlier results steered {counted(details.declared_adaptive, 'trial')}, logged as adaptive."
        )
    if seen := _trials_before_new_benchmark(family):
        faults.append(f"The benchmark was replaced after {counted(seen, 'trial')} had run.")
    if details.trials_after_look:
        faults.append(
            f"{counted(details.trials_after_look, 'trial')} ran after the first look at the holdout."
        )
        advice = "The holdout is spent. Select one trial, and judge it on the returns that come after."
        return _check("broken", " ".join(faults), advice, details)
    if faults:
        advice = "Fix the list of trials in advance, or test the whole search with `ledger.test_search`."
        if seen:
            advice = "Luck passes against some benchmark. Read the report against the earlier one too."
        return _check("broken", " ".join(faults), advice, details)

    if chasing is not None:
        evidence = f"Trials followed earlier winners no more than a fixed list might ({chance(chasing)})."
    elif len(searches) > 1 and searches.count("fixed") == len(searches):
        evidence = (
            "Every trial was logged as part of a list fixed in advance, which the ledger takes on trust."
        )
    else:
        advice = "Log the returns of several trials in the order in which they ran, or state `search`."
        return _check(
            "unknown", "These trials don't show whether the search chased its results.", advice, details
        )
    if looks and looks.unplaced:
        evidence += f" But {counted(looks.unplaced, 'undated trial')} may have seen the holdout."
        return _check("unknown", evidence, "Log each trial's returns with their timestamps.", details)
    if looks:
        evidence += " None ran after a look at the holdout."
    return _check("met", evidence, "Keep choosing trials before you see their results.", details)


def _trials_before_new_benchmark(family: Family) -> int:
    pairs = pairwise(of_kind(family.entries, "benchmark"))
    replaced = [new["seq"] for old, new in pairs if _identity(old) != _identity(new)]
    return int((family.trials.seq < replaced[-1]).sum()) if replaced else 0


def _identity(benchmark: Entry) -> tuple[object, ...]:
    """Sent again under its name, a benchmark is only brought up to date."""
    return "returns" in benchmark, benchmark.get("name", benchmark.get("risk_free_rate"))
