"""The encoder of 0.2.0's parts, whose background is what is like the photo's mean."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from prob_psenn_tf.extensions.patches import inverse_lengths, weighted_mean

FREE, FULL, PENALTY = 0.15, 0.6, 0.5
"""The most salient 15% of the patches cost nothing. From 60% on, a patch is 0.5 farther away."""


@keras.saving.register_keras_serializable("prob_psenn_tf")
class PatchEncoder(keras.layers.Layer):
    """From [B, P, D] patches to [B, P, l + 2] codes, laid out as `PartEncoder`'s are."""

    def __init__(self, latent_dim: int, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})
        self.latent_dim = latent_dim

    def build(self, shape: Sequence[int]) -> None:
        self.centre = self.add_weight(shape[-1:], "zeros", trainable=False, name="centre")
        self.axes = self.add_weight((shape[-1],) * 2, "identity", trainable=False, name="axes")
        self.kernel = self.add_weight((shape[-1], self.latent_dim), "identity", name="kernel")

    def call(self, patches: tf.Tensor) -> tf.Tensor:
        aside = tf.sqrt(PENALTY * _background(patches))[..., None]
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


def _background(patches: tf.Tensor) -> tf.Tensor:
    """From 0 to 1, by how like their image's mean [B, P, D] patches are: [B, P]."""
    patches = tf.stop_gradient(patches)
    usual = tf.linalg.matvec(patches, weighted_mean(patches)) * inverse_lengths(patches)
    rising, count = -tf.math.top_k(-usual, usual.shape[1]).values, usual.shape[1]
    free, full = (rising[:, int(share * count), None] for share in (FREE, FULL))
    return tf.clip_by_value((usual - free) / (full - free + 1e-6), 0, 1)
