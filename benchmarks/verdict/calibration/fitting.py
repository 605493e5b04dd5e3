"""Fits the gauge for the most power at the test's level on every kind of search.

A history that passes earns a reward if it has skill, and pays a fine if it has none. Each search has its own
fine, which rises while it and the searches most like it give too many false alarms. Those are counted on
histories that the judging network never saw.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse, special

from benchmarks.verdict.calibration.descent import Descent, untrained
from benchmarks.verdict.calibration.samples import UNTESTABLE, Sample
from benchmarks.verdict.markets import Array
from benchmarks.verdict.measure import SKILL
from trial_ledger.analysis.skill.course import bar
from trial_ledger.analysis.skill.gauge import MOST_CREDIT, Networks

_NETWORKS, _EPOCHS, _BATCH, _RATE = 5, 60, 512, 3e-3
_BLUR = 0.3  # of the line between passing and failing, in standard errors, so that it has a slope
_JITTER = 0.18  # of the inputs
# False alarms to aim at: the first where power is short of the ceiling, the second where some is to spare.
_AIMS, _SHARES_OF_CEILING = (0.049, 0.04), (0.9, 1.1)
_POOL = 800  # histories over which a rate is measured
_FINES, _FINE_STEP = (1.2, 7), 0.25
_FAR_MISS, _FAR_MISS_FINE, _INTERVAL_FINE = 0.8, 0.5, 0.8
# Far from the line the gain decides no outcome, but still sets the p-value and the Sharpe to expect.
_ANCHOR, _FIXED_ANCHOR = 0.05, 0.1
_DECLARED_SHARE, _SIGNS_SHARE = 0.15, 0.7
# A pass earns nothing if the trial is itself no good: the true t statistics over which it earns more.
_WORTHY = 0, 0.5
# A fixed list is what most people run. It holds its level with no gain, so it pays no fine.
_FIXED_REWARD = 2
_NEEDY_REWARD = 4  # for a scenario far under its ceiling


class Histories:
    """All samples as rows, with sums by search."""

    def __init__(self, samples: list[Sample]) -> None:
        self.clues, self.skill, self.true_t, self.passes_under, self.missed_under = (
            np.concatenate([getattr(each, field) for each in samples])
            for field in ("clues", "skill", "true_t", "passes_under", "missed_under")
        )
        self.search = np.repeat(np.arange(len(samples)), [len(each.skill) for each in samples])
        self.luck, self.usual = self.skill == 0, self.skill == SKILL
        self.weight = np.array([each.search.weight for each in samples])
        self.steered = np.array([each.search.steered for each in samples])[self.search]
        self.scenario = np.array([isinstance(each.search.name, str) for each in samples])
        self.ceiling = np.array([_ceiling(each) for each in samples])
        self.true_gain = np.array([_true_gain(each) for each in samples])[self.search]

    def shares(self, chosen: Array) -> Array:
        """Each chosen row's share of its search's chosen rows."""
        return chosen / np.maximum(np.bincount(self.search, chosen), 1)[self.search]

    def rates(self, events: Array, chosen: Array) -> Array:
        return np.bincount(self.search, events * self.shares(chosen))

    def pooling(self, inputs: Array) -> sparse.csr_array:
        """Averages a rate over each search and those whose clues are most like its own."""
        centres = sparse.csr_array((self.shares(self.luck), (self.search, range(len(inputs))))) @ inputs
        sizes, rows = np.bincount(self.search, self.luck), []
        for some in np.array_split(centres, len(centres) // 500 + 1):
            near = np.argsort(np.vecdot(centres, centres) - 2 * some @ centres.T)[:, : _POOL // 4]
            taken = np.diff(np.minimum(sizes[near].cumsum(1), _POOL), prepend=0)
            places = np.indices(near.shape)[0].ravel(), near.ravel()
            shares = taken / taken.sum(1, keepdims=True)
            rows.append(sparse.csr_array((shares.ravel(), places), (len(some), len(centres))))
        return sparse.vstack(rows)


def fit(samples: list[Sample]) -> tuple[Networks, Histories, Array]:
    """Also gives each history's gains, without and with signs, by the network that never saw it."""
    rng, all_ = np.random.default_rng(0), Histories(samples)
    networks, no = untrained(rng, samples[0].names, all_.clues, _NETWORKS), np.zeros(len(all_.clues), bool)
    # From here on, a first axis of two is for the gauge without and with the signs of an edge.
    inputs, terms = map(
        np.array, zip(*(networks.inputs(all_.clues, no, each) for each in (no, ~no)), strict=True)
    )
    # A recipe is kept from a network whole, so its rate is that of a search never met.
    unseen_by = np.where(all_.scenario[all_.search], np.arange(len(no)), all_.search) % _NETWORKS
    descent, pooling = Descent(networks), all_.pooling(inputs[0])
    fines, rewards = np.full((2, len(samples)), 2.0), np.ones((2, len(samples)))
    weights = all_.weight[all_.search] * (all_.shares(all_.luck) + all_.shares(~all_.luck))
    worth = np.where(all_.steered, 1, _FIXED_REWARD) * np.interp(all_.true_t, _WORTHY, (0, 1))

    for epoch in range(_EPOCHS):
        done = epoch / _EPOCHS
        blur, rate = _BLUR * max(2 - 3 * done, 1), _RATE * min(2.02 - 2 * done, 1)
        stakes = np.where(all_.luck, fines[:, all_.search] * all_.steered, -rewards[:, all_.search] * worth)
        seen = [rng.permutation(np.flatnonzero(unseen_by != each)) for each in range(_NETWORKS)]
        jitter = _JITTER * rng.standard_normal((16 * _BATCH, inputs.shape[2]), np.float32)
        for start in range(0, min(map(len, seen)) - _BATCH, _BATCH):
            rows = np.array([each[start : start + _BATCH] for each in seen])
            at = (rng.random(rows.shape) < _SIGNS_SHARE).astype(int), rows
            fed, weighed = inputs[at] + jitter[rng.integers(len(jitter) - _BATCH) :][:_BATCH], terms[at]
            fed[..., -1] = all_.steered[rows] & (rng.random(rows.shape) < _DECLARED_SHARE)
            *hidden, outputs = networks.layers(fed)
            slope = weights[rows] * _slope(all_, *at, np.vecdot(outputs, weighed), stakes[at], blur)
            descent.step([fed, *hidden], slope.astype(np.float32)[..., None] * weighed, rate)

        gains = _unseen_gains(descent.settled, inputs, terms, unseen_by)
        for signs, passed in enumerate(special.expit((all_.passes_under - gains) / 0.05)):
            found = np.where(all_.scenario, all_.rates(passed, all_.usual) / all_.ceiling, 1)
            alarms = pooling @ all_.rates(passed, all_.luck) / np.interp(found, _SHARES_OF_CEILING, _AIMS)
            fines[signs] = np.clip(
                fines[signs] * np.exp(_FINE_STEP * np.sqrt(rate / _RATE) * np.minimum(alarms - 1, 1)), *_FINES
            )
            rewards[signs] = np.interp(found, (0.65, 0.9), (_NEEDY_REWARD, 1))
    return descent.settled, all_, gains


def _unseen_gains(networks: Networks, inputs: Array, terms: Array, unseen_by: Array) -> Array:
    gains = np.zeros(inputs.shape[:2])
    for each in range(_NETWORKS):
        one = replace(
            networks, **{key: getattr(networks, key)[[each]] for key in ("first", "second", "last")}
        )
        rows = unseen_by == each
        gains[:, rows] = np.maximum(np.vecdot(one.layers(inputs[:, rows])[-1], terms[:, rows]), 0)
    gains[1] = np.maximum(gains[1], gains[0] - MOST_CREDIT)
    return gains


def _slope(all_: Histories, signs: Array, rows: Array, outputs: Array, stakes: Array, blur: float) -> Array:
    """Of the loss, by the gain before it is cut off at zero."""
    gains, luck, steered = np.maximum(outputs, 0), all_.luck[rows], all_.steered[rows]
    margin = all_.passes_under[rows] - gains

    def density(margin: Array) -> Array:
        return (1 - np.tanh(margin / blur / 2) ** 2) / blur / 4

    slope = -stakes * density(margin) + steered * np.where(
        luck,
        # Far from the line the fine has no slope, and the worst false alarms would go uncorrected.
        -_FAR_MISS_FINE * special.expit(4 * (margin - _FAR_MISS)),
        # The interval takes the gain without signs.
        -_INTERVAL_FINE * (1 - signs) * density(all_.missed_under[rows] - gains),
    )
    slope += np.where(steered, _ANCHOR, _FIXED_ANCHOR) * np.tanh(3 * (gains - all_.true_gain[rows]))
    return slope * np.where((outputs > 0) | (luck & (margin > 1)), 1, special.expit(4 * outputs))


def _true_gain(sample: Sample) -> float:
    luck = sample.passes_under[(sample.skill == 0) & (sample.passes_under > UNTESTABLE / 2)]
    return max(bar(luck), 0) if sample.search.steered and len(luck) else 0


def _ceiling(sample: Sample) -> float:
    luck, skill = sample.t[sample.skill == 0], sample.t[sample.skill == SKILL]
    return max(np.mean(skill > np.quantile(luck, 0.95)), 0.05) if len(luck) and len(skill) else 1
