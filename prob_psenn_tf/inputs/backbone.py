"""What a backbone sees in a batch of photographs."""

from typing import NamedTuple

import keras
import tensorflow as tf


class BackboneOutput(NamedTuple):
    """The whole image's [B, F] features, and those of each place in it: [B, rows, columns, D]."""

    features: tf.Tensor
    patches: tf.Tensor


class Backbone(keras.layers.Layer):
    """A frozen network for 0-255 images of one `size`. Calling it gives the image's features."""

    size: tuple[int, ...]

    precision = "float32"
    """Or "int8", in which an `Embedder` runs it. `extract` is always in float32."""

    def extract(self, images: tf.Tensor) -> BackboneOutput:
        raise NotImplementedError

    def compiles(self) -> bool:
        """Whether XLA has all of its ops."""
        return True

    def check(self) -> None:
        """Refuses to go on if it no longer computes what it did when it was saved."""

    def call(self, images: tf.Tensor) -> tf.Tensor:
        return self.extract(images).features
