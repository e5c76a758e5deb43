"""The chance that a label is wrong, rather than the head that disagrees with it.

Each function takes probabilities from a head that did not train on the example, and fits a rate of
wrong labels by expectation-maximisation. A head that errs only as its probabilities say makes that
rate 0, and then none of its mistakes counts against a label.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

_ROUNDS = 200

_SHARPENINGS = (1, 1.5, 2, 3, 5, 10)
_CLEARLY = 3.0
"""In nats: how much better systematic wrong labels must explain the head's errors."""


class _Fit(NamedTuple):
    log_likelihood: float
    chances: np.ndarray


def if_scattered(own: np.ndarray, classes: int) -> np.ndarray:
    """If a wrong label is any other class at random. `own` is each label's probability."""
    if_right = np.clip(own.astype(float), 1e-12, 1)
    return _fit(if_right, (1 - if_right) / max(classes - 1, 1)).chances


def if_systematic(own: np.ndarray, top: np.ndarray) -> np.ndarray:
    """If wrong labels favour some classes, the head learns them as doubt, and is surprised by none.

    They still show: a head's own errors lie where its `top` probability is low, and wrong labels
    lie anywhere. So its doubt is tried sharper than it says, beside a rate of wrong labels.
    """
    odds, agrees = special.logit(np.clip(top.astype(float), 1e-6, 1 - 1e-6)), own >= top

    def outcomes(sharpening: float) -> tuple[np.ndarray, np.ndarray]:
        sharper = np.where(odds > 0, sharpening * odds, odds)
        if_right = np.clip(special.expit(np.where(agrees, sharper, -sharper)), 1e-12, 1)
        return if_right, 1 - if_right

    plain, *sharper = (_fit(*outcomes(sharpening)) for sharpening in _SHARPENINGS)
    best = max(sharper, key=lambda fit: fit.log_likelihood)
    is_clear = best.log_likelihood > plain.log_likelihood + _CLEARLY
    return best.chances * ~agrees * is_clear


def _fit(if_right: np.ndarray, if_wrong: np.ndarray) -> _Fit:
    """From the likelihood of each example's outcome, if its label is right and if it is wrong."""
    rate = 0.05
    for _ in range(_ROUNDS):
        likelihoods = rate * if_wrong + (1 - rate) * if_right
        chances = rate * if_wrong / likelihoods
        rate = chances.sum() / (len(chances) + 1)
    return _Fit(float(np.log(likelihoods).sum()), chances)
