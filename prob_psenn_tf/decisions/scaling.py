"""From distances to probabilities that are calibrated for the data as they are. It is ours."""

import dataclasses
from typing import Any

import numpy as np
from scipy import special

from prob_psenn_tf.decisions.shares import ClassShares

_ROUNDS, _POOLED_EXAMPLES, _MOST_VALUES = 60, 10, 2**21


@dataclasses.dataclass(frozen=True)
class Scaling:
    """Each field has a value for each class. All are empty for the paper's model.

    Attributes:
        class_terms: Added to the distances, so that a rare class needs more evidence.
        misleading: Of the inputs that look like a class, the share whose looks say nothing of their
            label, as with a wrong label or a noisy outcome. It is spread over all the classes.
        stated_shares: The classes' shares among the inputs to come, if the user has stated them.
    """

    class_terms: tuple[float, ...] = ()
    misleading: tuple[float, ...] = ()
    stated_shares: tuple[float, ...] = ()

    @classmethod
    def of(cls, shares: ClassShares, is_balanced: bool = True) -> "Scaling":
        stated = tuple(shares.expected.tolist()) if shares.are_stated else ()
        return cls(tuple(shares.terms(is_balanced).tolist()), (), stated)

    def fitted_to(self, p: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> "Scaling":
        """With the misleading shares of held-out examples, given their [n, c] probabilities."""
        return dataclasses.replace(self, misleading=tuple(_misleading(p, labels, weights).tolist()))

    def shifted(self, d: Any) -> Any:
        """Of [..., c] distances, as an array or a tensor."""
        return d + np.array(self.class_terms, np.float32) if self.class_terms else d

    def spread(self, p: Any) -> Any:
        """Of [..., c] probabilities, as an array or a tensor. Their order does not change."""
        if not self.misleading:
            return p
        doubt = p @ np.array(self.misleading, np.float32)[:, None]
        return (1 - doubt) * p + doubt / len(self.misleading)

    def probabilities(self, d: np.ndarray) -> np.ndarray:
        """Eq. 2 in NumPy, for what must not start TensorFlow: [n, N, c] -> [n, c]."""
        return self.spread(special.softmax(-self.shifted(d), axis=-1)).mean(axis=1)


def _misleading(p: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By expectation-maximisation (Dempster et al., 1977), from [n, c] probabilities.

    Each class's share is drawn towards that of all the classes together, as if by ten examples.
    """
    stride, classes = max(1, p.size // _MOST_VALUES), p.shape[1]
    p, labels, weights = p[::stride].astype(float), labels[::stride], weights[::stride]
    own, looks_like = p[np.arange(len(p)), labels], weights @ p
    misleading = np.full(classes, 0.02)
    for _ in range(_ROUNDS):
        doubt = p @ misleading
        likelihood = (1 - doubt) * own + doubt / classes
        misled = misleading / classes * ((weights / likelihood) @ p)
        pooled = (misled.sum() + 0.5) / (weights.sum() + 1)
        misleading = (misled + _POOLED_EXAMPLES * pooled) / (looks_like + _POOLED_EXAMPLES)
    return misleading
