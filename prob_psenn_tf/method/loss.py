"""The three terms of the loss (Sec. 4), each for every example: [B]."""

import tensorflow as tf

from prob_psenn_tf.method import head


def nll(d: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    """NLL: the mean over the sets of -log f for the true class, from [B, N, c] distances."""
    return -tf.gather(tf.reduce_mean(head.log_predictions(d), axis=1), y, batch_dims=1)


def reconstruction(x: tf.Tensor, decoded: tf.Tensor, reduction: str) -> tf.Tensor:
    """REC: the squared error, as its "sum" over the pixels or, in the authors' code, its "mean"."""
    reduce = tf.reduce_mean if reduction == "mean" else tf.reduce_sum
    return reduce(tf.square(x - tf.cast(decoded, x.dtype)), axis=list(range(1, x.shape.rank)))


def interpretability(log_p: tf.Tensor, y: tf.Tensor, floor: float | None) -> tf.Tensor:
    """INT: -log p_y(z), from [B, c] log densities. The authors' code clips it at a `floor`."""
    term = -tf.gather(log_p, y, batch_dims=1)
    return term if floor is None else tf.maximum(term, floor)
