from itertools import combinations

import numpy as np
import pytest
from scipy.stats import rankdata

from trial_ledger.analysis import pbo
from trial_ledger.analysis.blocks import BlockSums
from trial_ledger.analysis.cscv import Halves


def slow_scores(half):
    varies = np.ptp(half, axis=0) > 0
    # Rounded, so that a levered copy ties with its original as it does in exact arithmetic.
    return np.where(varies, half.mean(axis=0) / np.where(varies, half.std(axis=0, ddof=1), 1), 0).round(12)


def slow_ranks(matrix, blocks):
    cut = np.split(matrix[len(matrix) % blocks :], blocks)
    for chosen in combinations(range(blocks), blocks // 2):
        inside = np.vstack([cut[block] for block in chosen])
        outside = np.vstack([cut[block] for block in range(blocks) if block not in chosen])
        yield rankdata(slow_scores(outside))[slow_scores(inside).argmax()]


def idle_at(value):
    def build(noise):
        noise[:70, :6] = value
        return noise

    return build


def half_alike(noise):
    noise[:80] = noise[:80, :1]
    return noise


MATRICES = {
    "noise": lambda noise: noise,
    "copies": lambda noise: noise[:, [0, 0, 1, 2, 2, 2, 3]],
    "many trials, with copies": lambda noise: noise[:, np.arange(301) // 3],
    "levered copies": lambda noise: np.hstack([noise[:, :40], 3 * noise[:, :40]]),
    "pairs closer than float32": lambda noise: noise[:, np.arange(301) // 2] + 1e-7 * noise,
    "pairs alike in some halves": lambda noise: np.vstack([noise[:75, np.arange(301) // 2], noise[75:]]),
    "closer than float32": lambda noise: noise[:, :1] + 1e-7 * noise,
    "alike in some halves": half_alike,
    "idle in some halves": idle_at(0.0),
    "earning interest in some halves": idle_at(1e-4),
    "in unlike units": lambda noise: noise * np.geomspace(1e-30, 1e30, noise.shape[1]),
    "huge Sharpes": lambda noise: noise + 1,
}


@pytest.mark.parametrize("kind", MATRICES)
def test_every_rank_matches_brute_force(kind):
    matrix = MATRICES[kind](np.random.default_rng(2).normal(0, 0.01, (99, 301)))
    expected = np.array(list(slow_ranks(matrix, 8)))
    found = pbo(matrix, blocks=8)
    assert sorted(found.ranks) == sorted(expected)
    assert found.probability == np.mean(expected <= (matrix.shape[1] + 1) / 2)


def test_a_sample_of_splits_is_close_to_all_of_them():
    sums = BlockSums.of(np.random.default_rng(3).normal(size=(320, 50)), 16, np.arange(50))
    sampled, whole = Halves(sums, 2000).overfitting(1), Halves(sums).overfitting(1)
    assert (sampled.n_splits, whole.n_splits) == (2000, 12_870)
    assert sampled.probability == pytest.approx(whole.probability, abs=0.04)


@pytest.mark.parametrize(
    "mix",
    [
        lambda noise: noise[:, :3],
        lambda noise: noise,
        lambda noise: noise.cumsum(axis=1),
        lambda noise: noise[:, :1] + 0.2 * noise[:, 1:],
    ],
    ids=["three", "independent", "a smooth grid", "one common factor"],
)
def test_noise_falls_in_the_stated_range_nine_times_in_ten(mix):
    rng, found = np.random.default_rng(4), []
    for _ in range(250):
        matrix = mix(rng.normal(size=(160, 41)))
        halves = Halves(BlockSums.of(matrix, 16, np.arange(matrix.shape[1])), 1000)
        found.append((halves.overfitting(1).probability, *halves.noise_range()))
    probability, low, mean, high = np.transpose(found)
    assert 0.83 < np.mean((low <= probability) & (probability <= high)) < 0.97
    assert probability.mean() == pytest.approx(mean[0], abs=0.05)
