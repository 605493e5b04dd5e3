"""The plans' budgets on a dataset. Each project spends its own, so they add up."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from trial_ledger.chain.entries import Entry
from trial_ledger.reporting.evidence import Evidence, Tally, largest_budgets
from trial_ledger.reporting.rules.context import of_kind


@dataclass(frozen=True)
class Share:
    """What bears on a dataset in one project, beside the entries that name it."""

    plans: list[Entry]
    unlabelled: Counter[str]  # for its families on the dataset, their trials that name none


def with_budgets(evidence: Evidence, shares: Mapping[str, Share], hidden: int) -> Evidence:
    """A plan names no dataset, so all of its budget may go to this one. `hidden` trials spend none of it."""
    budgets = {project: largest_budgets(share.plans) for project, share in shares.items()}
    if not any(budgets.values()):
        return evidence
    families, by_families = {}, Counter[str]()
    for name, tally in evidence.families.items():
        left = []
        for project, count in _by_project(evidence, tally).items():
            own, spent = budgets[project], count + shares[project].unlabelled[name]
            by_families[project] += max(own[name] - spent, 0)
            if budget := max(own[name], own[None]):
                left.append(max(budget - spent, 0))
        families[name] = _allowing(tally, sum(left)) if left else tally
    unspent = sum(
        max(budgets[project][None] - count - shares[project].unlabelled.total(), by_families[project])
        for project, count in _by_project(evidence, evidence.overall).items()
    )
    return replace(evidence, families=families, overall=_allowing(evidence.overall, unspent + hidden))


def _by_project(evidence: Evidence, tally: Tally) -> Counter[str]:
    counts = Counter[str](evidence.trials.project[tally.members].tolist())
    for declaration in of_kind(tally.entries, "declaration"):
        counts[declaration["project"]] += declaration["count"]
    return counts


def _allowing(tally: Tally, more: int) -> Tally:
    return replace(tally, budget=len(tally.members) + tally.declared + tally.unlabelled + more)
