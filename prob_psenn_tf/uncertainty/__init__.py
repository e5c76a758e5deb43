"""How unsure an answer is: the paper's five uncertainties, novelty and abstention.

The modules are TensorFlow code. The functions here run it on arrays. A `reference` holds, for each
class, its training images' mean distances to it, sorted.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from prob_psenn_tf.uncertainty import measures
from prob_psenn_tf.uncertainty.measures import Uncertainty


def from_distances(batches: Iterable[np.ndarray], reference: Sequence[np.ndarray]) -> Uncertainty:
    """All five from batches of [B, N, c] distances, in memory that B does not affect."""
    parts = [np.empty((5, 0))]
    for d in batches:
        size = measures.inputs_at_a_time(*d.shape[1:])
        for start in range(0, len(d), size):
            five = measures.all_five(d[start : start + size], reference)
            parts.append(np.stack(list(five.values())))
    return Uncertainty(*np.concatenate(parts, axis=1))


def entropy(probabilities: np.ndarray) -> np.ndarray:
    return measures.entropy(np.asarray(probabilities)).numpy()


def explanation_aleatoric(distances: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return measures.explanation_aleatoric(distances, predicted).numpy()


def explanation_epistemic(distances: np.ndarray, reference: Sequence[np.ndarray]) -> np.ndarray:
    return measures.explanation_epistemic(distances, reference).numpy()


def mean_distances(distances: np.ndarray) -> np.ndarray:
    return measures.mean_distances(distances).numpy()
