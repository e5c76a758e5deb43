"""The five uncertainties (Secs. 3.2 and 3.3), as functions of [B, N, c] distances."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import entr, softmax

from prob_psenn_tf import density

_DISTANCES_AT_A_TIME = 2**17
_NEGLIGIBLE_OVERLAP = 1e-3


@dataclasses.dataclass(frozen=True)
class Uncertainty:
    """Five uncertainties per input, each in [0, 1].

    Attributes:
        total: The entropy of the mean prediction, over log c.
        aleatoric: The mean entropy of the N predictions, over log c.
        epistemic: Their difference: the mutual information of prediction and prototypes.
        explanation_aleatoric: U_A (Eq. 3). High when two classes are about equally near.
        explanation_epistemic: U_E (Eq. 4). High when even the nearest class is far away.
    """

    total: np.ndarray
    aleatoric: np.ndarray
    epistemic: np.ndarray
    explanation_aleatoric: np.ndarray
    explanation_epistemic: np.ndarray


def from_distances(batches: Iterable[np.ndarray], reference: Sequence[np.ndarray]) -> Uncertainty:
    """Computes all five from batches of [B, N, c] distances, in memory that B does not affect.

    `reference[i]` holds, sorted, the mean distances of class i's training images to class i.
    """
    parts = [np.empty((5, 0))]
    for batch in batches:
        size = max(1, _DISTANCES_AT_A_TIME // (batch.shape[1] * batch.shape[2]))
        for start in range(0, len(batch), size):
            parts.append(_all_five(batch[start : start + size], reference))
    return Uncertainty(*np.concatenate(parts, axis=1))


def _all_five(distances: np.ndarray, reference: Sequence[np.ndarray]) -> np.ndarray:
    f = softmax(-distances.astype(np.float64), axis=2)  # [B, N, c]
    mean = f.mean(axis=1)  # [B, c]
    total, aleatoric = entropy(mean), entropy(f).mean(axis=1)
    u_a = explanation_aleatoric(distances, mean.argmax(axis=1))
    u_e = explanation_epistemic(distances, reference)
    return np.stack([total, aleatoric, np.maximum(total - aleatoric, 0), u_a, u_e])


def entropy(probabilities: np.ndarray) -> np.ndarray:
    """The entropy over the last axis, as a share of the largest possible."""
    return np.minimum(entr(probabilities).sum(axis=-1) / np.log(probabilities.shape[-1]), 1)


def explanation_aleatoric(distances: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """U_A (Eq. 3): the largest overlap of the predicted class's distance density with another's."""
    samples = np.ascontiguousarray(distances.transpose(0, 2, 1), np.float64)  # [B, c, N]
    inputs = np.arange(len(samples))
    own = samples[inputs, predicted]  # [B, N]

    # Integrate for the likeliest rival, then only for those whose bound says they could beat it.
    bound = density.overlap_bound(own[:, None], samples)  # [B, c]
    bound[inputs, predicted] = -1
    likeliest = bound.argmax(axis=1)
    u_a = density.overlap(own, samples[inputs, likeliest])
    bound[inputs, likeliest] = -1
    rest, rivals = np.nonzero(bound > u_a[:, None] + _NEGLIGIBLE_OVERLAP)
    np.maximum.at(u_a, rest, density.overlap(own[rest], samples[rest, rivals]))
    return u_a


def explanation_epistemic(distances: np.ndarray, reference: Sequence[np.ndarray]) -> np.ndarray:
    """U_E (Eq. 4): the share of the nearest class's training images that are at least as near."""
    mean = mean_distances(distances)  # [B, c]
    nearest = mean.argmin(axis=1)
    u_e = np.empty(len(mean))
    for i in np.unique(nearest):
        members = nearest == i
        u_e[members] = np.searchsorted(reference[i], mean[members, i], "right") / len(reference[i])
    return u_e


def mean_distances(distances: np.ndarray) -> np.ndarray:
    """The mean over the N prototype sets: [B, N, c] -> [B, c]."""
    return distances.mean(axis=1, dtype=np.float64)
