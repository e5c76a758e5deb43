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
from prob_psenn_tf.review import label_noise

FOLDS = 5
_USUAL_LEAD = 4
"""In nats: where the search for a temperature starts."""


class Doubts(NamedTuple):
    """What a head that did not train on an image makes of its label: [n] each.

    Attributes:
        suspicion: The likeliest other class's probability against the label's. Above 0.5, the head
            disagrees. It is NaN where no head knew the label's class.
        suggested: That other class.
        by_looks: The label's probability, if all labels were right.
        top_by_looks: The largest such probability of any class.
    """

    suspicion: np.ndarray
    suggested: np.ndarray
    by_looks: np.ndarray
    top_by_looks: np.ndarray

    @classmethod
    def none(cls, answers: np.ndarray) -> "Doubts":
        unknown = np.full(len(answers), np.nan)
        return cls(unknown, answers, unknown, unknown)

    def chances_wrong(self, classes: int) -> np.ndarray:
        """The probability that each label is wrong, rather than the head."""
        result, is_judged = np.full(len(self.by_looks), np.nan), np.isfinite(self.by_looks)
        own, top = self.by_looks[is_judged], self.top_by_looks[is_judged]
        if len(own):
            result[is_judged] = np.maximum(
                label_noise.if_scattered(own, classes), label_noise.if_systematic(own, top)
            )
        return result


def from_calibration(
    calibration: CalibrationSet, keys: np.ndarray, labels: np.ndarray, answers: Answers
) -> Doubts:
    """As `suspicions`: out of fold where the model trained on an example, and else its own."""
    split, p = Split(labels, labels), answers.probabilities
    own = CalibrationSet.of(split, p, np.zeros(len(labels)), unspread=answers.unspread)
    tried = {
        pair: row for row, pair in enumerate(zip(calibration.keys, calibration.labels, strict=True))
    }
    tried = {pair: row for pair, row in tried.items() if not calibration.seen[row]}
    rows = np.array([tried.get(pair, -1) for pair in zip(keys, labels, strict=True)])
    doubts = Doubts(own.suspicion, own.rivals, own.by_looks, own.top_by_looks)
    theirs = (
        calibration.suspicion,
        calibration.rivals,
        calibration.by_looks,
        calibration.top_by_looks,
    )
    for column, out_of_fold in zip(doubts, theirs, strict=True):
        column[rows >= 0] = out_of_fold[rows[rows >= 0]]
    return doubts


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
    by_looks, top = suspicion.copy(), suspicion.copy()
    if judged.any():
        d, own = distances[judged], labels[judged]
        counted = np.maximum(np.bincount(labels), 0.5) / len(labels)
        shares = ClassShares(counted, counted)
        d = d * _USUAL_LEAD / (np.median(np.diff(np.sort(d, axis=1)[:, :2])) + 1e-12)
        d = d / temperature.of_distances(d[:, None], own, shares).value + shares.terms()
        others = np.where(np.arange(d.shape[1]) == own[:, None], np.inf, d)
        suspicion[judged] = special.expit(d[np.arange(len(d)), own] - others.min(axis=1))
        rivals[judged] = others.argmin(axis=1)
        p = special.softmax(-d, axis=1)
        by_looks[judged], top[judged] = p[np.arange(len(d)), own], p.max(axis=1)
    return Doubts(suspicion, rivals, by_looks, top)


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
