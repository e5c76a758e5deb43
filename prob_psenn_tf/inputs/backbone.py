"""What a backbone sees in a batch of photographs."""

from collections.abc import Callable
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

    gains_from_bfloat16 = False

    def extract(self, images: tf.Tensor) -> BackboneOutput:
        raise NotImplementedError

    def in_bfloat16(self) -> Callable[[tf.Tensor], BackboneOutput]:
        """`extract`, with the factors of its large products rounded. Only if it gains from that."""
        raise NotImplementedError

    def compiles(self) -> bool:
        """Whether XLA has all of its ops."""
        return True

    def check(self) -> None:
        """Refuses to go on if it no longer computes what it did when it was saved."""

    def call(self, images: tf.Tensor) -> tf.Tensor:
        return self.extract(images).features
