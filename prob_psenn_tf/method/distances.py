"""The distance phi between encoded inputs and prototypes."""

from collections.abc import Callable

import tensorflow as tf

Distance = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]

PRODUCT = "float64_product"
"""The name of `product`'s ops in a graph."""


def squared(z: tf.Tensor, prototypes: tf.Tensor) -> tf.Tensor:
    """Squared Euclidean distances from [B, l] points to [..., l] prototypes: [B, ...]."""
    z = tf.cast(z, tf.float32)
    r = tf.reshape(prototypes, (-1, prototypes.shape[-1]))  # [m, l]
    # |z - r|^2 expanded, so that the work is one matrix product and no [B, m, l] tensor exists.
    d = (
        tf.reduce_sum(tf.square(z), axis=1, keepdims=True)
        - 2 * product(z, tf.transpose(r))
        + tf.reduce_sum(tf.square(r), axis=1)
    )
    return tf.reshape(tf.maximum(d, 0), (-1, *prototypes.shape[:-1]))


def euclidean(z: tf.Tensor, prototypes: tf.Tensor) -> tf.Tensor:
    """The root of `squared`, floored so that its gradient is finite on a prototype."""
    return tf.sqrt(tf.maximum(squared(z, prototypes), 1e-12))


def product(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """The matrix product, in float64.

    A GPU would round float32 factors to ten bits (TF32), and a distance is the small difference of
    large products.
    """
    with tf.name_scope(PRODUCT):
        return tf.cast(tf.cast(a, tf.float64) @ tf.cast(b, tf.float64), tf.float32)


BY_NAME = {"squared": squared, "euclidean": euclidean}
