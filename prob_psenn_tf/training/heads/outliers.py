"""Rows with a value that is no measurement, such as -999 for a missing one. One ruins a mean."""

import dataclasses

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.training.folds import Folds

_FAR = 40
"""In units of the deviation from a column's median that three quarters of its values are within."""

_MOST, _SAMPLE = 0.2, 2000


def without_outliers(x: np.ndarray, folds: Folds) -> Folds:
    """Such rows train nothing, and are still answered. If they are many, they are the data."""
    is_outlier = _are_outliers(x, folds.original) & folds.is_kept
    if not 0 < is_outlier.mean() <= _MOST:
        return folds
    rest = dataclasses.replace(folds, labels=np.where(is_outlier, -1, folds.labels))
    classes = set(folds.labels[folds.is_kept])
    if any(set(rest.labels[trains]) != classes for trains, _ in rest.pairs()):
        return folds
    notices.warn(
        f"{is_outlier.sum():,} row(s) have a value far beyond the rest of its column, so they "
        "train nothing. If it stands for a missing value, fill it in, also in new rows."
    )
    return rest


def _are_outliers(x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Not in a column that is mostly one value, nor where such a value is usual for its class."""
    sample = x[:: max(1, len(x) // _SAMPLE)]
    centres = np.median(sample, axis=0)
    usual, wide = np.quantile(np.abs(sample - centres), [0.5, 0.75], axis=0)
    reach = np.maximum(x.max(axis=0) - centres, centres - x.min(axis=0))
    result = np.zeros(len(x), bool)
    for column in np.flatnonzero((usual > 0) & (reach > _FAR * wide)):
        is_far = np.abs(x[:, column] - centres[column]) > _FAR * wide[column]
        shares = np.bincount(labels, is_far) / np.maximum(np.bincount(labels), 1)
        result |= is_far & (shares[labels] < 0.25)
    return result
