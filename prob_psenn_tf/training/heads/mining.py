"""Where parts start, which decides where they end: in regions, or on what recurs in one class."""

import numpy as np

from prob_psenn_tf.training.heads import k_means

_CANDIDATES, _REFINEMENTS, _OTHERS = 48, 2, 96
_ALIKE, _APART = 0.9, 0.15
"""Two parts of a class are to have a lower cosine, and to lie this share of a side apart."""

_SALIENT, _OUTSIDE = 0.15, 0.9
"""The share of patches that candidates come from, and how much a match in other classes counts."""

_SHRINKAGE = 0.5


def in_regions(directions: np.ndarray, is_inside: np.ndarray, parts: int) -> np.ndarray:
    """[K, l] means of the patches inside some photos' regions, with each photo counting alike."""
    weights = (is_inside / is_inside.sum(axis=1, keepdims=True))[is_inside]
    return k_means.of(directions[is_inside], parts, weights).means


def class_directions(unit: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[c, 2, l], from some photos' [n, P, l] directions. A patch far along either may be a part.

    The first tells the mean of a class's patches, by their [n, P] `weights`, from the others' best.
    The second points at it.
    """
    x = ((weights / weights.sum(axis=1, keepdims=True))[:, None] @ unit)[:, 0].astype(float)
    means = np.stack([x[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    residuals, offsets = x - means[labels], means - means.mean(axis=0)
    within = residuals.T @ residuals
    floor = _SHRINKAGE * np.trace(within) / len(within) + 1e-9
    parting = np.linalg.solve((1 - _SHRINKAGE) * within + floor * np.eye(len(within)), offsets.T).T
    directions = np.stack([parting, offsets], axis=1)
    return directions / (np.linalg.norm(directions, axis=-1, keepdims=True) + 1e-12)


def mined(
    unit: np.ndarray,
    costs: np.ndarray,
    is_own: np.ndarray,
    directions: np.ndarray,
    parts: int,
    grid: tuple[int, ...],
) -> np.ndarray:
    """One class's [K, l] parts, from some photos' [n, P, l] directions and their [n, P] costs."""
    random, own = np.random.default_rng(0), np.flatnonzero(is_own)
    others = random.permutation(np.flatnonzero(~is_own))[:_OTHERS]

    def closeness(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        """[rows, P, points]"""
        return np.tensordot(unit[rows], np.float32(points.T), 1) - costs[rows, :, None]

    ranked = np.argsort(-closeness(own, directions), axis=1)
    ranks = np.square(random.random(_CANDIDATES)) * _SALIENT * ranked.shape[1]
    images, kinds = np.divmod(np.arange(_CANDIDATES) % (2 * len(own)), 2)
    points = unit[own[images], ranked[images, ranks.astype(int), kinds]]
    for _ in range(_REFINEMENTS):
        places = closeness(own, points).argmax(axis=1)  # [rows, points]
        means = unit[own[:, None], places].mean(axis=0)
        points = means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-12)
    inside, outside = (closeness(rows, points).max(axis=1).mean(0) for rows in (own, others))
    spots = np.stack(np.unravel_index(places, grid), axis=-1) / grid
    return means[_spread_out(inside - _OUTSIDE * outside, spots, points, parts)]


def _spread_out(scores: np.ndarray, spots: np.ndarray, points: np.ndarray, count: int) -> list[int]:
    """The best candidates, barring any that is like a chosen one, or whose spots lie beside its."""
    chosen: list[int] = []
    for _ in range(count):
        chosen.append(best := int(scores.argmax()))
        beside = (np.abs(spots - spots[:, [best]]).max(axis=-1) < _APART).mean(axis=0)
        scores = scores - (beside > 0.5) - (points @ points[best] > _ALIKE)
    return chosen
