"""Measures what the paper says, without a table, of its prototypes and of U_E."""

from collections.abc import Mapping

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist

from prob_psenn_tf.data import Dataset
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.models.protocols import HasPrototypes

HIGH = 0.95
"""The lower of the paper's two thresholds on U_E."""

_REDRAWS = 5
_REAL_IMAGES = 2000


def of_prototypes(model: HasPrototypes, judge: Classifier, data: Dataset) -> dict[str, float]:
    """How typical and how varied the decoded prototypes are, and the same of real test images."""
    real = data.test.images[:_REAL_IMAGES], data.test.labels[:_REAL_IMAGES]
    result = {}
    for suffix, (images, labels) in (("", model.decoded_prototypes()), ("_real", real)):
        result[f"validity{suffix}"] = 100 * float(np.mean(judge.assess(images).labels == labels))
        result[f"variety{suffix}"] = variety(images, labels, len(data.class_names))
    return result


def variety(images: np.ndarray, labels: np.ndarray, num_classes: int) -> float:
    """The mean RMS pixel distance between two 0-255 images drawn from a class, with replacement.

    Black to white is 1. Classes count equally, and one with fewer than two images counts as 0.
    """
    pixels = images.reshape(len(images), -1) / 255
    groups = (pixels[labels == label] for label in np.unique(labels))
    total = sum(cdist(own, own).mean() for own in groups)
    return float(total / num_classes / np.sqrt(pixels.shape[1]))


def of_uncertainty(
    model: ProbPSENN, data: Dataset, foreign: Mapping[str, np.ndarray]
) -> dict[str, float]:
    """U_E on the test images and on other datasets', and what other prototype sets would change."""
    accuracy, u_e = _test(model, data)
    result = {
        "accuracy": accuracy,
        "high": 100 * float(np.mean(u_e > HIGH)),
        "from_uniform": float(stats.kstest(u_e, "uniform").statistic),
    }
    for name, images in foreign.items():
        assessment = model.uncertainty(images)
        result[f"high:{name}"] = 100 * float(np.mean(assessment.explanation_epistemic > HIGH))

    sets = model.inference_samples
    again = [_test(redrawn(model, data, sets, 100 + seed), data) for seed in range(_REDRAWS)]
    return result | {
        "redraw_accuracy": max(abs(other - accuracy) for other, _ in again),
        "redraw_u_e": max(float(np.abs(other - u_e).mean()) for _, other in again),
    }


def redrawn(model: ProbPSENN, data: Dataset, sets: int, seed: int) -> ProbPSENN:
    """The same networks and Gaussians with other prototype sets, and U_E's reference for those."""
    twin = ProbPSENN(
        model.encoder,
        model.decoder,
        model.num_classes,
        prototypes=model.prototypes,
        inference_samples=sets,
        distance=model.distance,
        class_names=data.class_names,
        seed=seed,
    )
    twin.fit_reference(data.train.images, data.train.labels)
    return twin


def _test(model: ProbPSENN, data: Dataset) -> tuple[float, np.ndarray]:
    assessment = model.assess(data.test.images)
    accuracy = 100 * float(np.mean(assessment.labels == data.test.labels))
    return accuracy, assessment.scores["explanation_epistemic"]
