"""What the results before each trial foretold of it. A search that aims its trials makes use of that."""

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Indices, Singles
from trial_ledger.analysis.skill.folding import leaders

# Trials against which a blend must stand out: in a search with few knobs, every trial is a blend.
_RECENT = 20
LEAST_VARIANCE = 1e-3


class Foresight:
    """`scores` are in run order and `gram` holds their correlations. Row j of an array speaks of trial j + 1.

    `ridge` keeps the prediction stable where earlier trials are nearly the same, and shrinks it there.
    """

    def __init__(self, scores: Floats, gram: Singles, ridge: float) -> None:
        self._gram, self._ridge = gram, ridge
        identity = np.eye(len(gram), dtype=np.float32)
        root = np.linalg.cholesky(gram + np.float32(ridge) * identity)
        errors = np.diag(root)[:, None] * np.tril(np.linalg.inv(root))
        self.weights = np.asarray(identity - errors, np.float32)[1:]
        left_over = np.diag(root) ** 2 - ridge * np.vecdot(errors, errors)
        self.novelty: Floats = np.clip(left_over[1:], 0, 1).astype(np.float64)
        self._leader = leaders(scores)[:-1]
        self.foreseen: Floats = self.weights @ scores
        self.lead: Floats = scores[self._leader]

    def beyond_leader(self, steps: Indices) -> tuple[Floats, Floats]:
        """What results other than the leader's promised of these trials, in standard errors; and those."""
        covariances = self.weights[steps] @ self._gram
        shared = covariances[np.arange(len(steps)), self._leader[steps]]
        variance = np.maximum(np.vecdot(covariances, self.weights[steps]) - shared**2, 0) + LEAST_VARIANCE
        error = np.sqrt(variance, dtype=np.float64)
        return (self.foreseen[steps] - shared * self.lead[steps]) / error, error

    def mixed(self, steps: Indices, to_nearest: Singles) -> Floats:
        """How much more of a blend each of these trials is than those before it."""
        mixed = 1 - (self.novelty + self._ridge) / (1 - np.maximum(to_nearest, 0) ** 2 + self._ridge)
        usual = [np.median(mixed[max(step - _RECENT, 0) : step]) if step else 1 for step in steps]
        return np.asarray(mixed[steps] - np.array(usual))

    def rises(self, steps: Indices, draws: Singles) -> Floats:
        """Shape (steps, draws): how far each trial passes its leader, if only its new part is drawn again."""
        new_parts = draws[steps + 1] - self.weights[steps] @ draws
        return np.asarray(np.maximum((self.foreseen - self.lead)[steps, None] + new_parts, 0))
