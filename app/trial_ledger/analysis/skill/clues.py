"""Gathers what the gauge reads of a search."""

import math

import numpy as np

from trial_ledger.analysis.skill.course import LEAST_VARIANCE, Clues, bar
from trial_ledger.analysis.skill.folding import fold
from trial_ledger.analysis.skill.foresight import leaps, makeup
from trial_ledger.analysis.skill.layout import layout
from trial_ledger.analysis.skill.prospects import prospects
from trial_ledger.analysis.skill.rhythm import rhythm
from trial_ledger.analysis.skill.surprises import signs
from trial_ledger.analysis.skill.survey import Survey
from trial_ledger.analysis.skill.traces import chasing, crowding, habits

_AMPLE_PERIODS = 1_260  # chance correlations are slight by then


def investigate(survey: Survey) -> tuple[Clues, float]:
    """The clues, and how often a fixed list seems to chase its winners as much."""
    course, blends, scores = survey.course, survey.blends, survey.scores
    rising = np.argsort(course.scores, kind="stable")
    unordered = fold(course.scores[rising], course.gram[np.ix_(rising, rising)], course.draws[rising]).best
    plain, climbed = survey.bars

    clues, chasing_p_value = chasing(course)
    clues |= habits(course) | crowding(course) | layout(course) | leaps(blends) | makeup(blends)
    clues |= prospects(course) | rhythm(*survey.run_up) | signs(*survey.opening)
    clues |= {
        "climb_gain": climbed - plain,
        "unordered_gain": bar(unordered) - bar(course.plain),
        "plain_bar": plain,
        "trials": math.log(len(scores)),
        "periods": math.log(min(survey.columns.rows, _AMPLE_PERIODS)),
        "score_mean": scores.mean(),
        "lowest": math.asinh(scores.min() + plain),
        "score_spread": scores.std() / (course.draws.std(axis=0).mean() + LEAST_VARIANCE),
        # A sample holds too few of the ingredients of a wide blend.
        "wide_blend_gain": min(survey.jumps.foretold[0], survey.jumps.rise[0]) if survey.long else 0,
    }
    return clues, chasing_p_value
