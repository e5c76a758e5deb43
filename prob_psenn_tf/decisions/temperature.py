"""Temperature scaling (Guo et al., 2017): one number that makes probabilities fit their labels."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from prob_psenn_tf.decisions.scaling import Scaling
from prob_psenn_tf.decisions.shares import ClassShares

_PRIOR_DEVIATION = 0.7
"""Of a log temperature, which matters with few examples."""

_FLOOR = 1e-6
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
    shares: ClassShares | None = None,
    prior_deviation: float = math.inf,
) -> Best:
    """The value within `limits` whose [n, c] probabilities make `labels` likeliest.

    Args:
        probabilities_at: The model's answers, given the value.
        labels: [n] class indices.
        limits: The least and the greatest value.
        tolerance: How near to the best value is near enough.
        shares: With these, the probabilities are judged as a `Scaling` would then spread them, so
            that misleading examples do not blunt the others' answers.
        prior_deviation: Of a Gaussian prior on the value, about 0.
    """

    def loss(value: float) -> float:
        p, weights = probabilities_at(value), np.ones(len(labels))
        if shares:
            weights = shares.weights[labels]
            p = Scaling().fitted_to(p, labels, weights).spread(p)
        own = (1 - _FLOOR) * p[np.arange(len(labels)), labels] + _FLOOR / p.shape[1]
        nll = -np.sum(weights * np.log(own))
        return float(nll + (value / prior_deviation) ** 2 / 2)

    best = optimize.minimize_scalar(loss, bounds=limits, options={"xatol": tolerance})
    return Best(float(best.x), float(best.fun))


def sample(shape: tuple[int, ...]) -> slice:
    """The examples that are enough to find a temperature by, among [n, N, c] distances."""
    stride = min(math.prod(shape) // _MOST_DISTANCES, shape[0] // _FEWEST_EXAMPLES)
    return slice(None, None, max(1, stride))


def of_distances(
    d: np.ndarray, labels: np.ndarray, shares: ClassShares, is_balanced: bool = True
) -> Best:
    """What to divide [n, N, c] distances by, given that it is within a factor of 20 of 1."""
    d, labels = d[(rows := sample(d.shape))], labels[rows]
    scaling = Scaling.of(shares, is_balanced)

    def probabilities_at(log_temperature: float) -> np.ndarray:
        return scaling.probabilities(d * np.float32(np.exp(-log_temperature)))

    best = search(probabilities_at, labels, (-3, 3), 0.03, shares, _PRIOR_DEVIATION)
    return Best(float(np.exp(best.value)), best.loss)
