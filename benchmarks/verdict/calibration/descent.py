"""Gradient descent on all the gauge's networks at once."""

import itertools

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.markets import Array
from trial_ledger.analysis.skill.gauge import REPLAYS, Networks

_WIDTHS = 64, 32
_DECAY = 0.06


def untrained(rng: Generator, names: list[str], clues: Array, count: int) -> Networks:
    low, high = np.quantile(clues, [0.001, 0.999], axis=0)
    kept = np.clip(clues, low, high)
    sizes = len(names) + 1, *_WIDTHS, len(REPLAYS) + 1
    layers = [rng.normal(0, 0.5 / np.sqrt(a), (count, a + 1, b)) for a, b in itertools.pairwise(sizes)]
    layers[-1] *= 0.1
    layers[-1][:, -1] = 0.25  # a first guess: a share of each replay
    ranges = np.array([low, high, kept.mean(0), kept.std(0) + 1e-6])
    return Networks(np.array(names), *(each.astype(np.float32) for each in (ranges, *layers)))


class Descent:
    """Adam with weight decay (Loshchilov and Hutter, 2019). It changes the networks in place."""

    def __init__(self, networks: Networks) -> None:
        self._layers = networks.first, networks.second, networks.last
        self._moments = [np.zeros((2, *layer.shape), np.float32) for layer in self._layers]
        self._steps = 0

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
