"""What follows from a head's out-of-fold distances: its scaling, and the answers it gave."""

import dataclasses

import numpy as np

from prob_psenn_tf.decisions.scaling import Scaling
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.training.folds import Folds


@dataclasses.dataclass(frozen=True, eq=False)
class OutOfFold:
    """Each array has a row for each example, also for one that could not be held out.

    Attributes:
        distances: [n, N, c].
        mean_distances: [n, c].
        scaling: For the final head.
        probabilities: [n, c]. Each fold's are scaled by what the other folds showed.
        unspread: [n, c], those before any scaling but for the classes' shares.
        final: [n, c], those of the final head.
    """

    folds: Folds
    distances: np.ndarray
    mean_distances: np.ndarray
    scaling: Scaling
    probabilities: np.ndarray
    unspread: np.ndarray
    final: np.ndarray

    @classmethod
    def of(
        cls,
        folds: Folds,
        tried: np.ndarray,
        final: np.ndarray,
        shares: ClassShares,
        is_balanced: bool = True,
    ) -> "OutOfFold":
        """From the [n, N, c] distances of the tried examples, and the final head's of all.

        An example that could not be held out is the only one of its class. It stands for the
        classes that the data have missed, so it is answered as if its class were unknown.
        """
        d = final.astype(np.float32)
        d[folds.is_tried] = tried
        mean_distances, rows = d.mean(axis=1, dtype=np.float64), np.flatnonzero(~folds.is_tried)
        d[rows, :, folds.original[rows]] = np.inf

        unscaled = Scaling.of(shares, is_balanced)
        p, weights = unscaled.probabilities(d), shares.weights[folds.original]
        scaling = unscaled.fitted_to(p, folds.original, weights)
        probabilities = np.empty_like(p)
        # No answer may be scaled by its own outcome, so the untried are dealt to the folds too.
        dealt = np.unique(folds.groups, return_inverse=True)[1] % (folds.numbers.max() + 1)
        numbers = np.where(folds.is_tried, folds.numbers, dealt)
        for number in np.unique(numbers):
            is_held = numbers == number
            rest = ~is_held if not is_held.all() else is_held
            own = unscaled.fitted_to(p[rest], folds.original[rest], weights[rest])
            probabilities[is_held] = own.probabilities(d[is_held])
        return cls(
            folds, d, mean_distances, scaling, probabilities, p, scaling.probabilities(final)
        )
