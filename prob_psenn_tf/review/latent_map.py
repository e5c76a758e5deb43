"""A map of the latent space: t-SNE of a sample of the images, together with sampled prototypes."""

from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from prob_psenn_tf.review.findings import Findings

_IMAGES, _PROTOTYPES, _PER_CLASS, _FEWEST = 1500, 600, 5, 8


def of(found: Findings, kept: np.ndarray) -> dict[str, Any] | None:
    """Points from 0 to 1: images by their places in `kept`, and prototypes by their classes."""
    chosen = np.random.RandomState(0).permutation(len(kept))[:_IMAGES]
    codes, classes = found.codes[kept[chosen]], np.empty(0, int)
    if found.explainer:
        sets = found.explainer.sets[: max(_PER_CLASS, _PROTOTYPES // found.model.num_classes)]
        codes = np.concatenate([codes, sets.reshape(-1, sets.shape[-1])])
        classes = np.tile(np.arange(found.model.num_classes), len(sets))
    if len(np.unique(codes, axis=0)) < _FEWEST:
        return None
    if codes.shape[1] > 2:
        codes = TSNE(
            perplexity=min(30, len(codes) / 3), max_iter=500, random_state=0
        ).fit_transform(codes)
    points = np.pad(np.float64(codes), [(0, 0), (0, 2 - codes.shape[1])])
    points = (points - (points.min(axis=0) + points.max(axis=0)) / 2) / np.ptp(points, axis=0).max()
    owners = np.concatenate([chosen, classes]).tolist()
    rows = [
        [owner, *xy] for owner, xy in zip(owners, (points + 0.5).round(4).tolist(), strict=True)
    ]
    return {"images": rows[: len(chosen)], "prototypes": rows[len(chosen) :]}
