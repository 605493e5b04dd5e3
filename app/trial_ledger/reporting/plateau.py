"""Whether a trial's result survives a small change: of all its parameters, and of each alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from trial_ledger.analysis.domains import Floats, Mask, require
from trial_ledger.reporting.parameters import Landscape, Parameter, influence
from trial_ledger.schemas.figures import Plateau

_SHOWN_PARAMETERS = 12
_LEAST_TRIALS = 5
_NEAREST = 8
_KEPT = 0.5
# How often noise may make a knife edge of any of the parameters.
_LEVEL = 0.01
# Off a grid, a small change is from one to two times this share of a parameter's range.
_SMALL = 0.075
# A grid has at most this many values on an axis, or gaps that differ by at most this factor.
_LISTED, _UNEVEN = 20, 20
# Of a step in the most influential parameter, what one in an inert parameter counts for.
_LEAST_WEIGHT = 0.03


@dataclass(frozen=True)
class _Edge:
    name: str
    beside: Floats  # the Sharpes of the trials a step to either side


def plateau(landscape: Landscape) -> Plateau:
    parameters, own = landscape.parameters, float(landscape.sharpes[landscape.subject])
    require(
        any(parameter.numeric for parameter in parameters) and len(landscape.sharpes) >= _LEAST_TRIALS,
        f"It needs {_LEAST_TRIALS} trials that differ in a numeric parameter. Log each trial's params.",
    )
    require(own > 0, "The trial's Sharpe ratio is not above zero, so it has nothing to keep.")
    around = _Surroundings(landscape)
    neighbours, edges = around.neighbours(), list(around.knife_edges())
    if not edges and np.median(neighbours) < _KEPT * own:
        edges = list(around.steep_axes())
    neighbours = edges[0].beside if edges else neighbours
    median = float(np.median(neighbours))
    retention = median / max(own, 1e-12)
    names = [edge.name for edge in edges[:_SHOWN_PARAMETERS]]
    return Plateau(
        shape="plateau" if retention >= _KEPT else "spike",
        knife_edges=names,
        neighbours=len(neighbours),
        neighbour_sharpe=median,
        retention=retention,
        parameters=[parameter.name for parameter in parameters[:_SHOWN_PARAMETERS]],
        summary=_summary(len(neighbours), median, own, retention, names),
    )


def _summary(count: int, median: float, own: float, retention: float, edges: list[str]) -> str:
    along = f" along {edges[0]}" if edges else ""
    nearest = (
        f"nearest trial{along} has a" if count == 1 else f"{count:,} nearest trials{along} have a median"
    )
    found = f"Its {nearest} Sharpe of {median:.2f} against its {own:.2f}"
    if retention >= _KEPT:
        return f"{found}, so it sits on a plateau."
    change = f" of {' or '.join(edges[:3])}" if edges else ""
    return f"{found}, so it is a spike: a small change{change} loses most of it."


class _Surroundings:
    """Distances from the subject. Arrays have one item a trial."""

    def __init__(self, landscape: Landscape) -> None:
        self.parameters, self.sharpes = landscape.parameters, landscape.sharpes
        self.subject = landscape.subject
        # A random search has more values on an axis than a grid of its size would.
        self.scattered = math.prod(len(each.values) for each in self.parameters) > 4 * len(self.sharpes)
        # Trials that differ only in what hardly matters are alike, however many steps apart.
        effects = np.maximum([influence(each, self.sharpes) for each in self.parameters], 0)
        self.weights = np.maximum(effects / max(effects.max(), 1e-300), _LEAST_WEIGHT)

    def neighbours(self) -> Floats:
        """The Sharpes of the nearest trials in all the parameters."""
        distances = self._distances(weighted=self.scattered)
        others = np.flatnonzero(distances > 0)
        nearest = min(2 * len(self.parameters), _NEAREST, len(others))
        reach = np.partition(distances[others], nearest - 1)[nearest - 1]
        return np.asarray(self.sharpes[others[distances[others] <= reach * (1 + 1e-9)]])

    def knife_edges(self) -> Iterator[_Edge]:
        """Like trials are compared: some that share the subject's value, and some a step to each side.

        The subject is in neither group, as it was picked for its luck.
        """
        distances, own = self._distances(weighted=True), self.sharpes[self.subject]
        alike = np.arange(len(distances)) != self.subject
        for parameter, weight in zip(self.parameters, self.weights, strict=True):
            if (steps := self._small_steps(parameter)) is None:
                continue
            apart = distances - weight * np.square(self._offsets(parameter))
            if not (level := alike & (np.abs(steps) < 1)).any():
                continue
            same = self._nearest(apart + np.square(steps), level)
            bands = (alike & _band(steps), alike & _band(-steps))
            sides = [self._nearest(apart, band) for band in bands if band.any()]
            # One good side makes it the rim of a plateau. And off a grid, some of a side's trials
            # lose by their other parameters, so it takes three in four.
            bar = _KEPT * min(own, np.median(same))
            lost = sides and all(np.quantile(side, 0.75) < bar for side in sides)
            if lost and _beyond_noise(same, sides, _LEVEL / len(self.parameters)):
                yield _Edge(parameter.name, np.concatenate(sides))
                # Or an inert parameter could take the blame for the trials that fell off this edge.
                alike = level

    def steep_axes(self) -> Iterator[_Edge]:
        """For a spike: the parameters of which a step to either side, with no other change, loses."""
        changed = sum(each.positions != each.positions[self.subject] for each in self.parameters)
        for parameter in self.parameters:
            if (steps := self._small_steps(parameter)) is not None:
                beside = self.sharpes[(_band(steps) | _band(-steps)) & (changed == 1)]
                if beside.size and beside.max() < _KEPT * self.sharpes[self.subject]:
                    yield _Edge(parameter.name, beside)

    def _nearest(self, distances: Floats, among: Mask) -> Floats:
        trials = np.flatnonzero(among)
        if len(trials) > _NEAREST:
            trials = trials[np.argpartition(distances[trials], _NEAREST)[:_NEAREST]]
        return self.sharpes[trials]

    def _distances(self, *, weighted: bool) -> Floats:
        """Squared."""
        distances = np.zeros(len(self.sharpes))
        for parameter, weight in zip(self.parameters, self.weights, strict=True):
            distances += (weight if weighted else 1) * np.square(self._offsets(parameter))
        return distances

    def _offsets(self, parameter: Parameter) -> Floats:
        """Steps from the subject's value, so that a grid's neighbours are one step away on every axis."""
        steps = parameter.positions - parameter.positions[self.subject]
        if not parameter.numeric:
            return np.where(steps, 2.0, 0.0)
        side = max(len(self.sharpes) ** (1 / len(self.parameters)), 2)
        return np.asarray(steps / (max(len(parameter.values) / side, 1) if self.scattered else 1))

    def _small_steps(self, parameter: Parameter) -> Floats | None:
        """Offsets in which 1 is the least change that counts; NaN for a trial without the parameter.

        None for a choice or a switch, of which no change is small.
        """
        if not parameter.numeric:
            return None
        values = np.array([each for each in parameter.values if each is not None])
        if len(values) < 3 or (own := parameter.positions[self.subject]) == len(values):
            return None
        steps = np.arange(len(values), dtype=np.float64) - own
        if self.scattered or not _regular(values):
            # An optimiser crowds its trials round the best, so ranks would make any peak look wide.
            shares = [np.abs(each - each[own]) / max(np.ptp(each), 1e-300) for each in _scales(values)]
            steps = np.sign(steps) * np.max(shares, axis=0) / _SMALL
        return np.append(steps, np.nan)[parameter.positions]


def _regular(values: Floats) -> bool:
    """Whether rising values were laid out, and not drawn: few, or with like steps or like ratios."""
    gaps = map(np.diff, _scales(values))
    return len(values) <= _LISTED or any(each.max() <= _UNEVEN * each.min() for each in gaps)


def _scales(values: Floats) -> list[Floats]:
    """Linear, and logarithmic where that can be. The largest values would overflow unless scaled."""
    return [values / np.abs(values).max(), *([np.log(values)] if values[0] > 0 else [])]


def _band(steps: Floats) -> Mask:
    """The trials one small change up: at the next value, or at all that are as little changed."""
    above = steps >= 1
    first = float(steps.min(where=above, initial=np.inf))
    on_grid = first == 1
    return np.asarray(above & (steps <= (1 if on_grid else max(first, 2))))


def _beyond_noise(same: Floats, sides: list[Floats], level: float) -> bool:
    """Student's test of the drop, against the scatter within the groups."""
    groups, beside = [same, *sides], np.concatenate(sides)
    if (freedom := len(same) + len(beside) - len(groups)) < 1:
        return False
    variance = sum(len(group) * float(group.var()) for group in groups) / freedom
    error = math.sqrt(variance * (1 / len(same) + 1 / len(beside)))
    return bool(same.mean() - beside.mean() > -special.stdtrit(freedom, level) * error)
