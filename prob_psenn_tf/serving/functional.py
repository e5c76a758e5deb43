"""A functional Keras model over a classifier, for tools that read `.inputs` and `.outputs`."""

from collections.abc import Callable

import keras
import tensorflow as tf

from prob_psenn_tf.inputs import Kind


def view(
    owner: keras.Layer,
    logits: Callable[[tf.Tensor], tf.Tensor],
    kind: Kind,
    classes: int,
    as_logits: bool,
) -> keras.Model:
    """`owner` holds the weights that `logits` reads."""
    function = logits if as_logits else lambda images: tf.exp(logits(images))
    name = "logits" if as_logits else "probabilities"
    layer = keras.layers.Lambda(function, (classes,), name=name, dtype=kind.dtype)
    layer.owner = owner
    images = keras.Input(kind.shape, dtype=kind.dtype, name="images")
    return keras.Model(images, layer(images))
