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
    blends = (traces if whole else traces_of(trials[_ingredients(scores, place)])).blends()
    blended = float(np.sum(blends[0] * _ramp(blends[1], 1.0, 2.0) * _ramp(blends[2], 0.25, 0.5)))

    chasing = np.maximum((traces.near_leader + traces.good_parents) / 2, traces.near_leader - 1.5)
    p_value = float(np.mean(chasing >= chasing[0] - 1e-3))
    belief = 1.0 if declared else float(_ramp(chasing[0], 0.0, 1.0))
    if not belief:
        return Adaptation(blended, p_value)

    plain, followed = (
        (traces.draws.max(axis=0), traces.followed.best) if whole else fold_long(columns, trials, histories)
    )
    climb = max(_bar(followed) - _bar(plain), 0)
    # Where every step opens a new direction, reflections turn that noise into slope, and the replay overshoots.
    rough = float(_ramp(math.log1p(traces.new_directions()), 2.6, 4.8))
    bred = float(_ramp(traces.breeding() - 1.5 * rough, -0.7, 1.0))
    family = 0.0
    if bred:
        half = traces.draws[:, : _DRAWS // 2]
        best = fold(traces.scores, traces.gram, half, _PARENTS).best
        family = max(_bar(best) - _bar(traces.followed.best[: _DRAWS // 2]), 0) * bred * (1.37 - rough)
    climb *= 1.07 - 0.25 * rough * (1 - 0.8 * bred)
    return Adaptation(belief * climb + max(belief * family, blended), p_value)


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
