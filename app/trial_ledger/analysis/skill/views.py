"""The ways to see one set of trials: as one search, as a screen and its portfolios, or family by family."""

from dataclasses import dataclass, replace

import numpy as np

from trial_ledger.analysis.skill.adaptation import Adaptation, HeadStart, measure_adaptation
from trial_ledger.analysis.skill.columns import Indices
from trial_ledger.analysis.skill.course import bar
from trial_ledger.analysis.skill.field import Field
from trial_ledger.analysis.skill.odds import LEVEL
from trial_ledger.analysis.skill.portfolios import replay_portfolios

_MEASURED = 6  # other families; smaller ones are taken to gain as much as any
_NO_HEAD_START = HeadStart()


@dataclass(frozen=True)
class Record:
    """What is known of a search beside its returns."""

    adaptive: bool = False  # whether it was stated to be
    unseen: float = 0  # trials that have no returns, or are still to come
    unseen_kin: float = 0  # those of the subject's family
    lost: float = 0  # those that ran, in families that have returns
    head_start: HeadStart = _NO_HEAD_START
    families: Indices | None = None  # each trial's

    def gauged(self, field: Field, trials: Indices, subject: int, unseen: float) -> Adaptation:
        summed, spread = field.long_run
        seen = measure_adaptation(summed, trials, subject, spread, declared=self.adaptive)
        return seen.with_unseen(unseen / len(trials), self.head_start, declared=self.adaptive)


def strongest_view(field: Field, record: Record) -> Adaptation:
    """Pooled families may be one search, split up, or several that interleave."""
    views = [_as_one_search(field, record)]
    if record.families is not None and np.ptp(record.families):
        views.append(family_by_family(field, record, record.families))
    return Adaptation.strongest(views)


def _as_one_search(field: Field, record: Record) -> Adaptation:
    portfolios = replay_portfolios(field.long_run[0], field.trials, record.lost)
    picked = max(portfolios.bar - bar(field.best_scores), 0) if portfolios else 0
    if portfolios and portfolios.alone:
        best = int(portfolios.screen[field.columns.sharpe[portfolios.screen].argmax()])
        screened = record.gauged(field, portfolios.screen, best, record.unseen)
        return replace(screened, gain=screened.gain + picked, net_gain=screened.net_gain + picked)
    whole = record.gauged(field, field.trials, field.subject, record.unseen)
    return Adaptation.strongest([whole, Adaptation(picked, picked)]) if picked else whole


def family_by_family(field: Field, record: Record, family: Indices) -> Adaptation:
    """Each family's gain raises its own draws alone. `family` is that of each of the field's trials."""
    columns, trials = field.columns, field.trials
    kin, (summed, spread) = family == family[trials == field.subject], field.long_run
    own = record.gauged(field, trials[kin], field.subject, record.unseen_kin)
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
