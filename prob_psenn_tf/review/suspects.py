"""Which labels look wrong, to heads that did not train on the image."""

import numpy as np
from scipy import special
from scipy.spatial.distance import cdist

from prob_psenn_tf.data import Split
from prob_psenn_tf.data.splits import by_groups
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.fitted import whitening

FOLDS = 5
_USUAL_LEAD = 4
"""In nats: where the search for a temperature starts."""


def from_calibration(
    calibration: CalibrationSet, keys: np.ndarray, labels: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `suspicions`: out of fold where the model trained on an example, and else its own."""
    own = CalibrationSet.of(Split(labels, labels), probabilities, np.zeros(len(labels)))
    suspicion, rivals = own.suspicion, own.rivals
    tried = {
        pair: row for row, pair in enumerate(zip(calibration.keys, calibration.labels, strict=True))
    }
    tried = {pair: row for pair, row in tried.items() if not calibration.seen[row]}
    rows = np.array([tried.get(pair, -1) for pair in zip(keys, labels, strict=True)])
    suspicion[rows >= 0] = calibration.suspicion[rows[rows >= 0]]
    rivals[rows >= 0] = calibration.rivals[rows[rows >= 0]]
    return suspicion, rivals


def suspicions(
    features: np.ndarray, labels: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns each label's suspicion, 0 to 1, and the likeliest other class: [n] each.

    Above 0.5, that class is the likelier one. It is NaN where no head knew the label's class.

    Args:
        features: [n, F].
        labels: [n] class indices.
        groups: [n], equal within a group. They share a fold, or one would vouch for the other.
    """
    distances = _held_out_distances(features, labels, groups)
    rows, finite = np.arange(len(labels)), np.isfinite(distances)
    judged = finite[rows, labels] & (finite.sum(axis=1) > 1)
    suspicion, rivals = np.full(len(labels), np.nan), (labels + 1) % distances.shape[1]
    if judged.any():
        d, own = distances[judged], labels[judged]
        counted = np.maximum(np.bincount(labels), 0.5) / len(labels)
        shares = ClassShares(counted, counted)
        d = d * _USUAL_LEAD / (np.median(np.diff(np.sort(d, axis=1)[:, :2])) + 1e-12)
        d = d / temperature.of_distances(d[:, None], own, shares).value + shares.terms()
        others = np.where(np.arange(d.shape[1]) == own[:, None], np.inf, d)
        suspicion[judged] = special.expit(d[np.arange(len(d)), own] - others.min(axis=1))
        rivals[judged] = others.argmin(axis=1)
    return suspicion, rivals


def _held_out_distances(features: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """[n, c]. The head is fitted in closed form: a linear map, and a prototype for each class."""
    folds = by_groups.folds(labels, groups, FOLDS)
    distances = np.full((len(labels), labels.max() + 1), np.inf)
    for held in (folds == fold for fold in np.unique(folds)):
        known, indices = np.unique(labels[~held], return_inverse=True)
        if len(known) > 1:
            whiten, means = whitening.fit(indices, features[~held])
            distances[np.ix_(held, known)] = cdist(whiten(features[held]), means, "sqeuclidean")
    return distances
