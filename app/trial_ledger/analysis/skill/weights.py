"""How much of a replay's gain counts, given the traces of the search.

A replay is exact only for a search that takes the same steps from whichever trial leads. The numbers here
correct it for the others. They were fitted together on the simulated searches of benchmarks/verdict, for
the most power at 5% false alarms on each. Change one only with that benchmark at hand.
"""

import math

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Indices
from trial_ledger.analysis.skill.traces import Traces

# Each ramp gives no weight at its first value and full weight at its second. A yes-or-no detector would
# let every search that it narrowly missed through uncorrected.
_CHASING = 0.4, 1.36
_BLEND_FORETOLD = 1.2, 2.2
_BLEND_MIXED = 0.5, 0.75
_BLEND_WEIGHT = 0.95
_LEAP_FORETOLD = 1.35, 2.35
_LEAP_LENGTH = 0.25, 0.45  # the standard error of what the leader alone does not foretell
_LEAP_MIXED = 0.3, 0.5
# A search that aims goes on aiming. In a fixed list, the next trials are foretold to lose as often as to win.
_LEAP_KEPT_UP, _FOLLOWING = (0.5, 1.15), 8
# A leap that is all blend gains as a blend does. One with a new part gains more than the draws show.
_LEAP_NOVELTY, _LEAP_WEIGHTS = (0.02, 0.15), (_BLEND_WEIGHT, 1.4)
# A replay finds a part of a leap's gain too, so beside one it counts for less.
CLIMB_BESIDE_LEAP = 0.8
# A sweep stays near its leader by accident, so that trace needs this many more standard deviations.
_LEADER_HANDICAP = 1.13
# The fitted searches reach no further than these, so the weights level off there.
_BREEDING, _NEAREST_LEADER = (-1, 3), 4
# Only so much of a climb, in standard errors, depends on the search's habits.
_EARLY_CLIMB = 2.0


def chasing(traces: Traces) -> Floats:
    """Evidence that results steered the search: for the real history, and then for each draw."""
    return np.maximum(traces.good_parents, traces.near_leader - _LEADER_HANDICAP)


def belief(evidence: float) -> float:
    return float(np.interp(evidence, _CHASING, (0, 1)))


def climbed_gain(traces: Traces, climb: float) -> float:
    """`climb` is the gain in a replay that follows the leader. The longer it is, the more it counts as is."""
    success, early = traces.records / (len(traces.scores) - 1), min(climb, _EARLY_CLIMB)
    # Every step that was kept banked some luck, and where most steps are kept, they bank it early.
    share = 0.596 + 0.15 * math.log1p(traces.records) - 0.87 * success
    correction = (
        1.92 * success
        # Steps from the leader itself carry all of their gain forward.
        + 0.38 * traces.focus()
        # Steps that were aimed gain more than the blind ones of a replay.
        + 0.11 * float(np.clip(traces.breeding(), *_BREEDING))
        # Reflections fall short on a slight climb, and overshoot on a larger one.
        - 0.31 * early
        - 0.044
    )
    return share * climb + early * float(np.clip(correction, -0.5, 0.6))


def parents_weight(traces: Traces) -> float:
    """For the further gain in a replay that keeps several parents."""
    directions, step = traces.roughness()
    weight = (
        0.37
        # A population that makes use of its parents keeps setting records.
        + 1.19 * math.log1p(traces.records)
        # A search that hugs its leader has no other parents.
        - 0.57 * min(traces.near_leader[0], _NEAREST_LEADER)
        # Where steps keep opening new directions, reflections mistake that noise for slope.
        - 0.27 * math.log1p(directions)
        - 1.48 * step
    )
    return float(np.clip(weight, 0, 1.2))


def blended_gain(traces: Traces) -> float:
    """What a blend of earlier trials was known to gain before it ran, which is no evidence of skill."""
    known, foretold, mixed = traces.blends()
    counted = np.interp(foretold, _BLEND_FORETOLD, (0, 1)) * np.interp(mixed, _BLEND_MIXED, (0, 1))
    return _BLEND_WEIGHT * float(known @ counted)


def leaps(traces: Traces, belief: float) -> tuple[Indices, Floats]:
    """The trials that were aimed far from the leader by many results at once, and the weight of each.

    A vote of the best signals is one, and so is the optimum of a model fitted to the results.
    """
    sight = traces.leap_foresight
    foretold, length = sight.beyond_leader(np.arange(len(sight.lead)))
    weight = np.interp(foretold, _LEAP_FORETOLD, (0, 1)) * np.interp(length, _LEAP_LENGTH, (0, 1))
    ahead = [np.convolve(each * length**2, np.ones(_FOLLOWING))[_FOLLOWING - 1 :] for each in (foretold, 1)]
    weight *= np.interp(ahead[0] / ahead[1], _LEAP_KEPT_UP, (0, 1))
    weight *= np.interp(sight.novelty, _LEAP_NOVELTY, _LEAP_WEIGHTS)
    steps = np.flatnonzero(weight)
    mixed = np.interp(sight.mixed(steps, traces.to_nearest), _LEAP_MIXED, (0, 1))
    weight = weight[steps] * np.maximum(mixed, belief)
    return steps[weight > 0], weight[weight > 0]
