"""Measures of calibration, abstention, novelty detection and prototype quality. All are shares."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import metrics


def negative_log_likelihood(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """In nats. A probability is taken to be at least 1e-12, so that one zero is not infinite."""
    own = probabilities[np.arange(len(labels)), labels].astype(np.float64)
    return float(-np.log(np.maximum(own, 1e-12)).mean())


def calibration_error(probabilities: np.ndarray, labels: np.ndarray, bins: int = 15) -> float:
    """The expected calibration error of the top class, over bins of equal width."""
    confidence = probabilities.max(axis=1).astype(np.float64)
    gap = (probabilities.argmax(axis=1) == labels) - confidence
    index = np.clip(np.ceil(confidence * bins).astype(int), 1, bins)
    return float(np.abs(np.bincount(index, weights=gap)).sum() / len(labels))


def confusion_matrix(labels: np.ndarray, predicted: np.ndarray, num_classes: int) -> np.ndarray:
    """Counts by true class (rows) and predicted class (columns)."""
    return metrics.confusion_matrix(labels, predicted, labels=range(num_classes))


def recall(confusion: np.ndarray) -> np.ndarray:
    """By class; NaN for a class with no examples. Its `nanmean` is the balanced accuracy."""
    totals = confusion.sum(axis=1)
    return np.diag(confusion) / np.where(totals, totals, np.nan)


def accuracy_by_coverage(uncertainty: np.ndarray, correct: np.ndarray) -> np.ndarray:
    """The accuracy on the k least uncertain inputs, for k = 1 ... B.

    Inputs with equal uncertainty count with their mean, as if taken in random order.
    """
    _, group, sizes = np.unique(uncertainty, return_inverse=True, return_counts=True)
    expected = np.repeat(np.bincount(group, weights=correct) / sizes, sizes)
    return np.cumsum(expected) / np.arange(1, len(correct) + 1)


def false_positive_rate(familiar: np.ndarray, foreign: np.ndarray, recall: float = 0.95) -> float:
    """The share of foreign inputs let in by the lowest threshold that lets in `recall` familiar."""
    return float((foreign <= np.quantile(familiar, recall, method="inverted_cdf")).mean())


def auroc(familiar: np.ndarray, foreign: np.ndarray) -> float:
    """The chance that a foreign input scores higher than a familiar one; ties count half."""
    is_foreign = np.arange(len(familiar) + len(foreign)) >= len(familiar)
    return float(metrics.roc_auc_score(is_foreign, np.concatenate([familiar, foreign])))


def nearest_prototype_distance(
    images: np.ndarray, labels: np.ndarray, prototypes: np.ndarray, prototype_labels: np.ndarray
) -> np.ndarray:
    """From each 0-255 image to the nearest prototype of its class, in root-mean-square pixels.

    The unit is the step from black to white. A class without prototypes gives NaN.
    """
    result = np.full(len(images), np.nan)
    for label in np.intersect1d(labels, prototype_labels):
        pair = images[labels == label], prototypes[prototype_labels == label]
        x, r = (part.reshape(len(part), -1) / 255 for part in pair)
        result[labels == label] = cdist(x, r).min(axis=1) / np.sqrt(x.shape[1])
    return result


def interval(correct: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """Wilson's 95% interval for an accuracy, widened as far as the answers in a group go together.

    The examples count as the number of independent ones that would give the same variance, and at
    least as their number of groups.
    """
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    share, count = float(np.mean(correct)), float(len(sizes))
    errors = np.bincount(members, correct - share)
    if count > 1 and 0 < share < 1:
        variance = count / (count - 1) * np.square(errors).sum() / len(correct) ** 2
        count = float(np.clip(share * (1 - share) / max(variance, 1e-12), count, len(correct)))
    z = 1.959964
    centre, half = (
        share + z**2 / (2 * count),
        z * np.sqrt((share * (1 - share) + z**2 / (4 * count)) / count),
    )
    low, high = np.clip((centre + np.array([-half, half])) / (1 + z**2 / count), 0, 1)
    return float(low), float(high)
