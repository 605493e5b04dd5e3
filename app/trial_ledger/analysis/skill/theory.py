"""Searches for which theory gives the gain, or a floor for it."""

import math

import numpy as np
from scipy import special

from trial_ledger.analysis.skill.odds import LEVEL
from trial_ledger.analysis.skill.probes import probed_knobs
from trial_ledger.analysis.skill.survey import Survey

# The correlation that chance reaches: in standard errors, and at most, in a short sample.
_CHANCE_ERRORS, _CHANCE_CORRELATION = 5.5, 0.25
_BLEND_P_VALUE = 0.005
_SHARED = 0.05, 0.98
# Foretold scores over which a blend passes beyond those that the gauge knows well.
_WIDE_BLEND = 6, 8
# Fewer setbacks than this share of the steps may be those of a climb whose losers are lost.
_FEWEST_STEPS, _SETBACKS, _SHORTEST_STEP = 20, 0.25, 1e-4
_LINKED = 0.7  # the usual correlation of a trial with the one before it


def blend_floor(survey: Survey) -> float:
    """A blend must beat what was foretold of it, as a lone trial must beat zero.

    The floor is at most what the foretold jumps added, so an edge that came as a surprise still passes.
    """
    jumps = survey.jumps
    needed = jumps.foretold.max() - special.ndtri(LEVEL) - survey.bars[0]
    added = jumps.rise[jumps.foretold > jumps.score / 2].sum()
    # In a narrow grid only a real edge is foretold so well, and luck is not.
    width = np.minimum(jumps.foretold, jumps.by_luck).max()
    return float(np.interp(width, _WIDE_BLEND, (0, 1)) * min(needed, added))


def gradient_floor(survey: Survey) -> float:
    """With a gradient, a search reaches the best mix of all its knobs."""
    knobs = probed_knobs(survey.columns, survey.trials)
    return math.sqrt(special.chdtri(knobs, LEVEL)) - survey.bars[0] if knobs else 0.0


def accumulates(survey: Survey) -> bool:
    """Whether each trial adds something new to the one before it, helpful or not, as a growing universe does.

    A climb takes back what did not help, so its steps are related.
    """
    gram, setbacks = survey.course.gram.astype(np.float64), np.diff(survey.scores) < 0
    if survey.long or len(setbacks) < _FEWEST_STEPS or setbacks.mean() < _SETBACKS:
        return False
    if np.median(links := np.diag(gram, -1)) < _LINKED:
        return False
    steps = np.eye(len(gram)) - np.diag(links, -1)
    products = steps @ gram @ steps.T
    if (lengths := np.diag(products)).min() < _SHORTEST_STEP:
        return False
    related = np.abs(np.tril(products, -1)) / np.sqrt(np.outer(lengths, lengths))
    # A step that reweighs many earlier ones is only slightly related to each.
    blended = special.chdtrc(len(gram), np.vecdot(related, related).max() * survey.columns.rows)
    return bool(related.max() <= _chance(survey) and blended > _BLEND_P_VALUE / len(gram))


def unrelated(survey: Survey) -> bool:
    """Whether no two trials correlate beyond chance, and the best is no blend of many slight relatives.

    What very many trials all share alike, such as their market, was not chosen and is set aside.
    """
    columns, trials, pairs = survey.columns, survey.trials, survey.pairs
    shared = float(pairs.mean(dtype=np.float64))
    if not survey.long or not _SHARED[0] < shared < _SHARED[1]:
        shared = 0.0
    # The standard deviation of a correlation of that size, over that of one of zero.
    scale = (1 - shared) * math.sqrt(1 + shared * (2 - shared))
    if np.abs(pairs - shared).max() > _chance(survey) * scale:
        return False
    best = int(columns.score[trials].argmax())
    others = np.delete(columns.correlations(trials[best], trials), best)
    own = (others - (others.mean() if shared else 0)) / scale
    return bool(special.chdtrc(len(others), float(own @ own) * columns.rows) > _BLEND_P_VALUE)


def _chance(survey: Survey) -> float:
    return min(_CHANCE_ERRORS / math.sqrt(survey.columns.rows), _CHANCE_CORRELATION)
