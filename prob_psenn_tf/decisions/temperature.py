"""Temperature scaling (Guo et al., 2017): one number that makes probabilities fit their labels."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from prob_psenn_tf.decisions.scaling import Scaling
from prob_psenn_tf.decisions.shares import ClassShares

MISLEADING = (0.002, 0.01, 0.03, 0.06, 0.12, 0.25, 0.4, 0.6)
"""Shares of labels that may have nothing to do with the looks. `Scaling` then accounts for them."""

_PRIOR_DEVIATION = 0.7
"""Of a log temperature, which matters with few examples."""

_MOST_DISTANCES, _FEWEST_EXAMPLES = 2**19, 500


class Best(NamedTuple):
    """A fitted value, and the negative log posterior that it gives."""

    value: float
    loss: float


def search(
    probabilities_at: Callable[[float], np.ndarray],
    labels: np.ndarray,
    limits: tuple[float, float],
    tolerance: float,
    weights: np.ndarray | float = 1.0,
    misleading: Sequence[float] = (1e-6,),
    prior_deviation: float = math.inf,
) -> Best:
    """The value within `limits` whose [n, c] probabilities make `labels` likeliest.

    Args:
        probabilities_at: The model's answers, given the value.
        labels: [n] class indices.
        limits: The least and the greatest value.
        tolerance: How near to the best value is near enough.
        weights: What each example counts for.
        misleading: Shares of labels that may be drawn at random. The likeliest of them counts.
        prior_deviation: Of a Gaussian prior on the value, about 0.
    """

    def loss(value: float) -> float:
        p = probabilities_at(value)
        own, classes = p[np.arange(len(labels)), labels], p.shape[1]
        likelihoods = ((1 - share) * own + share / classes for share in misleading)
        nll = min(-np.sum(weights * np.log(each)) for each in likelihoods)
        return float(nll + (value / prior_deviation) ** 2 / 2)

    best = optimize.minimize_scalar(loss, bounds=limits, options={"xatol": tolerance})
    return Best(float(best.x), float(best.fun))


def of_distances(
    d: np.ndarray, labels: np.ndarray, shares: ClassShares, is_balanced: bool = True
) -> Best:
    """What to divide [n, N, c] distances by, given that it is within a factor of 20 of 1."""
    stride = max(1, min(d.size // _MOST_DISTANCES, len(d) // _FEWEST_EXAMPLES))
    d, labels = d[::stride], labels[::stride]
    scaling = Scaling.of(shares, is_balanced)

    def probabilities_at(log_temperature: float) -> np.ndarray:
        return scaling.probabilities(d * np.float32(np.exp(-log_temperature)))

    weights = shares.weights[labels]
    best = search(probabilities_at, labels, (-3, 3), 0.02, weights, MISLEADING, _PRIOR_DEVIATION)
    return Best(float(np.exp(best.value)), best.loss)
