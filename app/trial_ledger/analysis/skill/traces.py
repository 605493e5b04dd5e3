"""The traces that a search leaves when it follows its own results.

Evidence is the real history's distance from histories with no skill, in their standard deviations.
"""

import math

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Indices, Singles
from trial_ledger.analysis.skill.course import (
    LEAST_VARIANCE,
    RIDGE,
    Clues,
    Course,
    log_distance,
    nearest_earlier,
)
from trial_ledger.analysis.skill.folding import leaders

# A sweep stays near its leader by accident, so that trace needs this many more standard deviations.
_LEADER_HANDICAP = 1.13
_BACKWARD_DRAWS = 96


def chasing(course: Course) -> tuple[Clues, float]:
    """Whether trials were built on earlier winners; and how often a fixed list seems to be, as much."""
    scores, near = course.histories, course.to_nearest[:, None]
    beyond_parent = course.forecast @ scores - near * scores[course.nearest]
    traces = _traces(scores, course.gram, course.nearest)
    traces["uphill_step"] = np.asarray(beyond_parent / np.sqrt(1 + 2 * RIDGE - near**2))
    # A short climb at the end of a long list, or beside other searches, shows only in its own trials.
    kin = np.maximum(course.gram[course.best, 1:], 0) ** 4 + LEAST_VARIANCE
    spans = {
        "all": np.ones_like(kin),
        "late": (course.later.astype(np.float32) / course.size) ** 4,
        "kin": kin,
    }
    evidence = {f"{name}_{span}": _standard(spans[span] @ traces[name]) for name in traces for span in spans}
    clues: Clues = {name: each[0] for name, each in evidence.items()}
    clues |= {f"{name}_mean": traces[name][:, 0].mean() for name in ("good_parent", "good_result")}
    # A real edge in a fixed list leaves the same traces when the list is read backwards. A search does not.
    reverse = course.gram[::-1, ::-1]
    backwards = _traces(scores[::-1, : 1 + _BACKWARD_DRAWS].copy(), reverse, nearest_earlier(reverse))
    clues |= {f"{name}_backwards": _standard(trace.sum(axis=0))[0] for name, trace in backwards.items()}
    either = np.maximum(evidence["good_parent_all"], evidence["near_leader_all"] - _LEADER_HANDICAP)
    return clues, float(np.mean(either >= either[0] - 1e-3))  # ties, to single precision


def _traces(scores: Singles, gram: Singles, nearest: Indices) -> dict[str, Singles]:
    """For each trial but the first, in each history."""
    count = np.arange(1, len(scores), dtype=np.float32)[:, None]
    running = np.tri(len(count), dtype=np.float32) / count
    mean = running @ scores[:-1]
    spread = np.sqrt(np.maximum(running @ scores[:-1] ** 2 - mean**2, 0)) + 2 * RIDGE
    return {
        "near_leader": -np.take_along_axis(log_distance(gram[1:]), leaders(scores)[:-1], axis=1),
        "good_parent": np.tanh((scores[nearest] - mean) / spread),
        "good_result": np.tanh((scores[1:] - mean) / spread),
    }


def habits(course: Course) -> Clues:
    """How the search chose the trial to vary. A grid keeps one rhythm, and a climb has few parents."""
    nearest, lag = course.nearest, course.later - course.nearest
    records = np.unique(leaders(course.scores))
    strides = np.sqrt(np.maximum(2 - 2 * course.gram[records[1:], records[:-1]], 0))
    to_leader = course.gram[course.later, course.leader]
    return {
        "from_leader": np.mean(nearest == course.leader),
        "from_previous": np.mean(lag == 1),
        "same_lag": np.mean(lag[1:] == lag[:-1]),
        "same_parent": np.mean(nearest[1:] == nearest[:-1]),
        "parents": len(np.unique(nearest)) / len(nearest),
        "focus": np.exp(log_distance(course.to_nearest) - log_distance(to_leader)).mean(),
        "records": math.log(len(records)),
        "path": math.log1p(strides[strides < 1].sum()),
        "best_place": course.best / course.size,
        "rank_trend": np.corrcoef(np.argsort(course.scores, kind="stable"), np.arange(course.size))[0, 1],
        "rising": np.mean(np.diff(course.scores) > 0),
    }


def crowding(course: Course) -> Clues:
    """Whether trials crowd around good results. This shows even where the order of the trials is lost."""
    others = course.gram - 2 * np.eye(course.size, dtype=np.float32)
    neighbour, closeness = others.argmax(axis=1), others.max(axis=1)
    pull = np.maximum(closeness, 0) / np.sqrt(2 + 2 * RIDGE - 2 * closeness)
    level, novel = course.whiten.sum(axis=1), np.concatenate([[1], course.novelty]) ** 2
    novel /= novel.sum()

    def contrast(weights: Floats | Singles) -> float:
        return float(
            weights @ course.scores / math.sqrt(abs(weights @ course.gram @ weights) + LEAST_VARIANCE)
        )

    def slope(measure: Floats | Singles) -> float:
        """Of the scores on a measure of the trials, by generalised least squares, in standard errors."""
        white = course.whiten @ measure
        white -= level * (level @ white) / (level @ level)
        return float(white @ course.whiten @ course.scores / math.sqrt(white @ white + LEAST_VARIANCE))

    return {
        "hubs_win": contrast(np.bincount(neighbour, pull, course.size) - pull),
        "close_win": contrast(log_distance(closeness).mean() - log_distance(closeness)),
        "crowded_win": slope(np.log((np.maximum(course.gram, 0) ** 8).sum(axis=1) + LEAST_VARIANCE)),
        "later_win": slope(np.arange(course.size) / course.size),
        "best_distance": log_distance(closeness)[course.best],
        # An edge lifts a wide hill, and luck a narrow peak.
        "peak_width": math.log(novel @ np.exp(2.5 * (course.scores - course.scores.max())) + 1e-9),
    }


def _standard(values: Singles) -> Floats:
    return np.asarray((values - values[1:].mean()) / (values[1:].std() + LEAST_VARIANCE), np.float64)
