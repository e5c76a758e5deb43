"""What a backbone sees in a batch of photographs."""

from typing import NamedTuple

import keras
import tensorflow as tf


class Sight(NamedTuple):
    """The whole image's [B, F] features, and those of each place in it: [B, rows, columns, D].

    `attention`, [B, rows, columns], is how much the network looks at each place, if it says.
    """

    features: tf.Tensor
    patches: tf.Tensor
    attention: tf.Tensor | None = None


class Backbone(keras.layers.Layer):
    """A frozen network for 0-255 images of one `size`. Calling it gives the image's features."""

    size: tuple[int, ...]

    def sight(self, images: tf.Tensor) -> Sight:
        raise NotImplementedError

    def call(self, images: tf.Tensor) -> tf.Tensor:
        return self.sight(images).features
