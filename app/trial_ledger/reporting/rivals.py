"""Trials that a pick was made among, though they count elsewhere. Its verdict must allow for them."""

import numpy as np

from trial_ledger.reporting.evidence import Evidence
from trial_ledger.reporting.family import Family

UNLABELLED = "unlabelled"
"""The kind of a record that no chain holds: the `count` of a `family`'s trials that name no dataset."""
RIVALS = (
    "The verdict also allows for the trials that this one was picked from and that do not count here "
    "({:,}): those of a family that it has left, or of its family without a `dataset`."
)


def rivals(family: Family, evidence: Evidence) -> int:
    """Those of the families that the subject has left, and on a dataset those that name none."""
    elsewhere = [each["count"] for each in family.entries if each["kind"] == UNLABELLED]
    if family.subject is None or not any(each["kind"] == "move" for each in family.entries):
        return sum(elsewhere)
    whole = len(family.trials) == len(evidence.trials)
    own = evidence.overall.members if whole else evidence.families[family.name].members
    homes = [tally for tally in evidence.families.values() if own[family.subject] in tally.members]
    records = {(each.get("project"), each["id"]) for each in family.entries}
    elsewhere += [
        each["count"]
        for home in homes
        for each in home.entries
        if "count" in each and (each.get("project"), each["id"]) not in records
    ]
    return sum(elsewhere) + len(np.setdiff1d(np.concatenate([home.members for home in homes]), own))
