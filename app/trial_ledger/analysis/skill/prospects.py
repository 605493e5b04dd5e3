"""What each trial could expect to add to the best score, given the results before it.

With no skill, these expectations add up to luck's best on average, however the trials were chosen. That
holds for searches that no replay describes, but one history measures it roughly.
"""

import math

import numpy as np
from scipy import special

from trial_ledger.analysis.skill.course import LEAST_VARIANCE, Clues, Course, bar

_STEPS = 0.25, 0.6  # the deviations of a surprise that part small, middling and large steps


def prospects(course: Course) -> Clues:
    foreseen, lead = course.forecast @ course.scores, course.scores[course.leader]
    deviation = np.sqrt(course.novelty + LEAST_VARIANCE**2)
    ahead = (foreseen - lead) / deviation
    expected = deviation * (ahead * special.ndtr(ahead) + np.exp(-(ahead**2) / 2) / math.sqrt(2 * math.pi))
    as_a_list = np.diff(np.maximum.accumulate(course.draws).mean(axis=1))
    step = np.searchsorted(_STEPS, deviation)
    small, middling, large = np.bincount(step, expected - as_a_list, 3)

    # Each trial stands to the draw's own leader as it stood to the real one.
    shared = np.vecdot(course.forecast, course.gram[course.leader])
    offers = course.new_parts + (foreseen - shared * lead).astype(np.float32)[:, None]
    best = course.draws[0].copy()
    for share, offer in zip(shared, offers, strict=True):
        np.maximum(best, share * best + offer, out=best)
    return {
        "small_prospects": small,
        "middling_prospects": math.asinh(middling),
        "large_prospects": math.asinh(large),
        "sure_prospects": np.maximum(foreseen - lead, 0).sum(),
        "small_steps": np.mean(step == 0),
        "large_steps": np.mean(step == 2),
        "promise_gain": bar(best) - bar(course.plain),
        "promise_spread": best.std(),
    }
