"""How much a search gained by following its own results.

A replay measures the gain. The traces decide how much of it counts, by degrees: a yes-or-no detector
would let every search that it narrowly missed through uncorrected. The constants were fitted to simulated
searches, for a level of 5% on each; benchmarks/verdict checks them on others.
"""

import math
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.draws import noise
from trial_ledger.analysis.skill.folding import fold, fold_long, leaders
from trial_ledger.analysis.skill.traces import Traces

_DRAWS = 256
_SEED = 1_000
_SAMPLE = 320
_PARENTS = 5
_EVIDENT_P_VALUE = 0.025
_MOST_GROWTH = 3.0
# A correlation, in standard errors, that chance alone does not reach.
_UNRELATED = 5.5


@dataclass(frozen=True)
class Adaptation:
    gain: float = 0.0  # in standard errors, at the 95th percentile of luck's best
    chasing_p_value: float | None = None

    @property
    def evident(self) -> bool:
        return self.chasing_p_value is not None and self.chasing_p_value <= _EVIDENT_P_VALUE

    @classmethod
    def strongest(cls, views: list["Adaptation"]) -> "Adaptation":
        """Of several ways to group the same trials."""
        chasing = [view.chasing_p_value for view in views if view.chasing_p_value is not None]
        return cls(max(view.gain for view in views), min(len(chasing) * min(chasing), 1) if chasing else None)

    def gain_with(self, unseen_share: float) -> float:
        """Steps that were not logged, or are still to come, add to a climb as the root of their number."""
        return self.gain * min(math.sqrt(1 + unseen_share), _MOST_GROWTH)


def measure_adaptation(
    columns: Columns, trials: Indices, subject: int, spread: float, *, declared: bool
) -> Adaptation:
    """`trials` vary and are in run order. `spread` is the standard deviation of a score with no skill."""
    if len(trials) < 3:
        return Adaptation()
    histories = noise(columns, _DRAWS, _SEED)

    def traces_of(some: Indices) -> Traces:
        unit = columns.unit(some)
        return Traces(columns.score[some] / spread, unit @ unit.T, unit @ histories)

    scores, place = columns.score[trials], int(np.argmax(trials == subject))
    whole = len(trials) <= _SAMPLE
    traces = traces_of(trials if whole else trials[_course(scores, place)])
    known, evidence, mixed = (traces if whole else traces_of(trials[_ingredients(scores, place)])).blends()
    # What a blend of earlier trials was known to gain is no evidence of skill.
    blended = 1.05 * float(np.sum(known * _ramp(evidence, 1.2, 2.2) * _ramp(mixed, 0.5, 0.75)))

    chasing = np.maximum(0.25 * traces.near_leader + 0.75 * traces.good_parents, traces.near_leader - 1.25)
    p_value = float(np.mean(chasing >= chasing[0] - 1e-3))
    belief = 1.0 if declared else float(_ramp(chasing[0], 0.05, 1.0))
    if not belief or traces.closeness() < min(_UNRELATED / math.sqrt(columns.rows), 0.2):
        return Adaptation(blended, p_value)

    plain, followed = (
        (traces.draws.max(axis=0), traces.followed.best) if whole else fold_long(columns, trials, histories)
    )
    climbed, bred = _weigh(traces, max(_bar(followed) - _bar(plain), 0))
    return Adaptation(belief * climbed + max(belief * bred, blended), p_value)


def _weigh(traces: Traces, climb: float) -> tuple[float, float]:
    """The gain from following the leader, and the further gain from breeding several good trials.

    Where steps keep opening new directions, reflections turn that noise into slope and the replay overshoots.
    """
    directions, step = traces.roughness()
    wide = float(_ramp(math.log1p(directions), 2.7, 5.6))
    rough = (wide + float(_ramp(step, 0.12, 0.57))) / 2
    breeding = float(_ramp(traces.breeding() - 3.35 * rough, -1.25, 1.2))
    climb *= 1.04 - 0.3 * wide * (1 - 1.5 * breeding)
    if not breeding:
        return climb, 0.0
    half = _DRAWS // 2
    parents = fold(traces.scores, traces.gram, traces.draws[:, :half], _PARENTS)
    return climb, max(_bar(parents.best) - _bar(traces.followed.best[:half]), 0) * breeding * (
        1.2 - 0.94 * rough
    )


def _course(scores: np.ndarray, subject: int) -> Indices:
    """A sample of a long search: its records, the trials around the subject, and an even spread."""
    near = np.arange(max(subject - _SAMPLE // 4, 0), min(subject + _SAMPLE // 16, len(scores)))
    spaced = np.linspace(0, len(scores) - 1, _SAMPLE * 5 // 8).astype(np.intp)
    return np.unique(np.concatenate([_records(scores), near, spaced]))


def _ingredients(scores: np.ndarray, subject: int) -> Indices:
    """The trials from which a record of a long search could have been blended."""
    ranked = np.argsort(scores, kind="stable")
    before = np.arange(max(subject - 24, 0), subject + 1)
    return np.unique(np.concatenate([_records(scores), before, ranked[:16], ranked[-128:]]))


def _records(scores: np.ndarray) -> Indices:
    return np.unique(leaders(scores))[-_SAMPLE // 4 :]


def _bar(best: Singles) -> float:
    """The 95th percentile. From the moments, which are steadier than the tail of so few draws."""
    return float(best.mean() + 1.72 * best.std())


def _ramp(value: float | np.ndarray, low: float, high: float) -> np.ndarray:
    return np.clip((np.asarray(value) - low) / (high - low), 0, 1)
