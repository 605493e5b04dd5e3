"""How the trials lie among each other: the room that a search had in which to get lucky."""

import math

import numpy as np

from trial_ledger.analysis.skill.course import LEAST_VARIANCE, Clues, Course, log_distance


def layout(course: Course) -> Clues:
    gram, quarter = course.gram, max(course.size // 4, 2)
    variances = np.maximum(np.linalg.eigvalsh(gram)[::-1], 0)
    steps, relatives = log_distance(course.to_nearest), np.vecdot(gram, gram)
    clues: Clues = {
        "novelty": math.sqrt(course.novelty.mean()),
        "step": steps.mean(),
        "step_spread": steps.std(),
        "least_correlation": gram.min(),
        "mean_correlation": gram.mean(),
        "early_correlation": gram[:quarter, :quarter].mean(),
        "late_correlation": gram[-quarter:, -quarter:].mean(),
        "best_correlation": gram[course.best].mean(),
        "best_relatives": math.log((relatives[course.best] + 1) / (np.median(relatives) + 1)),
    }
    for least in (0.3, 0.03):
        clues[f"directions_over_{least}"] = math.log1p(np.sum(variances / (variances + least)))
    for first in (2, 16):
        clues[f"variance_past_{first}"] = math.log(variances[first:].sum() / course.size + LEAST_VARIANCE)
    return clues
