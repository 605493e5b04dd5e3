"""What earlier results foretold of later trials. A blend of winners or a fitted optimum uses that."""

import math

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Indices, Singles
from trial_ledger.analysis.skill.course import LEAST_VARIANCE, RIDGE, Clues, Course

# A trial was aimed if this many standard errors were foretold of it.
_AIMED = 1.3
_FOLLOWING, _CHAINED = 8, 8
# A trial is an ingredient if it is this new, beside the newest.
_INGREDIENT = 0.3


def leaps(course: Course) -> Clues:
    """Trials that many results at once sent far from the leader."""
    forecast, lead = course.forecast, course.scores[course.leader]
    covariances, foreseen = forecast @ course.gram, forecast @ course.scores
    shared = covariances[course.later - 1, course.leader]
    # The standard error of what the leader alone does not foretell.
    variance = np.maximum(np.vecdot(covariances, forecast) - shared**2, 0) + LEAST_VARIANCE
    length, promise = np.sqrt(variance), foreseen - shared * lead
    foretold = promise / length
    mixed = 1 - (course.novelty + RIDGE) / (1 - np.maximum(course.to_nearest, 0) ** 2 + RIDGE)
    aim = np.clip(foretold - _AIMED, 0, 1) * np.clip(4 * length - 0.5, 0, 1)

    leap, best = int(promise[: max(course.best, 1)].argmax()), max(course.best - 1, 0)
    following = slice(leap, leap + _FOLLOWING)
    rises = aim[:, None] * np.maximum((foreseen - lead)[:, None] + course.new_parts, 0)
    reranked = _reranked(forecast[leap, : leap + 1], course.scores[: leap + 1], course.draws[: leap + 1])
    return {
        # Each draw leaps from its own leader. Leaps in different directions add up as their squares do.
        "leap_gain": course.rise(course.plain + np.linalg.norm(rises, axis=0)),
        "blend_gain": course.rise(reranked + course.new_parts[leap]),
        "chain_gain": course.rise(_chained(course, np.union1d(np.argsort(-promise)[:_CHAINED], best))),
        "leap_foretold": foretold[leap],
        "leap_length": length[leap],
        "leap_novelty": math.sqrt(course.novelty[leap]),
        "leap_mixed": mixed[leap] - mixed[: max(leap, 1)].mean(),
        "leap_place": leap / course.size,
        # A search that aims goes on aiming. In a fixed list, as many are foretold to lose as to win.
        "foretold_next": np.average(foretold[following], weights=variance[following]),
        "foretold_all": np.average(foretold, weights=variance),
        "aimed_blends": math.log1p(aim @ np.maximum(mixed, 0)),
        "best_length": length[best],
    }


def makeup(course: Course) -> Clues:
    """The best trial as a sum of the surprises of those before it. A search keeps the pleasant ones."""
    parts, surprises = course.root[course.best], course.surprises
    novelty = np.concatenate([[1], course.novelty])
    ingredients = novelty >= _INGREDIENT * course.novelty.max()
    weights, real, drawn = parts[ingredients], surprises[ingredients, 0], surprises[ingredients, 1:]
    rest = parts[~ingredients] @ surprises[~ingredients, 1:]
    size = math.sqrt(weights @ weights + LEAST_VARIANCE)
    return {
        "makeup_gain": course.rise(_reranked(weights, real, drawn) + rest),
        "makeup_aligned": weights @ real / size / math.sqrt(real @ real + LEAST_VARIANCE),
        "makeup_spread": math.log1p(np.abs(weights).sum() / size),
        "makeup_reach": math.log(np.abs(parts).sum()),
        "makeup_pleasant": parts @ np.tanh(10 * surprises[:, 0]),
        "best_explained": math.log(np.sum(course.whiten[:, course.best] ** 2)),
    }


def _chained(course: Course, steps: Indices) -> Singles:
    """Each draw's best of these later trials, if each is rebuilt in turn and may serve in the next."""
    draws = course.draws.copy()
    # No mix of earlier trials can score more than the length of their surprises.
    reach = np.sqrt(np.cumsum(course.surprises[:, 1:] ** 2, axis=0))
    for step in steps:
        earlier = slice(step + 1)
        mixed = _reranked(course.forecast[step, earlier], course.scores[earlier], draws[earlier])
        draws[step + 1] = np.minimum(mixed, reach[step]) + course.new_parts[step]
    return np.asarray(draws[steps + 1].max(axis=0))


def _reranked(weights: Singles, real: Singles | Floats, drawn: Singles) -> Singles:
    """Each draw's weighted sum, if its own best had the weight of the real best, and so on down."""
    return np.asarray(weights[np.argsort(real, kind="stable")] @ np.sort(drawn, axis=0))
