"""One small root finder, because importing scipy.optimize takes longer than a whole report."""

import math
from collections.abc import Callable

from trial_ledger.errors import InvalidInput

_TOLERANCE = 1e-12
_STEPS = 200
_NO_SOLUTION = "The formula has no solution within floating point at these inputs. Check their units."


def solve(
    rising: Callable[[float], float],
    target: float,
    *,
    start: float,
    step: float = 1.0,
    lowest: float = -math.inf,
    highest: float = math.inf,
) -> float:
    """The x at which a rising function equals `target`, or the bound beyond which that lies.

    The search walks from `start` in strides that begin at `step` and double.
    """

    def gap(x: float) -> float:
        value = float(rising(x)) - target if math.isfinite(x) else math.nan
        if math.isnan(value):
            raise InvalidInput(_NO_SOLUTION)
        return value

    near, near_gap = start, gap(start)
    stride = -step if near_gap > 0 else step
    while near_gap != 0:
        far = min(max(near + stride, lowest), highest)
        far_gap = gap(far)
        if (far_gap > 0) != (near_gap > 0):
            return _narrow(gap, near, near_gap, far, far_gap)
        if far == (lowest if stride < 0 else highest):
            return far
        near, near_gap, stride = far, far_gap, 2 * stride
    return near


def _narrow(gap: Callable[[float], float], a: float, fa: float, b: float, fb: float) -> float:
    """Chandrupatla's method: inverse quadratic steps where they are safe, and bisection elsewhere."""
    share = 0.5
    for _ in range(_STEPS):
        x = a + share * (b - a)
        fx = gap(x)
        if (fx > 0) == (fa > 0):
            c, fc = a, fa
        else:
            c, fc, b, fb = b, fb, a, fa
        a, fa = x, fx
        tolerance = _TOLERANCE * (1 + abs(a))
        if fa == 0 or abs(b - a) < 2 * tolerance:
            break
        xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
        if phi * phi < xi and (1 - phi) * (1 - phi) < 1 - xi:
            share = fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        else:
            share = 0.5
        margin = tolerance / abs(b - a)
        share = min(max(share, margin), 1 - margin)
    return a if abs(fa) < abs(fb) else b
