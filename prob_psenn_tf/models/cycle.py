"""The cycle loss, which is not the paper's: a decoded prototype should pass for its own class."""

from collections.abc import Callable

import keras
import tensorflow as tf

SETS = 2
"""How many of a step's prototype sets are decoded. Each costs a pass through the encoder."""


def loss(
    decoder: keras.Model,
    prototypes: tf.Tensor,
    nll: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
    training: bool,
) -> tf.Tensor:
    """Returns each class's mean `nll(images, labels)` over its decoded prototypes: [c].

    Only the decoder gets a gradient. The classifier is the examiner here, and must not learn to
    accept whatever the decoder draws.

    Args:
        decoder: g.
        prototypes: [N, c, l].
        nll: The classifier's loss on each image, which must not depend on the other images.
        training: Passed to the decoder.
    """
    _, classes, latent_dim = prototypes.shape
    codes = tf.stop_gradient(tf.reshape(prototypes[:SETS], (-1, latent_dim)))
    images = tf.cast(decoder(codes, training=training), tf.float32)
    fixed = tf.stop_gradient(images)
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(fixed)
        value = nll(fixed, tf.range(codes.shape[0]) % classes)
    slope = tf.stop_gradient(tape.gradient(value, fixed))
    # The second summand is zero, and carries `slope` back into the decoder.
    change = tf.reshape(slope * (images - fixed), (codes.shape[0], -1))
    each = tf.stop_gradient(value) + tf.reduce_sum(change, axis=1)
    return tf.reduce_mean(tf.reshape(each, (-1, classes)), axis=0)
