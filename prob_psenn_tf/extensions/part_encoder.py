"""From a backbone's patches to the codes that parts are compared with."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from prob_psenn_tf.extensions.patches import inverse_lengths

PENALTY = 1.0
"""How much farther from every part the plainest background is, as a squared distance."""


class Background(keras.layers.Layer):
    """Adds two coordinates to [B, P, l] directions.

    The first is 0: it is where a part keeps its handicap (see `posterior.handicaps`). The second
    grows as the patch is more like background, which is a linear function of its direction. Every
    part has 0 there, so the background is far from them all.
    """

    def __init__(self, size: int) -> None:
        super().__init__(dtype="float32")
        self.slope = self.add_weight((size,), "zeros", trainable=False, name="slope")
        self.offset = self.add_weight((), "zeros", trainable=False, name="offset")
        self.built = True

    def call(self, directions: tf.Tensor) -> tf.Tensor:
        aside = tf.sqrt(PENALTY * self.levels(tf.stop_gradient(directions)))[..., None]
        return tf.concat([directions, tf.zeros_like(aside), aside], axis=-1)

    def levels(self, directions: tf.Tensor) -> tf.Tensor:
        """[B, P], from 0 to 1."""
        return tf.clip_by_value(tf.tensordot(directions, self.slope, 1) + self.offset, 0, 1)


@keras.saving.register_keras_serializable("prob_psenn_tf")
class PartEncoder(keras.layers.Layer):
    """From [B, P + 1, D] patches and whole images' features to [B, P, l + 2] codes.

    Args:
        latent_dim: l. A patch's direction is a linear map of it to that size, of length 1.
        whole: Whether the whole photo's code follows the patches' as one row more.
    """

    def __init__(self, latent_dim: int, whole: bool = False, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})
        self.latent_dim, self.whole = latent_dim, whole
        self.background = Background(latent_dim)

    def build(self, shape: Sequence[int]) -> None:
        width, size = shape[-1], self.latent_dim
        self.centre = self.add_weight((width,), "zeros", trainable=False, name="centre")
        self.kernel = self.add_weight((width, size), "zeros", name="kernel")
        if self.whole:
            self.whole_centre = self.add_weight((width,), "zeros", trainable=False)
            self.whole_kernel = self.add_weight((width, size), "zeros", trainable=False)

    def call(self, rows: tf.Tensor) -> tf.Tensor:
        codes = self.background(self.directions(rows[:, :-1]))
        if not self.whole:
            return codes
        features = tf.nn.l2_normalize(rows[:, -1], axis=-1)
        code = tf.matmul(features - self.whole_centre, self.whole_kernel)
        return tf.concat([codes, tf.pad(code, [[0, 0], [0, 2]])[:, None]], axis=1)

    def directions(self, patches: tf.Tensor) -> tf.Tensor:
        """[B, P, D] -> [B, P, l]"""
        linear = tf.tensordot(patches, self.kernel, 1) * inverse_lengths(patches)[..., None]
        return tf.nn.l2_normalize(linear - tf.matmul(self.centre[None], self.kernel)[0], axis=-1)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "latent_dim": self.latent_dim, "whole": self.whole}
