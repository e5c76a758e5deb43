"""What counts as background, and is kept away from every part.

Each is a linear function of a patch alone, so an object stays foreground however much of a photo
it fills. They differ in what they are taught by, and out-of-fold answers choose among them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prob_psenn_tf.training.heads.patch_space import PatchSpace

_NARROW, _WIDE = (0.04, 0.35), (0.3, 0.7)
"""The shares of all patches that pay no penalty, and that pay less than the whole of it."""

_INSIDE, _OUTSIDE = 1.0, 0.3
"""The same two limits for regions, as a patch's fitted chance of lying inside one."""

_FITS = 3


class Background(NamedTuple):
    """A patch pays the share `direction @ slope + offset` of the penalty, within 0 and 1."""

    slope: np.ndarray
    offset: float


def nothing(size: int) -> Background:
    return Background(np.zeros(size), 0.0)


def without_regions(space: PatchSpace) -> list[Background]:
    """For a small defect, for an object in its surroundings, and for one that fills the photo."""
    return [
        _taught(space.directions, space.usual, *_NARROW),
        _taught(space.directions, space.like_its_photo, *_NARROW),
        _taught(space.directions, space.like_its_border, *_WIDE),
    ]


def _taught(directions: np.ndarray, ranks: np.ndarray, free: float, full: float) -> Background:
    targets = np.clip((ranks - free) / (full - free), 0, 1)
    slope, _ = _ridge(directions, targets, np.ones(len(ranks)), 1e-3)
    low, high = np.quantile(directions @ slope, [free, full])
    return Background(slope / (high - low + 1e-9), -low / (high - low + 1e-9))


def outside_regions(
    directions: np.ndarray, is_inside: np.ndarray, grid: Sequence[int]
) -> Background:
    """From [n, P, l] directions. In each photo, its inside counts as much as its outside.

    A tag is a few patches among hundreds, and as odd as a defect. So the fit is repeated, with more
    weight on the patches that lie well outside and yet were taken for the inside.
    """
    from scipy.ndimage import maximum_filter  # Slow to import.

    weights = sum(x / np.maximum(x.sum(axis=1, keepdims=True), 1) for x in (is_inside, ~is_inside))
    is_far = ~maximum_filter(is_inside.reshape(-1, *grid), (1, 3, 3)).reshape(is_inside.shape)
    flat = directions.reshape(-1, directions.shape[-1])
    for _ in range(_FITS):
        slope, offset = _ridge(flat, is_inside.ravel(), np.ravel(weights), 0.3)
        weights += is_far * np.maximum(directions @ slope + offset - _OUTSIDE / 2, 0) / 2
    return Background(slope / (_OUTSIDE - _INSIDE), (offset - _INSIDE) / (_OUTSIDE - _INSIDE))


def _ridge(
    x: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float
) -> tuple[np.ndarray, float]:
    """`penalty` is relative to a coordinate's mean square."""
    from sklearn.linear_model import Ridge  # Slow to import.

    fit = Ridge(penalty * weights.sum() / x.shape[1]).fit(x, np.float32(targets), weights)
    return fit.coef_, float(fit.intercept_)
