"""Rule 3: the plans that cover a family's trials, and how the research departed from them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from trial_ledger.analysis.domains import Mask
from trial_ledger.chain.entries import Entry
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.rules.context import SHOWN, Context, check, counted, moment, of_kind
from trial_ledger.reporting.trials import Indices
from trial_ledger.schemas.rules import Holdout, PlanKept, RuleCheck

# A plan is timed by the ledger's clock, and a trial by its sender's.
CLOCK_SLACK = np.timedelta64(60, "s")
_check = partial(check, 3)


@dataclass(frozen=True)
class Scope:
    """The plans of one family, or of the project for None, and the trials at hand that they cover."""

    family: str | None
    plans: list[Entry]  # oldest first, without those replaced before any trial ran
    members: Indices
    declarations: list[Entry]

    @property
    def title(self) -> str:
        return "The project's plan" if self.family is None else f"The plan of {self.family!r}"

    @property
    def holdout_start(self) -> str | None:
        return min((plan["holdout_start"] for plan in self.plans if "holdout_start" in plan), default=None)


def scopes(family: Family, context: Context) -> list[Scope]:
    """The project's scope, if it has one, comes first."""
    plans: dict[str | None, list[Entry]] = defaultdict(list)
    for plan in of_kind(family.tally.entries, "plan"):
        plans[plan.get("family")].append(plan)
    if not plans:
        return []
    declarations = of_kind(family.tally.entries, "declaration")
    found = []
    for name in sorted(plans, key=lambda name: name is not None):
        own = [each for each in declarations if name in (None, each["family"])]
        members = np.arange(len(family.trials)) if name is None else context.ever_in(name, family)
        scope = Scope(name, plans[name], members, own)
        while len(scope.plans) > 1 and not _ran_before(family, scope, scope.plans[1]):
            del scope.plans[0]
        if name is None or scope.members.size or own or not family.count:
            found.append(scope)
    return found


def _earlier(family: Family, members: Indices, plan: Entry) -> Mask:
    registered = np.datetime64(plan["recorded_at"], "us")
    trials = family.trials
    return np.asarray(
        (trials.seq[members] < plan["seq"]) | (trials.ran_at[members] < registered - CLOCK_SLACK)
    )


def _ran_before(family: Family, scope: Scope, plan: Entry) -> int:
    declared: int = sum(each["count"] for each in scope.declarations if each["seq"] < plan["seq"])
    return int(_earlier(family, scope.members, plan).sum()) + declared


def plan(family: Family, context: Context, covering: list[Scope], holdout: Holdout | None) -> RuleCheck:
    if not covering:
        advice = "Register a plan before the next trials: a hypothesis, a trial budget and a holdout."
        return _check("unknown", "No plan is on record.", advice)
    departures = [*_unplanned(family, covering)]
    for scope in covering:
        departures += [*_changes(family, scope), *_overspent(scope, context)]
    if holdout and holdout.looks > 1:
        departures.append(f"The holdout was kept for one test, and {holdout.looks:,} trials reached into it.")
    judged = None if family.subject is None else family.trials.family[family.subject]
    nearest = next((scope for scope in covering if scope.family == judged), covering[0])
    details = PlanKept(
        hypothesis=nearest.plans[-1]["hypothesis"],
        registered_at=min(scope.plans[0]["recorded_at"] for scope in covering),
        budget=family.tally.budget,
        holdout_start=holdout.start if holdout else None,
        departures=departures[:SHOWN],
    )
    if departures:
        more = f" There is more: {counted(len(departures) - 2, 'departure')}." if len(departures) > 2 else ""
        advice = (
            "Treat these results as exploration. Test the idea under a new plan, on data it has not seen."
        )
        return _check("broken", " ".join(departures[:2]) + more, advice, details)
    registered = f"A plan was registered on {moment(details.registered_at)}"
    if not family.count:
        return _check("unknown", f"{registered}, and no trial has run yet.", "Log its trials.", details)
    if family.tally.budget is None:
        advice = "Give the next plan a trial budget, which makes the verdict safe to watch."
        return _check("met", f"{registered}, before the first trial. It sets no budget.", advice, details)
    evidence = (
        f"{registered}, before the first trial, and its budget is kept. "
        f"{family.count:,} of the {family.tally.budget:,} trials that the verdict allows for have run."
    )
    advice = "Keep within the budget: the verdict allows for all of it, so it is safe to watch."
    return _check("met", evidence, advice, details)


def _unplanned(family: Family, covering: list[Scope]) -> Iterator[str]:
    """Trials that ran before their plan. A family's own plan, if it came first, excuses a late project's."""
    late, planned = np.zeros((2, len(family.trials)), np.bool_)
    for scope in reversed(covering):
        members = np.flatnonzero(~planned) if scope.family is None else scope.members
        late[members] |= _earlier(family, members, scope.plans[0])
        planned[members] = True
    first = {scope.family: scope.plans[0]["seq"] for scope in covering}
    before, outside = int(late.sum()), int((~planned).sum())
    for declaration in of_kind(family.tally.entries, "declaration"):
        if (registered := first.get(declaration["family"], first.get(None))) is None:
            outside += declaration["count"]
        elif declaration["seq"] < registered:
            before += declaration["count"]
    if before:
        yield f"The plan was registered after {counted(before, 'trial')} had run."
    if outside:
        yield f"No plan covers {counted(outside, 'trial')} of other families."


def _changes(family: Family, scope: Scope) -> Iterator[str]:
    for old, new in pairwise(scope.plans):
        if changes := list(_differences(old, new)):
            ran = counted(_ran_before(family, scope, new), "trial")
            yield f"{scope.title} was changed after {ran}: {', and '.join(changes)}."


def _differences(old: Entry, new: Entry) -> Iterator[str]:
    if old["hypothesis"] != new["hypothesis"]:
        yield "its hypothesis was rewritten"
    was, now = old.get("budget"), new.get("budget")
    if was and now and was != now:
        yield f"its budget was {'raised' if now > was else 'cut'} from {was:,} to {now:,}"
    elif was != now:
        yield f"its budget of {was or now:,} was {'dropped' if was else 'added'}"
    was, now = old.get("holdout_start"), new.get("holdout_start")
    if was != now:
        yield f"its holdout was {'dropped' if not now else 'moved' if was else 'added'}"


def _overspent(scope: Scope, context: Context) -> Iterator[str]:
    budget = next((plan["budget"] for plan in scope.plans if "budget" in plan), None)
    if budget and (spent := context.spent(scope.family)) > budget:
        yield f"{scope.title} allowed {counted(budget, 'trial')}, and {spent:,} ran."
