"""A functional Keras model over a classifier, for tools that read `.inputs` and `.outputs`."""

from typing import Any

import keras
import tensorflow as tf


class _View(keras.layers.Layer):
    def __init__(self, model: Any, logits: bool) -> None:
        super().__init__(name="logits" if logits else "probabilities", dtype="float32")
        self.model, self.logits, self.built = model, logits, True

    def call(self, images: tf.Tensor) -> tf.Tensor:
        logits = self.model.logits(images)
        return logits if self.logits else tf.exp(logits)

    def compute_output_shape(self, shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return shape[0], self.model.num_classes


def view(model: Any, logits: bool) -> keras.Model:
    images = keras.Input(tuple(model.example_shape), name="images")
    return keras.Model(images, _View(model, logits)(images))
