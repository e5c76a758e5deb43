"""Out-of-fold predictions: each example is answered by a head that has seen none of its group."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import optimize, special

from prob_psenn_tf.data import splitting

FOLDS = 5

_VALUES = 2**24
_WRONG_LABELS = (0.002, 0.01, 0.03, 0.06, 0.12, 0.25)
_TRUST = 0.7
"""The standard deviation of the prior on a log temperature, which matters with few examples."""


def deal(labels: np.ndarray, groups: np.ndarray, count: int = FOLDS) -> np.ndarray:
    """Each example's fold. It is -1 where holding it out would leave a class nothing."""
    folds = splitting.folds(labels, groups, count)
    for label in np.unique(labels):
        if len(np.unique(folds[labels == label])) == 1:
            folds[groups == groups[labels == label][0]] = -1
    return folds


def held(folds: np.ndarray) -> Iterator[np.ndarray]:
    """Marks the examples of each fold in turn."""
    return (folds == fold for fold in np.unique(folds[folds >= 0]))


def out_of_fold(folds: np.ndarray, answer: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Puts `answer(marks)` for each fold in the order of the examples that have one."""
    places = np.concatenate([np.flatnonzero(marks) for marks in held(folds)])
    return np.concatenate([answer(marks) for marks in held(folds)])[np.argsort(places)]


def sets_kept(examples: int, classes: int) -> int:
    """How many prototype sets' distances fit in memory. With many examples, all sets agree."""
    return 2 * max(1, _VALUES // (2 * examples * classes))


def probabilities(d: np.ndarray) -> np.ndarray:
    """Eq. 2 in NumPy: [n, N, c] -> [n, c]."""
    return special.softmax(-d, axis=-1).mean(axis=1)


def temperature(d: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """What to divide [n, N, c] distances by, and the loss that it gives.

    The likelihood allows for a share of wrong labels, or they would make every answer timid.
    """
    stride, count = max(1, d.size * 32 // _VALUES), d.shape[-1]
    stride = min(stride, max(1, len(d) // 500))
    d, labels = d[::stride], labels[::stride]

    def loss(log: float) -> float:
        own = probabilities(d * np.float32(np.exp(-log)))[np.arange(len(labels)), labels]
        least = min(-np.log((1 - e) * own + e / count).sum() for e in _WRONG_LABELS)
        return float(least + (log / _TRUST) ** 2 / 2)

    best = optimize.minimize_scalar(loss, bounds=(-3, 3), options={"xatol": 0.02})
    return float(np.exp(best.x)), float(best.fun)
