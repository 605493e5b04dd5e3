import numpy as np
import pytest

from trial_ledger.analysis.confidence_set import confidence_set


def kept(matrix):
    sharpes = np.nanmean(matrix, axis=0) / np.nanstd(matrix, axis=0, ddof=1) * 252**0.5
    years = np.isfinite(matrix).sum(axis=0) / 252
    return confidence_set(matrix, np.arange(matrix.shape[1]), sharpes, years)


def ragged(noise):
    noise[np.arange(len(noise))[:, None] < np.linspace(0, len(noise) - 25, noise.shape[1])] = np.nan
    return noise


EQUALS = {
    "independent": lambda noise: noise,
    "short, with high Sharpes": lambda noise: noise[:36] + 0.4,
    "one common factor": lambda noise: noise[:, :1] + 0.2 * noise[:, 1:],
    "a smooth grid": lambda noise: noise.cumsum(axis=1),
    "autocorrelated": lambda noise: noise[1:] + 0.3 * noise[:-1],
    "ragged": ragged,
}


@pytest.mark.parametrize("kind", EQUALS)
def test_a_trial_that_is_as_good_as_any_stays_in_the_set(kind):
    rng = np.random.default_rng(6)
    share = np.mean([kept(EQUALS[kind](rng.normal(size=(400, 25)))) for _ in range(150)])
    assert 0.93 < share < 0.985


def test_a_clear_winner_stands_alone_with_its_copies():
    matrix = np.random.default_rng(7).normal(size=(1000, 1200))
    matrix[:, 700] += 0.5
    matrix[:, 3] = 2 * matrix[:, 700]
    assert np.flatnonzero(kept(matrix)).tolist() == [3, 700]


def test_it_is_close_to_the_range_statistic_of_arch_and_no_larger():
    # What arch 9.0.0 keeps of these matrices:
    # MCS(-matrix / matrix.std(axis=0), 0.05, reps=5000, block_size=5, method="R", seed=1).included
    included = [range(8, 15), range(6, 15), range(7, 15), [6, *range(8, 15)], range(9, 15), range(9, 15)]
    rng = np.random.RandomState(8)
    for theirs in map(set, included):
        ours = set(np.flatnonzero(kept(rng.normal(size=(800, 15)) + np.linspace(0, 0.35, 15))))
        assert ours <= theirs
        assert len(ours) >= 2 / 3 * len(theirs)  # one-sided comparisons leave out a few more


THIN = {
    "rare trades": lambda rng: rng.normal(size=(1260, 30)) * (rng.random((1260, 30)) < 0.015),
    "36 months with fat tails": lambda rng: rng.standard_t(3, (36, 10)),
}


@pytest.mark.parametrize("kind", THIN)
def test_a_few_lucky_trades_do_not_push_equal_trials_out(kind):
    rng = np.random.default_rng(6)
    assert 0.945 < np.mean([kept(THIN[kind](rng)) for _ in range(200)]) < 0.985
