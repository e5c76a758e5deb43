"""Temperature scaling (Guo et al., 2017): one number that makes probabilities fit their labels."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

_WRONG_LABELS = (0.002, 0.01, 0.03, 0.06, 0.12, 0.25)
"""The shares that `of_distances` allows for, or wrong labels would make every answer timid."""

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
    wrong_labels: Sequence[float] = (1e-6,),
    prior_deviation: float = math.inf,
) -> Best:
    """The value within `limits` whose [n, c] probabilities make `labels` likeliest.

    Args:
        probabilities_at: The model's answers, given the value.
        labels: [n] class indices.
        limits: The least and the greatest value.
        tolerance: How near to the best value is near enough.
        wrong_labels: Shares of labels that may be drawn at random. The likeliest of them counts.
        prior_deviation: Of a Gaussian prior on the value, about 0.
    """

    def loss(value: float) -> float:
        p = probabilities_at(value)
        own, classes = p[np.arange(len(labels)), labels], p.shape[1]
        nll = min(-np.log((1 - share) * own + share / classes).sum() for share in wrong_labels)
        return float(nll + (value / prior_deviation) ** 2 / 2)

    best = optimize.minimize_scalar(loss, bounds=limits, options={"xatol": tolerance})
    return Best(float(best.x), float(best.fun))


def of_distances(d: np.ndarray, labels: np.ndarray) -> Best:
    """What to divide [n, N, c] distances by, given that it is within a factor of 20 of 1."""
    stride = max(1, min(d.size // _MOST_DISTANCES, len(d) // _FEWEST_EXAMPLES))
    d, labels = d[::stride], labels[::stride]

    def probabilities_at(log_temperature: float) -> np.ndarray:
        return probabilities(d * np.float32(np.exp(-log_temperature)))

    best = search(probabilities_at, labels, (-3, 3), 0.02, _WRONG_LABELS, _PRIOR_DEVIATION)
    return Best(float(np.exp(best.value)), best.loss)


def probabilities(d: np.ndarray) -> np.ndarray:
    """Eq. 2 in NumPy, for what must not start TensorFlow: [n, N, c] -> [n, c]."""
    return special.softmax(-d, axis=-1).mean(axis=1)
