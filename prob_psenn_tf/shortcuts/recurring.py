"""Finds the patch that recurs most exactly in one class's photos, and in no others."""

from typing import Any

import numpy as np

from prob_psenn_tf.shortcuts.photos import Photos, Sought

_MOST, _FEWEST, _CLASSES = 32, 10, 8
"""Photos to compare with. Past that many classes they get fewer, so that the work stays level."""


def patch_of(photos: Photos, codes: Any, label: int) -> Sought | None:
    """It is sought in a sample. Every other photo's gap is infinite."""
    random, classes = np.random.default_rng(label), photos.labels.max() + 1
    count = int(np.clip(_MOST * np.sqrt(_CLASSES / classes), _FEWEST, _MOST))
    own, others = (
        photos.one_a_group(random.permutation(np.flatnonzero(among)))[:count]
        for among in (photos.labels == label, photos.labels != label)
    )
    if len(own) <= (support := max(2, count // 8)):
        return None
    rows = np.concatenate([own, others])
    z = np.asarray(codes[rows], np.float32)  # [photos, P, l], each of length 1.
    queries = z[: min(len(own), 3 * count // 8)].reshape(-1, z.shape[-1])
    likeness = np.stack([(queries @ patches.T).max(axis=1) for patches in z])  # [photos, queries]
    inside = np.sort(likeness[: len(own)], axis=0)[-1 - support]  # The first is its own photo.
    cosines = z @ queries[(inside - likeness[len(own) :].max(axis=0)).argmax()]
    places, gaps = np.zeros(len(photos.labels), int), np.full(len(photos.labels), np.inf)
    places[rows], gaps[rows] = cosines.argmax(axis=1), 2 - 2 * cosines.max(axis=1)
    return Sought(places, gaps)
