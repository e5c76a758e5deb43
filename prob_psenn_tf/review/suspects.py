"""Which labels look wrong, to heads that did not train on the image."""

from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.spatial.distance import cdist

from prob_psenn_tf.answers import Answers
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.splits import by_groups
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.fitted import whitening

FOLDS = 5
_USUAL_LEAD = 4
"""In nats: where the search for a temperature starts."""

_ROUNDS = 200


class Doubts(NamedTuple):
    """What a head that did not train on an image makes of its label: [n] each.

    Attributes:
        suspicion: The likeliest other class's probability against the label's. Above 0.5, the head
            disagrees. It is NaN where no head knew the label's class.
        suggested: That other class.
        by_looks: The label's probability, if all labels were right.
    """

    suspicion: np.ndarray
    suggested: np.ndarray
    by_looks: np.ndarray

    @classmethod
    def none(cls, answers: np.ndarray) -> "Doubts":
        return cls(np.full(len(answers), np.nan), answers, np.full(len(answers), np.nan))

    def chances_wrong(self, classes: int) -> np.ndarray:
        """The probability that each label is wrong, rather than the head.

        A label is taken to be right, or else, at one rate for all, another class at random. That
        rate is fitted by expectation-maximisation. A head that errs only as often as its
        probabilities say makes it 0, and then no mistake of the head counts against a label.
        """
        is_judged = np.isfinite(self.by_looks)
        if_right = np.clip(self.by_looks[is_judged], 1e-12, 1)
        if_wrong, rate = (1 - if_right) / max(classes - 1, 1), 0.05
        result = np.full(len(is_judged), np.nan)
        for _ in range(_ROUNDS if is_judged.any() else 0):
            result[is_judged] = rate * if_wrong / (rate * if_wrong + (1 - rate) * if_right)
            rate = result[is_judged].sum() / (is_judged.sum() + 1)
        return result


def from_calibration(
    calibration: CalibrationSet, keys: np.ndarray, labels: np.ndarray, answers: Answers
) -> Doubts:
    """As `suspicions`: out of fold where the model trained on an example, and else its own."""
    split, p = Split(labels, labels), answers.probabilities
    own = CalibrationSet.of(split, p, np.zeros(len(labels)), unspread=answers.unspread)
    suspicion, rivals, by_looks = own.suspicion, own.rivals, own.by_looks.astype(float)
    tried = {
        pair: row for row, pair in enumerate(zip(calibration.keys, calibration.labels, strict=True))
    }
    tried = {pair: row for pair, row in tried.items() if not calibration.seen[row]}
    rows = np.array([tried.get(pair, -1) for pair in zip(keys, labels, strict=True)])
    suspicion[rows >= 0] = calibration.suspicion[rows[rows >= 0]]
    rivals[rows >= 0] = calibration.rivals[rows[rows >= 0]]
    by_looks[rows >= 0] = calibration.by_looks[rows[rows >= 0]]
    return Doubts(suspicion, rivals, by_looks)


def suspicions(features: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> Doubts:
    """By a linear head on the features, in folds.

    Args:
        features: [n, F].
        labels: [n] class indices.
        groups: [n], equal within a group. They share a fold, or one would vouch for the other.
    """
    distances = _held_out_distances(features, labels, groups)
    rows, finite = np.arange(len(labels)), np.isfinite(distances)
    judged = finite[rows, labels] & (finite.sum(axis=1) > 1)
    suspicion, rivals = np.full(len(labels), np.nan), (labels + 1) % distances.shape[1]
    by_looks = suspicion.copy()
    if judged.any():
        d, own = distances[judged], labels[judged]
        counted = np.maximum(np.bincount(labels), 0.5) / len(labels)
        shares = ClassShares(counted, counted)
        d = d * _USUAL_LEAD / (np.median(np.diff(np.sort(d, axis=1)[:, :2])) + 1e-12)
        d = d / temperature.of_distances(d[:, None], own, shares).value + shares.terms()
        others = np.where(np.arange(d.shape[1]) == own[:, None], np.inf, d)
        suspicion[judged] = special.expit(d[np.arange(len(d)), own] - others.min(axis=1))
        rivals[judged] = others.argmin(axis=1)
        by_looks[judged] = special.softmax(-d, axis=1)[np.arange(len(d)), own]
    return Doubts(suspicion, rivals, by_looks)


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
