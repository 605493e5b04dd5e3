"""What adapting gained a project, if each of its families was a search of its own."""

from dataclasses import dataclass, replace

import numpy as np

from trial_ledger.analysis.skill.adaptation import Adaptation, measure_adaptation
from trial_ledger.analysis.skill.columns import Indices
from trial_ledger.analysis.skill.field import Field
from trial_ledger.analysis.skill.odds import LEVEL

_MEASURED = 6  # other families; smaller ones are taken to gain as much as any


@dataclass(frozen=True)
class Families:
    numbers: Indices  # of each trial's family
    unseen_kin: float = 0  # trials of the subject's family that have no returns, or are still to come


def family_by_family(field: Field, families: Families, *, declared: bool) -> Adaptation:
    """Each family's gain raises its own draws alone. `families` speaks of the field's trials."""
    columns, trials, family = field.columns, field.trials, families.numbers
    kin, (summed, spread) = family == family[trials == field.subject], field.long_run
    own = measure_adaptation(summed, trials[kin], field.subject, spread, declared=declared)
    own = own.with_unseen(families.unseen_kin / kin.sum())
    if not (own.gain or own.net_gain):
        return own

    numbers, sizes = np.unique(family[~kin], return_counts=True)
    largest = numbers[np.argsort(-sizes, kind="stable")[:_MEASURED]]
    groups, gains = [trials[family == number] for number in largest], []
    for group in groups:
        best = int(group[columns.sharpe[group].argmax()])
        gains.append(measure_adaptation(summed, group, best, spread, declared=False).gain)
    groups += [trials[~kin & ~np.isin(family, largest)], trials[kin]]
    gains.append(max(own.gain, *gains))
    rivals = (np.intersect1d(group, field.rivals) for group in groups)
    draws = np.column_stack([field.draws(each, range(1)) for each in rivals])

    def rise(own_gain: float) -> float:
        plain, raised = (np.quantile(np.max(draws + by, axis=1), 1 - LEVEL) for by in (0, [*gains, own_gain]))
        return float(raised - plain)

    # Signs in one family speak for no other, so the project gets their credit only in that family's draws.
    return replace(own, gain=rise(own.gain), net_gain=rise(own.net_gain))
