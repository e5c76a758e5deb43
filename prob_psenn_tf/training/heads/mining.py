"""Where parts start, which decides where they end: on patches that recur in one class alone."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from prob_psenn_tf.extensions.patches import background, weighted_mean
from prob_psenn_tf.inputs.batching import in_batches
from prob_psenn_tf.training.heads import posterior

_CANDIDATES, _REFINEMENTS, _OTHERS, _FOR_THE_AXES = 48, 2, 96, 128
_ALIKE, _APART = 0.9, 0.15
"""Two parts of a class are to have a lower cosine, and to lie this share of a side apart."""

_SALIENT, _OUTSIDE = 0.15, 0.9
"""The share of patches that candidates come from, and how much a match in other classes counts."""


class Summaries(NamedTuple):
    """Each image's mean patch, and the mean of its salient ones: [n, D] each."""

    mean: np.ndarray
    salient: np.ndarray


def summaries(patches: Any) -> Summaries:
    @tf.function(
        input_signature=[tf.TensorSpec((None, *patches.shape[1:]), tf.int8)], autograph=False
    )
    def summary(levels: tf.Tensor) -> Summaries:
        x = tf.cast(levels, tf.float32)
        return Summaries(weighted_mean(x), weighted_mean(x, 1 - background(x)))

    return in_batches(summary, patches)


def axes(patches: Any) -> tuple[np.ndarray, np.ndarray]:
    """The patches' centre, and their principal axes, each over the fourth root of its variance."""
    some = np.asarray(patches[:: -(-len(patches) // _FOR_THE_AXES)], np.float32)
    unit = some.reshape(-1, some.shape[-1])
    unit /= np.linalg.norm(unit, axis=1, keepdims=True) + 1e-6
    unit -= (centre := unit.mean(axis=0))
    values, vectors = np.linalg.eigh(np.float64(unit.T @ unit))
    values = np.maximum(values[::-1] / (values[-1] + 1e-12), 1e-4)
    return centre, vectors[:, ::-1] * values**-0.25


def kernel(salient: np.ndarray, labels: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """`size` orthonormal axes, first those that part the classes, and each class's two directions.

    One tells it from the others best, and one points at its mean. A patch far along either may be
    a part.
    """
    options = list(posterior.candidates(salient, labels, np.ones(len(labels), bool)))
    head, count = options[len(options) // 2], min(labels.max(), 3 * size // 4)
    basis = np.linalg.qr(np.hstack([head.kernel[:, :count], np.eye(salient.shape[1])])[:, :size])[0]
    means = np.stack([salient[labels == i].mean(axis=0) for i in range(len(head.means))])
    whitened = head.means[:, :count] @ head.kernel[:, :count].T
    directions = np.stack([whitened, means - means.mean(axis=0)], axis=1) @ basis
    return basis, directions / (np.linalg.norm(directions, axis=-1, keepdims=True) + 1e-12)


def mined(
    codes: np.ndarray, labels: np.ndarray, directions: np.ndarray, parts: int, grid: tuple[int, ...]
) -> Iterator[np.ndarray]:
    """Each class's [K, l] parts, from some images' [n, P, l + 2] codes."""
    random, cost = np.random.default_rng(0), np.square(codes[..., -1]) / 2
    unit = np.ascontiguousarray(codes[..., :-2])

    def closeness(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        """[rows, P, points]"""
        products = unit[rows].reshape(-1, unit.shape[-1]) @ np.float32(points.T)
        return products.reshape(len(rows), -1, len(points)) - cost[rows, :, None]

    for label, direction in enumerate(directions):
        own = np.flatnonzero(labels == label)
        others = random.permutation(np.flatnonzero(labels != label))[:_OTHERS]
        ranked = np.argsort(-closeness(own, direction), axis=1)
        ranks = np.square(random.random(_CANDIDATES)) * _SALIENT * ranked.shape[1]
        images, kinds = np.divmod(np.arange(_CANDIDATES) % (2 * len(own)), 2)
        points = unit[own[images], ranked[images, ranks.astype(int), kinds]]
        for _ in range(_REFINEMENTS):
            places = closeness(own, points).argmax(axis=1)  # [rows, points]
            means = unit[own[:, None], places].mean(axis=0)
            points = means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-12)
        inside, outside = (closeness(rows, points).max(axis=1).mean(0) for rows in (own, others))
        spots = np.stack(np.unravel_index(places, grid), axis=-1) / grid
        yield means[_spread_out(inside - _OUTSIDE * outside, spots, points, parts)]


def _spread_out(scores: np.ndarray, spots: np.ndarray, points: np.ndarray, count: int) -> list[int]:
    """The best candidates, barring any that is like a chosen one, or whose spots lie beside its."""
    chosen: list[int] = []
    for _ in range(count):
        chosen.append(best := int(scores.argmax()))
        beside = (np.abs(spots - spots[:, [best]]).max(axis=-1) < _APART).mean(axis=0)
        scores = scores - (beside > 0.5) - (points @ points[best] > _ALIKE)
    return chosen
