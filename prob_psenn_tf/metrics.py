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


def class_calibration_error(probabilities: np.ndarray, labels: np.ndarray, label: int) -> float:
    """The expected calibration error among the answers of one class. NaN if it is never given."""
    is_answer = probabilities.argmax(axis=1) == label
    return (
        calibration_error(probabilities[is_answer], labels[is_answer])
        if is_answer.any()
        else np.nan
    )


def interval(correct: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """Wilson's (1927) 95% interval for a share, widened as far as a group's outcomes go together.

    The examples count as the lesser of two effective sample sizes: by the variance between groups,
    and by the correlation within them (Fleiss and Cuzick, 1979), which is taken to be 1 where
    nothing shows otherwise.
    """
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    total, share = len(correct), float(np.mean(correct))
    fewest = count = total**2 / np.square(sizes).sum()
    if 1 < len(sizes) < total and 0 < share < 1:
        hits, spread = np.bincount(members, correct), share * (1 - share)
        variance = len(sizes) / (len(sizes) - 1) * np.square(hits - share * sizes).sum() / total**2
        correlation = 1 - np.sum(hits * (sizes - hits) / sizes) / ((total - len(sizes)) * spread)
        design_effect = 1 + (total / fewest - 1) * max(correlation, 0)
        count = np.clip(spread / max(variance, 1e-12), fewest, total / design_effect)
    return _wilson(share, float(count))


def auc_interval(
    scores: np.ndarray, is_member: np.ndarray, groups: np.ndarray
) -> tuple[float, float]:
    """A 95% interval for the chance that a class's member scores higher than another example.

    It is Wilson's, at the sample size that gives DeLong's variance for groups (Obuchowski, 1997).
    That size is at least the smaller side's number of groups (Birnbaum and Klose, 1957).
    """
    members, others = scores[is_member], scores[~is_member]
    area, shares = auroc(others, members), np.empty(len(scores))
    shares[is_member] = (_share_below(members, others) - area) / len(members)
    shares[~is_member] = (1 - _share_below(others, members) - area) / len(others)
    variance = np.square(np.bincount(np.unique(groups, return_inverse=True)[1], shares)).sum()
    sides = (np.unique(groups[side], return_counts=True)[1] for side in (is_member, ~is_member))
    fewest = min(sizes.sum() ** 2 / np.square(sizes).sum() for sizes in sides)
    # A small sample with no bad outlier understates the variance, so it is trusted only so far.
    count = np.clip(area * (1 - area) / max(variance, 1e-12), fewest, 3 * fewest)
    return _wilson(area, float(count))


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Of `others`, for each value. Ties count half."""
    others = np.sort(others)
    return (
        (np.searchsorted(others, values) + np.searchsorted(others, values, "right"))
        / 2
        / len(others)
    )


def _wilson(share: float, count: float) -> tuple[float, float]:
    z = 1.959964
    centre = share + z**2 / (2 * count)
    half = z * np.sqrt((share * (1 - share) + z**2 / (4 * count)) / count)
    low, high = np.clip((centre + np.array([-half, half])) / (1 + z**2 / count), 0, 1)
    return float(low), float(high)
