"""Parts: a distance that compares places in a photograph, where the paper's compares whole images.

Class i has K parts, and a prototype is one draw of all K, side by side. Each part finds its nearest
patch, so every term of the distance is a place:

    phi(z, r) = s / K * sum over k of ( min over p of |z[p] - r[k]|^2 )

In shapes, P counts patches and D a backbone's channels.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

FREE, FULL, PENALTY = 0.15, 0.6, 0.5
"""The most salient 15% of the patches cost nothing. From 60% on, a patch is 0.5 farther away."""

_BOX = 0.25
"""A box's side, as a share of the image's. It has at least 2 patches a side, and at most 4."""


@keras.saving.register_keras_serializable("prob_psenn_tf")
class PatchEncoder(keras.layers.Layer):
    """From a backbone's [B, P, D] patches to [B, P, l + 2] codes.

    A code is a linear map of the patch, of length 1, and two coordinates more. The first is 0: it
    is where a part keeps its handicap (see `posterior.handicaps`). The second grows as the patch is
    less salient. Every part has 0 there, so the background is far from them all.
    """

    def __init__(self, latent_dim: int, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})
        self.latent_dim = latent_dim

    def build(self, shape: Sequence[int]) -> None:
        self.centre = self.add_weight(shape[-1:], "zeros", trainable=False, name="centre")
        self.axes = self.add_weight((shape[-1],) * 2, "identity", trainable=False, name="axes")
        self.kernel = self.add_weight((shape[-1], self.latent_dim), "identity", name="kernel")

    def call(self, patches: tf.Tensor) -> tf.Tensor:
        aside = tf.sqrt(PENALTY * background(patches))[..., None]
        return tf.concat(
            [self.directions(patches), tf.pad(aside, [[0, 0], [0, 0], [1, 0]])], axis=-1
        )

    def directions(self, patches: tf.Tensor) -> tf.Tensor:
        """The first l coordinates, which each patch has by itself: [B, ..., D] -> [B, ..., l]."""
        kernel = tf.matmul(self.axes, self.kernel)
        linear = tf.tensordot(patches, kernel, 1) * inverse_lengths(patches)[..., None]
        return tf.nn.l2_normalize(linear - tf.matmul(self.centre[None], kernel)[0], axis=-1)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "latent_dim": self.latent_dim}


def inverse_lengths(patches: tf.Tensor) -> tf.Tensor:
    """Only a patch's direction counts, and scaling a product is cheaper than scaling its factor."""
    return tf.math.rsqrt(_squares(patches) + 1e-6)


def weighted_mean(patches: tf.Tensor, weights: tf.Tensor | float = 1.0) -> tf.Tensor:
    """Of the directions of [B, P, D] patches: [B, D]."""
    inverse = inverse_lengths(patches)
    shares = (weights := weights * tf.ones_like(inverse)) / tf.reduce_sum(weights, 1, keepdims=True)
    return tf.matmul((shares * inverse)[:, None], patches)[:, 0]


def background(patches: tf.Tensor) -> tf.Tensor:
    """From 0 to 1, by how like their image's mean [B, P, D] patches are: [B, P]."""
    patches = tf.stop_gradient(patches)
    usual = tf.linalg.matvec(patches, weighted_mean(patches)) * inverse_lengths(patches)
    rising, count = -tf.math.top_k(-usual, usual.shape[1]).values, usual.shape[1]
    free, full = (rising[:, int(share * count), None] for share in (FREE, FULL))
    return tf.clip_by_value((usual - free) / (full - free + 1e-6), 0, 1)


@keras.saving.register_keras_serializable("prob_psenn_tf")
class NearestPatches(keras.layers.Layer):
    """phi, for [B, P, l + 2] codes and [N, c, K (l + 1)] prototypes.

    Args:
        parts: K.
        grid: The patches' rows and columns.
    """

    def __init__(self, parts: int, grid: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})
        self.parts, self.grid = parts, tuple(grid)
        self.scale = self.add_weight((), "ones", trainable=False, name="scale")
        self.built = True

    def call(self, z: tf.Tensor, r: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(self.terms(z, r), axis=-1)

    def terms(self, z: tf.Tensor, r: tf.Tensor) -> tf.Tensor:
        """What each part of each prototype adds to its distance: [B, N, c, K]."""
        return (
            tf.convert_to_tensor(self.scale) / self.parts * tf.reduce_min(self.gaps(z, r), axis=1)
        )

    def gaps(self, z: tf.Tensor, r: tf.Tensor) -> tf.Tensor:
        """From every patch to every part: [B, P, N, c, K].

        All lengths are near 1, so TF32 has no large products to blur here.
        """
        draws = self.split(r)
        flat = tf.reshape(draws, (-1, z.shape[-1]))
        gaps = _squares(z)[..., None] + tf.tensordot(z, -2 * flat, [[2], [1]]) + _squares(flat)
        return tf.reshape(gaps, (-1, z.shape[1], *draws.shape[:-1]))

    def located(self, z: tf.Tensor, r: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The patch that is nearest to each part's mean, and its gap: [B, c, K] each."""
        gaps = self.gaps(z, tf.reduce_mean(r, axis=0, keepdims=True))[:, :, 0]
        return tf.argmin(gaps, axis=1, output_type=tf.int32), tf.reduce_min(gaps, axis=1)

    def at(self, matched: tf.Tensor, r: tf.Tensor) -> tf.Tensor:
        """phi, if every draw of a part took the patch in [B, c, K, l + 2] `matched`: [B, N, c]."""
        draws = self.split(r)
        products = tf.einsum("bckl,nckl->bnc", matched, draws)
        squares = tf.reduce_sum(_squares(matched), -1)[:, None] + tf.reduce_sum(_squares(draws), -1)
        return tf.convert_to_tensor(self.scale) / self.parts * (squares - 2 * products)

    def split(self, r: tf.Tensor) -> tf.Tensor:
        """Prototypes as their parts, among the codes: [N, c, K, l + 2]."""
        return tf.pad(tf.reshape(r, (*r.shape[:2], self.parts, -1)), [[0, 0]] * 3 + [[0, 1]])

    def boxes(self, shape: Sequence[int]) -> np.ndarray:
        """Around each patch of an image of `shape`: [P, 4], as left, top, right and bottom."""
        grid, size = np.array(self.grid), np.array(shape[:2])
        side = np.minimum(np.clip(_BOX * grid, 2, 4), grid)
        corners = np.clip(np.indices(self.grid).reshape(2, -1).T + 0.5 - side / 2, 0, grid - side)
        low, high = (corner * size / grid for corner in (corners, corners + side))
        return np.hstack([low[:, ::-1], high[:, ::-1]]).astype(np.float32)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "parts": self.parts, "grid": list(self.grid)}


def _squares(x: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.square(x), axis=-1)
