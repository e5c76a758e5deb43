"""Parts: a distance that compares places in a photograph, where the paper's compares whole images.

Class i has K parts, and a prototype is one draw of all K, side by side. Each part's mean finds its
nearest patches p(1), p(2), ..., so every term of the distance is a place:

    phi(z, r) = s / K * sum over k and j of w[j] |z[p(j)] - r[k]|^2,    where w[j] falls as 1 / j

A model may have one term more, which compares the whole photo. In shapes, P counts patches, D a
backbone's channels, and T the terms: K, or K + 1.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

_BOX = 0.25
"""A box's side, as a share of the image's. It has at least 2 patches a side, and at most 4."""

_APART = 3.0
"""In patches. Matches that are farther apart than this are simply in different places."""


def inverse_lengths(patches: tf.Tensor) -> tf.Tensor:
    """Only a patch's direction counts, and scaling a product is cheaper than scaling its factor."""
    return tf.math.rsqrt(squares(patches) + 1e-6)


def weighted_mean(patches: tf.Tensor) -> tf.Tensor:
    """Of the directions of [B, P, D] patches: [B, D]."""
    return tf.matmul(inverse_lengths(patches)[:, None], patches)[:, 0] / patches.shape[1]


def squares(x: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.square(x), axis=-1)


def boxes(grid: Sequence[int], shape: Sequence[int]) -> np.ndarray:
    """Around each patch of an image of `shape`: [P, 4], as left, top, right and bottom."""
    counts, size = np.array(grid), np.array(shape[:2])
    side = np.minimum(np.clip(_BOX * counts, 2, 4), counts)
    corners = np.clip(spots(grid) + 0.5 - side / 2, 0, counts - side)
    low, high = (corner * size / counts for corner in (corners, corners + side))
    return np.hstack([low[:, ::-1], high[:, ::-1]]).astype(np.float32)


def spots(grid: Sequence[int]) -> np.ndarray:
    """Each patch's row and column: [P, 2]."""
    return np.indices(grid).reshape(2, -1).T


class Found(NamedTuple):
    """What every class's parts find in each photo.

    Attributes:
        terms: [B, N, c, T], what each term of each prototype adds to its distance.
        codes: [B, c, T, l + 2], the weighted mean of the patches that a term compares.
        places: [B, c, K], the one of a part's patches that lies most among the others.
        gaps: [B, c, K], their weighted mean squared distance from the part's mean.
    """

    terms: Any
    codes: Any
    places: Any
    gaps: Any


@keras.saving.register_keras_serializable("prob_psenn_tf")
class NearestPatches(keras.layers.Layer):
    """phi, for [B, P, l + 2] codes and [N, c, T (l + 1)] prototypes.

    Args:
        parts: K.
        grid: The patches' rows and columns.
        pooled: How many of its nearest patches a part is compared with.
        whole: Whether the codes have a last row for the whole photo, and phi a term for it.
        each_draw_searches: Whether a draw takes its own nearest patch, in place of its mean's.
    """

    def __init__(
        self,
        parts: int,
        grid: Sequence[int],
        pooled: int,
        whole: bool = False,
        each_draw_searches: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})
        self.parts, self.grid, self.pooled = parts, tuple(grid), pooled
        self.whole, self.each_draw_searches = whole, each_draw_searches
        self.scale = self.add_weight((), "ones", trainable=False, name="scale")
        self.built = True

    @property
    def patches(self) -> int:
        return self.grid[0] * self.grid[1]

    @property
    def unit(self) -> tf.Tensor:
        """s / K, which turns a squared distance into a term."""
        return tf.convert_to_tensor(self.scale) / self.parts

    def call(self, z: tf.Tensor, r: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(self.find(z, r).terms, axis=-1)

    def find(self, z: tf.Tensor, r: tf.Tensor, hidden: tf.Tensor | None = None) -> Found:
        """No part takes a patch that is marked in [B, P] `hidden`, unless it has to."""
        draws = self.split(r)
        gaps = self.gaps(z, tf.reduce_mean(draws, axis=0)[:, : self.parts])
        if hidden is not None:
            gaps += 100 * tf.cast(hidden, tf.float32)[:, None, None]
        nearest = tf.math.top_k(-tf.stop_gradient(gaps), self.pooled)  # [B, c, K, pooled]
        weights = np.float32(1 / np.arange(1, self.pooled + 1))
        weights /= weights.sum()
        ranks = zip(weights, tf.unstack(nearest.indices, self.pooled, axis=-1), strict=True)
        codes = tf.add_n([weight * tf.gather(z, places, batch_dims=1) for weight, places in ranks])
        lengths = tf.reduce_sum(tf.gather(squares(z), nearest.indices, batch_dims=1) * weights, -1)
        if self.whole:
            code = z[:, None, None, -1] + tf.zeros_like(codes[:, :, :1])
            codes, lengths = tf.concat([codes, code], 2), tf.concat([lengths, squares(code)], 2)
        terms = lengths[:, None] - 2 * tf.einsum("bctl,nctl->bnct", codes, draws) + squares(draws)
        if self.each_draw_searches:
            terms = tf.reduce_min(self.gaps(z, draws), axis=-1)
        mean_gaps = -tf.reduce_sum(nearest.values * weights, axis=-1)
        return Found(self.unit * terms, codes, self._central(nearest.indices, weights), mean_gaps)

    def gaps(self, z: tf.Tensor, points: tf.Tensor) -> tf.Tensor:
        """The squared distances from [..., l + 2] points to every patch: [B, ..., P].

        All lengths are near 1, so TF32 has no large products to blur here.
        """
        z, flat = z[:, : self.patches], tf.reshape(points, (-1, z.shape[-1]))
        products = tf.transpose(tf.tensordot(z, -2 * flat, [[2], [1]]), (0, 2, 1))
        gaps = squares(z)[:, None] + products + squares(flat)[:, None]
        return tf.reshape(gaps, (-1, *points.shape[:-1], self.patches))

    def split(self, r: tf.Tensor) -> tf.Tensor:
        """Prototypes as their terms, among the codes: [N, c, T, l + 2]."""
        terms = tf.reshape(r, (*r.shape[:2], self.parts + self.whole, -1))
        return tf.pad(terms, [[0, 0]] * 3 + [[0, 1]])

    def _central(self, indices: tf.Tensor, weights: np.ndarray) -> tf.Tensor:
        """Of [..., pooled] patches, the medoid. The very nearest is now and then a stray one."""
        places = tf.gather(np.float32(spots(self.grid)), indices)
        apart = tf.sqrt(squares(places[..., None, :] - places[..., None, :, :]))
        cost = tf.reduce_sum(tf.minimum(apart, _APART) * np.sqrt(weights), axis=-1)
        return taken_along(indices, tf.argmin(cost, axis=-1))

    def get_config(self) -> dict[str, Any]:
        names = ("parts", "pooled", "whole", "each_draw_searches")
        own = {name: getattr(self, name) for name in names}
        return {**super().get_config(), **own, "grid": list(self.grid)}


def taken_along(values: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """One of the whole numbers on the last axis. Every converter knows these ops."""
    is_taken = indices[..., None] == np.arange(values.shape[-1])
    return tf.reduce_sum(tf.cast(is_taken, values.dtype) * values, axis=-1)


def as_prototype(codes: Any) -> tf.Tensor:
    """[B, T, l + 2] -> [B, T (l + 1)]"""
    return tf.reshape(codes[..., :-1], (-1, codes.shape[1] * (codes.shape[2] - 1)))
