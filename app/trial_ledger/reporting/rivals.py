"""Trials that a pick was made among, though they count elsewhere. Its verdict must allow for them."""

import numpy as np

from trial_ledger.reporting.evidence import Evidence, Tally
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.rules.context import of_kind

RIVALS = (
    "The verdict also allows for the trials that this one was picked from and that do not count here "
    "({:,}): those of a family that it has left, or of its family without a `dataset`."
)


def rivals(family: Family, evidence: Evidence) -> int:
    """Those of the families that the subject has left, and on a dataset those that name none."""
    own = family.tally
    if not (left := _left(family, evidence)):
        return own.unlabelled
    logged = np.unique(np.concatenate([each.members for each in (own, *left)]))
    unlogged = own.unlabelled + sum(each.declared + each.unlabelled for each in left)
    return len(logged) - len(own.members) + unlogged


def largest_budget(family: Family, evidence: Evidence) -> int | None:
    """A move does not take the subject out of the budget under which it was found."""
    return max(each.budget or 0 for each in (family.tally, *_left(family, evidence))) or None


def _left(family: Family, evidence: Evidence) -> list[Tally]:
    own = family.tally
    if family.subject is None or own is evidence.overall or not of_kind(own.entries, "move"):
        return []
    subject = own.members[family.subject]
    return [each for each in evidence.families.values() if each is not own and subject in each.members]
