"""Rule 6: whether results steered the search, the use of the holdout or the choice of a benchmark."""

from collections.abc import Iterator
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
    if faults := list(_faults(family, details)):
        return _check("broken", " ".join(fault for fault, _ in faults), faults[-1][1], details)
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


def _faults(family: Family, details: Influence) -> Iterator[tuple[str, str]]:
    """Each with its advice, the gravest last."""
    advice = "Fix the list of trials in advance, or test the whole search with `ledger.test_search`."
    if (chasing := details.chasing_p_value) is not None and Adaptation(chasing_p_value=chasing).evident:
        yield (
            f"Trials followed earlier winners more closely than a fixed list does ({chance(chasing)}).",
            advice,
        )
    elif steered := details.declared_adaptive:
        yield f"Earlier results steered {counted(steered, 'trial')}, logged as adaptive.", advice
    if seen := _trials_before_new_benchmark(family):
        advice = "Luck passes against some benchmark. Name the one that counts before the next trials."
        yield f"The benchmark was replaced after {counted(seen, 'trial')} had run.", advice
    if later := details.trials_after_look:
        advice = "The holdout is spent. Select one trial, and judge it on the returns that come after."
        yield f"{counted(later, 'trial')} ran after the first look at the holdout.", advice


def _trials_before_new_benchmark(family: Family) -> int:
    pairs = pairwise(of_kind(family.tally.entries, "benchmark"))
    replaced = [new["seq"] for old, new in pairs if _identity(old) != _identity(new)]
    return int((family.trials.seq < replaced[-1]).sum()) if replaced else 0


def _identity(benchmark: Entry) -> tuple[object, ...]:
    """Sent again under its name, a benchmark is only brought up to date."""
    return "returns" in benchmark, benchmark.get("name", benchmark.get("risk_free_rate"))
