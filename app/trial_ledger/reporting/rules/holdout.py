"""Looks at the data that a plan kept for one last test, and its figure corrected for their number."""

from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.rules.samples import FEWEST_PERIODS, Sample
from trial_ledger.analysis.skill.odds import LEVEL
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.returns import measure
from trial_ledger.reporting.rules.context import Context, chance, counted, moment
from trial_ledger.reporting.rules.plans import Scope
from trial_ledger.reporting.trials import Indices, Times, codes
from trial_ledger.schemas.rules import Holdout

NO_HOLDOUT = "No plan keeps data for a last test. Register one with `holdout_start`."


@dataclass(frozen=True)
class Looks:
    starts: Times  # for each trial, where its holdout starts; NaT if it has none
    trials: Indices  # those that reach into theirs, in the order in which they ran
    unplaced: int
    earliest: str

    @classmethod
    def of(cls, family: Family, covering: list[Scope]) -> Looks | None:
        held = [(start, scope) for scope in covering if (start := scope.holdout_start)]
        if not held:
            return None
        trials = family.trials
        starts = np.full(len(trials), np.datetime64("NaT", "us"))
        for start, scope in held:
            starts[scope.members] = np.fmin(starts[scope.members], np.datetime64(start, "us"))
        numbers, distinct = codes(trials.end)
        ends = np.array(distinct, "datetime64[us]")[numbers]
        undated = np.isnat(ends) & ~np.isnat(starts) & (trials.status != "failed")
        declared = {each["id"]: each["count"] for _, scope in held for each in scope.declarations}
        unplaced = int(undated.sum()) + sum(declared.values())
        return cls(starts, np.flatnonzero(ends >= starts), unplaced, min(start for start, _ in held))

    @property
    def trials_after_first(self) -> int:
        return int((~np.isnat(self.starts[self.trials[0] + 1 :])).sum()) if self.trials.size else 0


def holdout(family: Family, context: Context, looks: Looks) -> Holdout:
    trial = _tested(family, looks.trials)
    start = looks.earliest if trial is None else looks.starts[trial].item().isoformat()
    found = Holdout(start=start, looks=len(looks.trials), unplaced=looks.unplaced, summary="")
    sentences = [f"The holdout from {moment(start)} has had {counted(found.looks, 'look')}."]
    if not found.looks:
        sentences = [
            f"No dated returns reach into the holdout from {moment(start)}. "
            "When the research is over, log one trial that does."
        ]
    elif trial is None:
        sentences.append(
            "It has no figure: that takes a trial that can be judged, and a look by a complete one that "
            "still stands here. Log one."
        )
    else:
        sentences += _measure(found, family, context, trial)
    if looks.unplaced:
        sentences.append(
            f"{counted(looks.unplaced, 'trial')} without dated returns can't be placed, and may have seen it."
        )
    found.summary = " ".join(sentences)
    return found


def _tested(family: Family, looks: Indices) -> int | None:
    """The judged trial; failing that, its parameters run again; failing that, the best look."""
    trials, subject = family.trials, family.subject
    looks = np.intersect1d(looks, family.contenders, assume_unique=True)
    if subject is None or not looks.size:
        return None
    if subject in looks:
        return subject
    if params := trials.params[subject]:
        again = looks[[own == params for own in trials.params[looks].tolist()]]
        looks = again if again.size else looks
    return int(looks[trials.sharpe[looks].argmax()])


def _label(family: Family, trial: int) -> str:
    params = family.trials.params
    if trial == family.subject:
        return "The judged trial"
    rerun = params[trial] and params[trial] == params[family.subject]
    return "A run of the judged trial's parameters" if rerun else "The best trial that looked"


def _measure(found: Holdout, family: Family, context: Context, trial: int) -> list[str]:
    """Fills in the figures, and says them."""
    # Read again on its own: the family's rows may sum periods from both sides of the start.
    own = measure(family.trials.take(np.array([trial])), context.benchmarks, context.read_series).aligned
    assert own is not None
    returns, inside = own.matrix[:, 0].astype(np.float64), own.timestamps >= np.datetime64(found.start, "us")
    before, within = (
        Sample.of(returns[part & ~np.isnan(returns)], own.periods_per_year) for part in (~inside, inside)
    )
    found.trial, found.in_sample_sharpe = family.trials.id[trial], before.sharpe if before else None
    label = _label(family, trial)
    if within is None or within.periods < FEWEST_PERIODS:
        return [
            f"{label} has no figure in it: that takes {FEWEST_PERIODS} returns that vary. Log more of them."
        ]
    found.sharpe, found.years = within.sharpe, within.periods / own.periods_per_year
    found.corrected_sharpe, found.p_value = within.corrected(found.looks), within.p_value(found.looks)
    sentence = f"{label} has a Sharpe of {within.sharpe:.2f} in it"
    if before:
        sentence += f", against {before.sharpe:.2f} before it"
    if found.looks > 1:
        sentence += f". Corrected for the looks it is {found.corrected_sharpe:.2f}"
    outcome = "beats luck" if found.p_value <= LEVEL else "does not beat luck"
    if found.p_value <= LEVEL < within.p_value(found.looks + found.unplaced):
        outcome = "beats luck only if the undated trials never saw it"
    return [f"{sentence}, which {outcome} ({chance(found.p_value)})."]
