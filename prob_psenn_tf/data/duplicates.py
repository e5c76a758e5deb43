"""Finds images that are copies of each other, also after saving again or resizing."""

from typing import Any

import numpy as np
from PIL import Image

from prob_psenn_tf import progress
from prob_psenn_tf.data.images import as_pil

_SIDE, _BLOCKS = 16, 4

_LEVELS, _OF_CONTRAST = 4.0, 0.07
"""The most that copies' sketches differ (RMS): in grey levels, and as a share of contrast."""


def groups(images: Any) -> np.ndarray:
    """For each 0-255 image, the index of its first copy. Embeddings must be equal."""
    from scipy.sparse import coo_array, csgraph  # Slow to import, and not needed to predict.

    is_vectors = len(images.shape) == 2
    values = np.ascontiguousarray(images if is_vectors else _sketches(images))
    rows = values.reshape(len(values), -1)
    _, firsts, kinds = np.unique(rows.view(f"V{rows[0].nbytes}")[:, 0], True, True)
    pairs = np.empty((0, 2), int) if is_vectors else _near_pairs(values[firsts])
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(firsts), len(firsts)))
    components = csgraph.connected_components(links, directed=False)[1][kinds]
    return np.unique(components, return_index=True)[1][components]


def _sketches(images: Any) -> np.ndarray:
    """[n, 16, 16, C] uint8"""
    sketches = []
    with progress.bar(len(images), "Looking for duplicates") as bar:
        for index in range(len(images)):
            small = as_pil(images[index]).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
            sketches.append(np.atleast_3d(np.asarray(small)))
            bar.update()
    return np.stack(sketches)


def _near_pairs(sketches: np.ndarray) -> np.ndarray:
    """[P, 2] indices. Blocks' means differ no more than pixels, so a tree of them misses none."""
    from scipy.spatial import KDTree

    count, block = len(sketches), _SIDE // _BLOCKS
    coarse = sketches.reshape(count, _BLOCKS, block, _BLOCKS, -1).mean(axis=(2, 4), dtype="f4")
    contrast = np.sqrt(sketches.var(axis=(1, 2), dtype="f4").mean(axis=1))
    limits, points = np.minimum(_LEVELS, _OF_CONTRAST * contrast), coarse.reshape(count, -1)
    tree, pairs = KDTree(points), []
    for index, (point, limit) in enumerate(zip(points, limits, strict=True)):
        near = np.array(tree.query_ball_point(point, _BLOCKS * limit))
        if len(near := near[near > index]):
            gaps = np.square(np.float32(sketches[near]) - sketches[index]).mean(axis=(1, 2, 3))
            pairs += [(index, other) for other in near[gaps <= limit**2]]
    return np.array(pairs, int).reshape(-1, 2)
