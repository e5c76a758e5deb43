"""From [B, N, c] distances to probabilities. The head is W = -I, so it has nothing to learn."""

import math

import tensorflow as tf


def predictions(d: tf.Tensor) -> tf.Tensor:
    """What each prototype set predicts, f = softmax(-d): [B, N, c]."""
    return tf.nn.softmax(-d)


def log_predictions(d: tf.Tensor) -> tf.Tensor:
    """log f, which is finite where f underflows: [B, N, c]."""
    return tf.nn.log_softmax(-d)


def prediction(d: tf.Tensor) -> tf.Tensor:
    """Eq. 2, the mean of f over the sets: [B, c]."""
    return tf.reduce_mean(predictions(d), axis=1)


def log_prediction(d: tf.Tensor) -> tf.Tensor:
    """The log of Eq. 2: [B, c]."""
    return tf.reduce_logsumexp(log_predictions(d), axis=1) - math.log(d.shape[1])
