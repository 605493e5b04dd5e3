"""Signs of an edge that no way of searching can forge.

A trial's surprise is the part of its score that the trials before it do not foretell. With no skill the
surprises are independent and standard normal, however each trial was chosen. So a bet on the next surprise,
staked on earlier results alone, is fair. Each sign is the winnings of such bets on one kind of edge.
"""

import math

import numpy as np
from scipy import special

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Singles
from trial_ledger.analysis.skill.course import LEAST_VARIANCE, Clues, factor

# Any more, and a climb in small steps would pass its earlier luck off as a surprise.
_RIDGE = 1e-3
# Larger surprises come from costs that differ between near copies, and not from an edge.
_LARGEST = 4
_IDEA_SCORES = 1.5, 2.8  # the true scores of one good idea, to bet on
_BLURS = 0.12, 0.6  # the variance under which a smooth edge's detail is ignored


def signs(scores: Floats, gram: Singles) -> Clues:
    """`scores`, shape (trials,), are those of a search from its start, with none left out."""
    root, whiten = factor(gram, _RIDGE)
    informative = np.maximum(1 - _RIDGE * np.vecdot(whiten, whiten), LEAST_VARIANCE)
    whitened, deviation = whiten @ scores, np.diag(root) * np.sqrt(informative)
    whole = whitened / np.sqrt(informative)
    surprise = np.clip(whole, -_LARGEST, _LARGEST)
    novelty, energy = deviation**2, surprise**2 - 1
    # Steady losers are as surprising as winners, so each bet is also made on likely winners alone.
    hopeful = scores - np.diag(root) * whitened > -LEAST_VARIANCE

    def winnings(on_sign: Floats, on_size: Floats) -> float:
        """In standard deviations."""
        return float((on_sign @ surprise + on_size @ energy) / _risk(on_sign, on_size))

    clues: Clues = {
        "spread_edge": winnings(0 * scores, informative),
        "spread_edge_novel": winnings(0 * scores, deviation),
        "spread_edge_upside": winnings(1.5 * deviation, deviation),
        # Costs that differ between near copies leave these two.
        "copies_edge": winnings(informative * (1 - deviation) ** 4, 0 * scores),
        "outsized_edge": math.log1p(np.maximum(np.abs(whole) - _LARGEST + 1, 0).sum()),
        "informative": math.log1p(informative.sum()),
    }
    for true in _IDEA_SCORES:
        bets = true * deviation * surprise - true**2 * novelty / 2
        clues[f"one_edge_{true}"] = special.logsumexp(bets, b=novelty / novelty.sum())
    # Rules that flip positions are rough: this is the correlation of the signals behind them.
    smooth = np.sin(np.float32(np.pi / 2) * gram)
    for blur in _BLURS:
        blurred_root, blurred = factor(gram, blur)
        prior, seen = blurred @ smooth @ blurred.T, blurred @ scores
        scale = deviation / np.diag(blurred_root)
        on_sign = 2 * scale * (np.tril(prior) @ seen - np.diag(prior) * scale * whole)
        on_size = np.diag(prior) * scale**2
        clues |= {
            f"smooth_edge_{blur}": winnings(on_sign, on_size),
            f"smooth_edge_hopeful_{blur}": winnings(on_sign * hopeful, on_size * hopeful),
            f"smooth_risk_{blur}": math.log(_risk(on_sign, on_size)),
            f"shared_edge_{blur}": winnings(scale * blurred.sum(axis=1), 0 * scores),
        }
    return clues


def _risk(on_sign: Floats, on_size: Floats) -> float:
    return math.sqrt(on_sign @ on_sign + 2 * on_size @ on_size + LEAST_VARIANCE)
