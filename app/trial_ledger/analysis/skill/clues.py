"""Gathers what the gauge reads of a search."""

import math
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.course import LEAST_VARIANCE, Clues, Course, bar
from trial_ledger.analysis.skill.draws import noise
from trial_ledger.analysis.skill.folding import fold, fold_long, leaders
from trial_ledger.analysis.skill.foresight import leaps, makeup
from trial_ledger.analysis.skill.layout import layout
from trial_ledger.analysis.skill.traces import chasing, crowding, habits
from trial_ledger.analysis.skill.wide_blends import Jumps, greatest_jumps

_DRAWS = 256
_SEED = 1_000  # apart from those of the test's own draws
SAMPLE = 320  # trials whose correlations are all taken
_AMPLE_PERIODS = 1_260  # chance correlations are slight by then


@dataclass(frozen=True)
class Findings:
    clues: Clues
    chasing_p_value: float
    plain_bar: float  # of the same trials as a fixed list
    pairs: Singles  # the correlations among the sampled trials
    jumps: Jumps


def investigate(columns: Columns, trials: Indices, spread: float) -> Findings:
    histories, scores = noise(columns, _DRAWS, _SEED), columns.score[trials] / spread

    def course_of(places: Indices) -> Course:
        unit = columns.unit(trials[places])
        return Course(scores[places], unit @ unit.T, unit @ histories)

    if len(trials) > SAMPLE:
        course, blends = course_of(_outline(scores)), course_of(_ingredients(scores))
        plain, climbed = fold_long(columns, trials, histories)
    else:
        course = blends = course_of(np.arange(len(trials)))
        plain, climbed = course.plain, fold(scores, course.gram, course.draws).best
    rising = np.argsort(course.scores, kind="stable")
    unordered = fold(course.scores[rising], course.gram[np.ix_(rising, rising)], course.draws[rising]).best

    jumps = greatest_jumps(columns, trials, scores, histories)
    clues, chasing_p_value = chasing(course)
    clues |= habits(course) | crowding(course) | layout(course) | leaps(blends) | makeup(blends)
    clues |= {
        "climb_gain": bar(climbed) - bar(plain),
        "unordered_gain": bar(unordered) - bar(course.plain),
        "plain_bar": bar(plain),
        "trials": math.log(len(trials)),
        "periods": math.log(min(columns.rows, _AMPLE_PERIODS)),
        "score_mean": scores.mean(),
        "score_spread": scores.std() / (course.draws.std(axis=0).mean() + LEAST_VARIANCE),
        # A sample holds too few of the ingredients of a wide blend.
        "wide_blend_gain": 0 if blends is course else min(jumps.foretold[0], jumps.rise[0]),
    }
    pairs = np.concatenate([each.gram[np.tri(each.size, k=-1, dtype=np.bool_)] for each in {course, blends}])
    return Findings(clues, chasing_p_value, bar(plain), pairs, jumps)


def _outline(scores: Floats) -> Indices:
    """A sample of a long search: its records, the trials around the best, and an even spread."""
    best = int(scores.argmax())
    near = np.arange(max(best - SAMPLE // 5, 0), min(best + SAMPLE // 20, len(scores)))
    spaced = np.linspace(0, len(scores) - 1, SAMPLE // 2).astype(np.intp)
    return np.unique(np.concatenate([_records(scores), near, spaced]))


def _ingredients(scores: Floats) -> Indices:
    """What a record of a long search could have been blended from: the extremes of each stretch."""
    places, best = np.arange(len(scores)), int(scores.argmax())
    highs = [each[np.argsort(scores[each])[-8:]] for each in np.array_split(places, SAMPLE // 20)]
    lows = [each[np.argsort(scores[each])[:6]] for each in np.array_split(places, SAMPLE // 80)]
    before = places[max(best - SAMPLE // 10, 0) : best + 1]
    return np.unique(np.concatenate([_records(scores), before, *highs, *lows]))


def _records(scores: Floats) -> Indices:
    return np.unique(leaders(scores))[-SAMPLE // 5 :]
