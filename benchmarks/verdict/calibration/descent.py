"""Gradient descent on all the gauge's networks at once."""

import itertools

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.markets import Array
from trial_ledger.analysis.skill.gauge import REPLAYS, Networks, are_signs

_WIDTHS = 128, 48
_DECAY, _SETTLING = 0.06, 0.002


def untrained(rng: Generator, names: list[str], clues: Array, count: int) -> Networks:
    low, high = np.quantile(clues, [0.001, 0.999], axis=0)
    kept = np.clip(clues, low, high)
    sizes = len(names) + 2, *_WIDTHS, 1 + len(REPLAYS) + are_signs(np.array(names)).sum()
    layers = [rng.normal(0, 0.5 / np.sqrt(a), (count, a + 1, b)) for a, b in itertools.pairwise(sizes)]
    layers[-1] *= 0.1
    layers[-1][:, -1, : 1 + len(REPLAYS)] = 0.2  # a first guess: a share of each replay
    ranges = np.array([low, high, kept.mean(0), kept.std(0) + 1e-6])
    return Networks(np.array(names), *(each.astype(np.float32) for each in (ranges, *layers)))


class Descent:
    """Adam with weight decay (Loshchilov and Hutter, 2019). It changes the networks in place."""

    def __init__(self, networks: Networks) -> None:
        self._layers = networks.first, networks.second, networks.last
        self._moments = [np.zeros((2, *layer.shape), np.float32) for layer in self._layers]
        self._steps = 0
        # The last steps wander about the best weights, so their running mean is better than any of them.
        self._settled = [layer.copy() for layer in self._layers]
        self.settled = Networks(networks.names, networks.ranges, *self._settled)

    def step(self, inputs: list[Array], slope: Array, rate: float) -> None:
        """`inputs` are those of each layer, and `slope` is the loss's by the last layer's outputs."""
        self._steps += 1
        for place in reversed(range(len(inputs))):
            layer, fed, (mean, square) = self._layers[place], inputs[place], self._moments[place]
            gradient = np.concatenate([fed.mT @ slope, slope.sum(1, keepdims=True)], axis=1)
            if place:
                slope = slope @ layer[:, :-1].mT * (1 - fed * fed)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            layer[:, :-1] *= 1 - rate * _DECAY
            layer -= rate * mean / (np.sqrt(square / (1 - 0.99**self._steps)) + 1e-8)
            self._settled[place] += max(_SETTLING, 4 / (self._steps + 3)) * (layer - self._settled[place])
