"""What a user has said of where to look, and of what to ignore, patch by patch."""

from collections.abc import Sequence

import numpy as np

from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.overlays import Pasted
from prob_psenn_tf.data.regions import coverage

_OF_THE_BEST = 0.3
"""A patch is inside if its region covers this share of what it covers of its best patch."""

_SAMPLE, _STEADY, _ALIKE = 48, 0.7, 0.6
"""Photos to learn a mark's look from, the length that their mean direction must keep at a place,
and the cosine with it from which any patch shows the mark."""


def covered(regions: np.ndarray | None, count: int, grid: Sequence[int]) -> np.ndarray:
    """The share of each patch of `count` photos that lies in a region: [n, P]."""
    if regions is None:
        return np.zeros((count, grid[0] * grid[1]), np.float32)
    return coverage.of_patches(regions, grid)


def inside(shares: np.ndarray) -> np.ndarray:
    return (shares > 0) & (shares >= _OF_THE_BEST * shares.max(axis=1, keepdims=True))


def ignored(pasted: Pasted, directions: LazyImages, grid: Sequence[int]) -> np.ndarray:
    """Marks the patches at a pasted mark, and those that look like it elsewhere: [n, P]."""
    from scipy.ndimage import maximum_filter  # Slow to import.

    count = len(directions)
    if not pasted.marks:
        return np.zeros(directions.shape[:2], bool)
    masks = (255 * pasted.covered(row) for row in range(count))
    under = np.concatenate([coverage.of_patches(mask[None], grid) for mask in masks]) > 0
    rows = np.arange(count)[:: max(1, count // _SAMPLE)]
    sums = np.einsum("np,npl->pl", under[rows], np.asarray(directions[rows], np.float32))
    lengths, counts = np.linalg.norm(sums, axis=1), under[rows].sum(axis=0)
    is_steady = (counts > 2) & (lengths > _STEADY * counts)
    looks = sums[is_steady] / lengths[is_steady, None]
    cosines = ((np.float32(directions[row]) @ looks.T).max(1, initial=0) for row in range(count))
    around = maximum_filter(under.reshape(count, *grid), (1, 3, 3)).reshape(count, -1)
    return around | (np.stack(list(cosines)) > _ALIKE)


def are_small(covered: np.ndarray) -> bool:
    """Whether most regions cover under a tenth of their photos, as defects do."""
    shares = covered.mean(axis=1)
    return bool(np.median(shares[shares > 0]) < 0.1)
