"""From distances to probabilities that are calibrated for the data as they are. It is ours."""

import dataclasses
from typing import Any

import numpy as np
from scipy import special

from prob_psenn_tf.decisions.shares import ClassShares

_ROUNDS, _PRIOR_EXAMPLES, _MOST_VALUES = 25, 4, 2**20


@dataclasses.dataclass(frozen=True)
class Scaling:
    """Each field has a value for each class. All are empty for the paper's model.

    Attributes:
        class_terms: Added to the distances, so that a rare class needs more evidence.
        misleading: Of the inputs that look like a class, the share whose looks say nothing of their
            label, as with a wrong label or a noisy outcome. It is spread over all the classes.
        misleading_if_sure: The same among the inputs that look most like it. Those may differ, as
            where another class has a second cluster beyond it.
        stated_shares: The classes' shares among the inputs to come, if the user has stated them.
    """

    class_terms: tuple[float, ...] = ()
    misleading: tuple[float, ...] = ()
    misleading_if_sure: tuple[float, ...] = ()
    stated_shares: tuple[float, ...] = ()

    @classmethod
    def of(cls, shares: ClassShares, is_balanced: bool = True) -> "Scaling":
        stated = tuple(shares.expected.tolist()) if shares.are_stated else ()
        return cls(tuple(shares.terms(is_balanced).tolist()), stated_shares=stated)

    def fitted_to(self, p: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> "Scaling":
        """With the misleading shares of held-out examples, given their [n, c] probabilities."""
        usual, sure = map(tuple, _misleading(p, labels, weights).reshape(2, -1).tolist())
        return dataclasses.replace(self, misleading=usual, misleading_if_sure=sure)

    def shifted(self, d: Any) -> Any:
        """Of [..., c] distances, as an array or a tensor."""
        return d + np.array(self.class_terms, np.float32) if self.class_terms else d

    def spread(self, p: Any) -> Any:
        """Of [..., c] probabilities, as an array or a tensor. Their order does not change."""
        if not self.misleading:
            return p
        usual, sure = _by_sureness(p)
        doubt = usual @ np.array(self.misleading, np.float32)[:, None]
        doubt += sure @ np.array(self.misleading_if_sure, np.float32)[:, None]
        return (1 - doubt) * p + doubt / len(self.misleading)

    def probabilities(self, d: np.ndarray) -> np.ndarray:
        """Eq. 2 in NumPy, for what must not start TensorFlow: [n, N, c] -> [n, c]."""
        # With the classes first, as NumPy is slow along a short last axis.
        p = special.softmax(np.ascontiguousarray(np.moveaxis(-self.shifted(d), -1, 0)), axis=0)
        return self.spread(np.moveaxis(p, 0, -1)).mean(axis=1)


def _by_sureness(p: Any) -> tuple[Any, Any]:
    """Two shares of each probability. The second is p ** 20 of it, so 0.97 counts half as sure."""
    cube = p * p * p
    seventh = cube * cube * p  # Products are several times as fast as a power.
    sure = seventh * seventh * seventh
    return p - sure, sure


def _misleading(p: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[2 c], by expectation-maximisation (Dempster et al., 1977), from [n, c] probabilities.

    Certainty has to be earned. So each share is drawn, as if by a few examples, towards how often
    its class is a wrong answer, or towards the share of all the classes together if that is more.
    """
    stride, classes = max(1, p.size // _MOST_VALUES), p.shape[1]
    p, labels, weights = p[::stride].astype(float), labels[::stride], weights[::stride]
    own, answers, looks = p[np.arange(len(p)), labels], p.argmax(axis=1), np.hstack(_by_sureness(p))
    wrong = np.bincount(answers, weights * (answers != labels), classes)
    error_rates = wrong / np.maximum(np.bincount(answers, weights, classes), 1)
    expected = np.tile(np.minimum(error_rates * classes / (classes - 1), 0.9), 2)
    misleading = np.full(2 * classes, 0.05)
    for _ in range(_ROUNDS):
        doubt = looks @ misleading
        likelihood = (1 - doubt) * own + doubt / classes
        misled = misleading / classes * ((weights / likelihood) @ looks)
        sound = (1 - misleading) * ((weights * own / likelihood) @ looks)
        prior = np.maximum(expected, (misled.sum() + 0.5) / (weights.sum() + 1))
        misleading = (misled + _PRIOR_EXAMPLES * prior) / (misled + sound + _PRIOR_EXAMPLES)
    return misleading
