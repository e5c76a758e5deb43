"""What any of the models can say about a batch of images."""

import dataclasses
from typing import Any

import numpy as np

from prob_psenn_tf.batching import batches, in_batches
from prob_psenn_tf.classifier import Classifier
from prob_psenn_tf.model import ProbPSENN
from prob_psenn_tf.uncertainty import entropy, mean_distances


def probabilities_and_uncertainties(
    model: Classifier, images: Any
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Returns [B, c] probabilities, and uncertainties by name.

    A Prob-PSENN has all five, and "novelty" if that is fitted. Other models have only "total".
    """
    if not isinstance(model, ProbPSENN):
        probabilities = in_batches(model, images)
        return probabilities, {"total": entropy(probabilities.astype(np.float64))}
    codes = model.encode(images)
    scores = dataclasses.asdict(model.latent_uncertainty(z for z, _ in batches(codes)))
    if model.has_novelty:
        scores["novelty"] = model.novelty(images)
    return in_batches(model.latent_probabilities, codes), scores


def by_uncertainty(model: ProbPSENN, images: Any, scores: np.ndarray) -> np.ndarray:
    """Sorts indices by rising score. U_E saturates at 1, so distance breaks the ties."""
    nearest = in_batches(lambda x: mean_distances(model.distances(x)).min(axis=1), images)
    return np.lexsort((nearest, scores))
