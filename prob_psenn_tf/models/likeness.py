"""The likeness loss, which is not the paper's: an input's nearest prototype should look like it."""

import tensorflow as tf


def nearest_of_own_class(r: tf.Tensor, d: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    """Returns the prototype to decode and compare with each input, as REC does its code: [B, l].

    The decoder so learns to draw a prototype as the mean of the real images that it stands for. No
    classifier looks at the picture, so a mark in it would earn nothing.

    Args:
        r: [N, c, l] prototypes, which get no gradient.
        d: [B, N, c] distances.
        y: [B] class indices.
    """
    nearest = tf.argmin(tf.gather(d, y, axis=2, batch_dims=1), axis=1, output_type=y.dtype)
    return tf.stop_gradient(tf.gather_nd(r, tf.stack([nearest, y], axis=1)))
