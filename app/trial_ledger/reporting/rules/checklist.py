"""The part of a family's report that is about how the research was done."""

from typing import Any

from trial_ledger.reporting.family import Family
from trial_ledger.reporting.figures import Reasons
from trial_ledger.reporting.rules.bagging import bagging
from trial_ledger.reporting.rules.context import Context
from trial_ledger.reporting.rules.holdout import NO_HOLDOUT, Looks, holdout
from trial_ledger.reporting.rules.influence import influence
from trial_ledger.reporting.rules.plans import plan, scopes
from trial_ledger.reporting.rules.record import record
from trial_ledger.reporting.rules.scenarios import scenarios
from trial_ledger.reporting.rules.selections import selections
from trial_ledger.reporting.rules.universes import universes
from trial_ledger.schemas.verdict import Verdict


def checklist(family: Family, context: Context, verdict: Verdict, reasons: Reasons) -> dict[str, Any]:
    """The fields `rules`, `holdout` and `selections` of its FamilyReport."""
    covering = scopes(family, context)
    looks = Looks.of(family, covering)
    kept = holdout(family, context, looks) if looks else None
    if kept is None:
        reasons["holdout"] = NO_HOLDOUT
    rules = [
        universes(family, context, verdict.luck_sharpe),
        bagging(family),
        plan(family, context, covering, kept),
        record(family, context),
        scenarios(family),
        influence(family, verdict.chasing_p_value, looks),
    ]
    return {"rules": rules, "holdout": kept, "selections": selections(family, context)}
