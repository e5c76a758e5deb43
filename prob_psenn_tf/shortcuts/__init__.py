"""Checks a model with parts for shortcuts: marks, and plain measures that predict a class."""

from typing import Any

import numpy as np

from prob_psenn_tf import progress
from prob_psenn_tf.fitted.shortcuts import Shortcuts
from prob_psenn_tf.shortcuts import marks, measures, recurring
from prob_psenn_tf.shortcuts.photos import Photos, Sought


def find(photos: Photos, places: np.ndarray, gaps: np.ndarray, codes: Any | None) -> Shortcuts:
    """`places` and `gaps` are where every part lies in each of the photos, and how near: [n, c, K].

    With the photos' lazy [n, P, l] `codes`, it also looks for marks that no part lies on, which
    may still sway the term for the whole photo.
    """
    classes, parts = gaps.shape[1:]
    findings = []
    with progress.bar(classes, "Looking for shortcuts", "class") as bar:
        for label in range(classes):
            sought = [Sought(places[:, label, k], gaps[:, label, k]) for k in range(parts)]
            extra = None if codes is None else recurring.patch_of(photos, codes, label)
            findings += marks.of_class(photos, label, sought, extra)
            bar.update()
    return Shortcuts.of([*findings, *measures.predictive(photos, classes, parts)])
