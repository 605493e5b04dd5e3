"""The figures that compare trials' returns: PBO, the confidence set and the latent dimension."""

import numpy as np

from trial_ledger.analysis import cscv
from trial_ledger.analysis.blocks import BlockSums, Matrix
from trial_ledger.analysis.confidence_set import LEVEL, confidence_set
from trial_ledger.analysis.domains import require
from trial_ledger.analysis.latent import latent_optimum, latent_streams
from trial_ledger.errors import InvalidInput
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.figures import named_trial
from trial_ledger.reporting.returns import Aligned
from trial_ledger.reporting.trials import Indices
from trial_ledger.schemas.figures import ConfidenceSet, Markowitz, Pbo

_BLOCKS = 16
_FEWEST_BLOCKS = 4
# Past 20,000 trials a random sample of the splits is scored. Its error is small beside PBO's own noise.
_MOST_SCORES = 20_000 * 12_870
_FEWEST_SPLITS = 2_000
_MEMBERS_SHOWN = 10
_LATENT_TRIALS = 300
_LATENT_ROWS = 8_192


def sample(items: Indices, most: int) -> Indices:
    """The same random choice every time. An even stride could fall on one line of a grid."""
    if len(items) <= most:
        return items
    return items[np.sort(np.random.default_rng(0).choice(len(items), most, replace=False))]


def cross_validate(family: Family) -> tuple[cscv.Halves, cscv.Overfitting]:
    """A trial earns nothing where it has no returns, which leaves a worthless one's rank a coin toss."""
    aligned, trials = _contenders(family, 2)
    matrix, columns = aligned.matrix, aligned.column[trials]
    blocks = _blocks(matrix, columns)
    # Years that only a few long trials reach would rank all the others as one tie.
    shared = np.flatnonzero(np.count_nonzero(blocks.counts, axis=1) >= max(2, len(trials) / 4))
    if shared.size and shared[-1] - shared[0] + 1 < len(blocks.counts):
        start, stop = len(matrix) - (len(blocks.counts) - shared[[0, -1]] - [0, 1]) * blocks.length
        blocks = _blocks(matrix[start:stop], columns)
    require(
        np.mean(np.count_nonzero(blocks.counts, axis=1) >= 2) > 0.5,
        "The trials share too few dates to be ranked against each other. Run them over the same history.",
    )
    halves = cscv.Halves(blocks, max(_MOST_SCORES / len(trials), _FEWEST_SPLITS))
    return halves, halves.overfitting(aligned.periods_per_year)


def _blocks(matrix: Matrix, columns: Indices) -> BlockSums:
    require(
        len(matrix) >= 2 * _FEWEST_BLOCKS,
        f"It needs {2 * _FEWEST_BLOCKS} periods that the trials share. Run them over one longer history.",
    )
    return BlockSums.of(matrix, min(_BLOCKS, len(matrix) // 4 * 2), columns)


def pbo_figure(halves: cscv.Halves, found: cscv.Overfitting) -> Pbo:
    blocks, trials = halves.sums.shape
    low, mean, high = halves.noise_range()
    return Pbo(
        probability=found.probability,
        noise_mean=mean,
        noise_low=low,
        noise_high=high,
        loss_probability=found.prob_loss,
        mean_logit=found.mean_logit,
        blocks=blocks,
        splits=found.n_splits,
        trials=trials,
        periods=2 * halves.periods,
    )


def confidence_figure(family: Family) -> ConfidenceSet:
    aligned, trials = _contenders(family, 2)
    require(
        family.best in trials,
        "The best trial has no returns to compare the others with. Log it with its returns.",
    )
    sharpes = family.trials.sharpe[trials]
    kept = confidence_set(aligned.matrix, aligned.column[trials], sharpes, family.trials.years[trials])
    top = trials[kept][np.argsort(-sharpes[kept], kind="stable")[:_MEMBERS_SHOWN]]
    members = [named_trial(family.trials, trial) for trial in top]
    return ConfidenceSet(level=LEVEL, size=int(kept.sum()), compared=len(trials), members=members)


def markowitz_figure(family: Family) -> Markowitz:
    aligned, trials = _contenders(family, 1)
    columns, rows = aligned.column[sample(trials, _LATENT_TRIALS)], len(aligned.matrix)
    length = -(-rows // _LATENT_ROWS)
    returns = BlockSums.of(aligned.matrix, rows // length, columns).sums
    rate = aligned.periods_per_year / (rows // len(returns))
    streams = latent_streams(returns)
    return Markowitz(
        **vars(latent_optimum(streams, rate)),
        latent_dimension=streams.shape[1],
        trials=len(columns),
        periods=len(returns),
    )


def _contenders(family: Family, fewest: int) -> tuple[Aligned, Indices]:
    trials = family.contenders
    if family.aligned is None or len(trials) < fewest:
        needed = "a complete trial" if fewest == 1 else f"at least {fewest} complete trials"
        raise InvalidInput(f"It needs the returns of {needed}. Log each trial with its returns.")
    return family.aligned, trials
