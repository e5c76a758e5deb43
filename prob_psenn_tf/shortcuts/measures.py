"""Tells whether a photo's size, brightness or sharpness alone predicts its class."""

from collections.abc import Iterator

import numpy as np

from prob_psenn_tf.fitted.shortcuts import BRIGHTNESS, SHARPNESS, SIZE, Finding
from prob_psenn_tf.shortcuts.photos import Photos

_CLEAR, _AT_LEAST, _DOUBT = 0.9, 0.85, 0.01
"""The AUC that counts, the one that its interval must clear, and the doubt that all tests share."""

_FEWEST, _MOST = 8, 100
"""Groups of a class."""


def predictive(photos: Photos, classes: int, parts: int) -> Iterator[Finding]:
    """With two classes, what tells one apart tells the other, so only the first is named."""
    random = np.random.default_rng(0)
    shuffled = (random.permutation(np.flatnonzero(photos.labels == i)) for i in range(classes))
    rows = np.concatenate([photos.one_a_group(own)[:_MOST] for own in shuffled])
    brightness, sharpness = np.transpose([_looks(photos.images[row]) for row in rows])
    heights, widths = np.log(photos.sizes[rows]).T
    measures = {
        SIZE: np.column_stack([heights + widths, heights - widths]),
        BRIGHTNESS: brightness[:, None],
        SHARPNESS: sharpness[:, None],
    }
    whole = np.array([0, 0, *photos.images.shape[2:0:-1]])
    for label in range(classes if classes > 2 else 1):
        is_own = photos.labels[rows] == label
        if min(is_own.sum(), (~is_own).sum()) < _FEWEST:
            continue
        for kind, values in measures.items():
            offsets = np.abs(values - np.median(values[is_own], axis=0))
            scores = [*values.T, *-values.T, -offsets.sum(axis=1)]  # High, low or in between.
            doubt = _DOUBT / (classes * len(measures) * len(scores))
            auc, least = max(_auc(score, is_own, doubt) for score in scores)
            if auc >= _CLEAR and least >= _AT_LEAST:
                typical = rows[is_own][offsets[is_own].sum(axis=1).argmin()]
                yield Finding(label, kind, np.zeros(parts, bool), auc, photos.kept[typical], whole)


def _looks(image: np.ndarray) -> tuple[float, float]:
    """Its mean, and the log of how much of its detail is of the finest kind."""
    grey = image[..., 1].astype(np.float32)
    fine, coarse = (
        np.abs(grey[step:] + grey[:-step] - 2 * grey[step // 2 : -(step // 2)]).mean()
        for step in (2, 8)
    )
    return grey.mean(), np.log((fine + 0.01) / (coarse + 0.01))


def _auc(scores: np.ndarray, is_own: np.ndarray, doubt: float) -> tuple[float, float]:
    """With its lower bound, by the variance of Hanley and McNeil (1982)."""
    from scipy import stats  # Slow to import.

    m, n = is_own.sum(), (~is_own).sum()
    auc = (stats.rankdata(scores)[is_own].mean() - (m + 1) / 2) / n
    a = min(auc, 1 - 1 / (m * n))
    spread = (m - 1) * (a / (2 - a) - a**2) + (n - 1) * (2 * a**2 / (1 + a) - a**2)
    return auc, auc - stats.norm.isf(doubt) * np.sqrt((a * (1 - a) + spread) / (m * n))
