"""Fits the distribution of familiar patches, and scores each example by one that never saw it."""

import dataclasses
from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf.extensions import patch_mixture
from prob_psenn_tf.extensions.patch_mixture import PatchMixture
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.inputs.batching import in_batches
from prob_psenn_tf.training.folds import Folds
from prob_psenn_tf.training.heads import k_means

_PER_COMPONENT = 60
"""Points that are sampled for each component."""

_GROUPS = 3
"""A component that fewer groups have points in is dropped: it may be a defect among good photos."""


@dataclasses.dataclass(frozen=True)
class Familiar:
    """How large a mixture may be. Neither its memory nor its time grows with the examples.

    Attributes:
        components: The most means.
        rank: The most axes along which the covariance is fitted.
        ridge: Added to the covariance, in units of its mean eigenvalue.
    """

    components: int
    rank: int
    ridge: float

    def fitted(self, x: Any, folds: Folds) -> tuple[PatchMixture, np.ndarray]:
        """The mixture of all kept examples, and the tried examples' out-of-fold strangeness."""
        patches = x.shape[1] - 1 if len(x.shape) == 3 else 1
        points = patches * min(trains.sum() for trains, _ in folds.pairs())
        count = int(np.clip(points // _PER_COMPONENT, 1, self.components))
        layer = PatchMixture(count, min(self.rank, x.shape[-1], points))
        layer.build(x.shape)

        @tf.function(autograph=False, reduce_retracing=True)
        def strangeness(batch: tf.Tensor) -> tf.Tensor:
            return patch_mixture.strangeness(layer(tf.cast(batch, tf.float32)))

        def scores(trains: np.ndarray, is_held: np.ndarray) -> np.ndarray:
            self._fit(layer, x, folds, trains, patches)
            return in_batches(strangeness, x[is_held])

        out_of_fold = folds.answered(scores)
        self._fit(layer, x, folds, folds.is_kept, patches)
        return layer, out_of_fold

    def _fit(
        self, layer: PatchMixture, x: Any, folds: Folds, trains: np.ndarray, patches: int
    ) -> None:
        from sklearn.utils.extmath import randomized_svd  # Slow to import.

        wanted = _PER_COMPONENT * self.components
        points, groups = _sample(x, folds, trains, patches, wanted)
        centre, spread = points.mean(axis=0), points.std(axis=0)
        # A table's columns may be in any units. One that never varied counts as soon as it does.
        scale = 1 / np.maximum(spread, 1e-4 * np.abs(centre) + 1e-12) if patches == 1 else 1.0
        points = (points - centre) * scale
        means, members = k_means.of(points, layer.components)
        residuals = (points - means[members])[: wanted // 2]
        _, lengths, axes = randomized_svd(residuals, layer.rank, n_iter=1, random_state=0)
        # Few points leave much of the covariance unknown, so they take a larger ridge.
        ridge = max(self.ridge, min(1, points.shape[1] / len(points)))
        floor = ridge * np.square(residuals).sum() / points.shape[1] + 1e-12
        support = np.bincount(np.unique(np.column_stack([members, groups]), axis=0)[:, 0])
        sound = np.flatnonzero(support >= min(_GROUPS, np.median(support)))
        layer.centre.assign(centre)
        layer.scale.assign(np.broadcast_to(scale, centre.shape))
        layer.means.assign(means[np.resize(sound, layer.components)])
        layer.axes.assign(axes.T * lengths / np.sqrt(lengths**2 + floor))


def _sample(
    x: Any, folds: Folds, trains: np.ndarray, patches: int, wanted: int
) -> tuple[np.ndarray, np.ndarray]:
    """About `wanted` shuffled points, from as many examples as there are, and their groups."""
    random = np.random.default_rng(0)
    rows = random.permutation(np.flatnonzero(trains))
    rows = rows[choose(folds.labels[rows], wanted // max(1, patches // 8))]
    each = min(patches, -(-wanted // len(rows)))
    if len(x.shape) == 3:
        taken = np.stack([x[row][[*random.permutation(patches)[:each], -1]] for row in rows])
    else:
        taken = x[rows]
    points = np.reshape(patch_mixture.directions(np.float32(taken)), (-1, x.shape[-1]))
    groups = np.unique(folds.groups[rows], return_inverse=True)[1].repeat(each)
    order = random.permutation(len(points))
    return points[order], groups[order]
