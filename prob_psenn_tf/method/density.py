"""Gaussian kernel density estimates of sampled distances, and how much two of them overlap."""

import math

import numpy as np
import tensorflow as tf

REACH = 3.5
"""A kernel is taken to end this many bandwidths from its sample. 0.02% of it lies beyond."""


def bandwidth(samples: tf.Tensor) -> tf.Tensor:
    """Scott's rule, as in `scipy.stats.gaussian_kde`, floored: [..., N] -> [..., 1]."""
    n = samples.shape[-1]
    scott = tf.math.reduce_std(samples, axis=-1, keepdims=True) * (n / (n - 1)) ** 0.5 * n**-0.2
    return tf.maximum(scott, 1e-6 * (1e-3 + tf.abs(samples[..., :1])))


def kde(samples: tf.Tensor, h: tf.Tensor, grid: tf.Tensor) -> tf.Tensor:
    """The density of [..., N] samples with bandwidth `h`, at [..., G] points: [..., G]."""
    centre = samples[..., :1]  # Subtracted first, so that float32 is enough.
    points, kernels = (tf.cast((v - centre) / (h * 2**0.5), tf.float32) for v in (grid, samples))
    exponent = tf.math.squared_difference(points[..., None], kernels[..., None, :])  # [..., G, N]
    mean = tf.reduce_mean(tf.exp(-tf.minimum(exponent, 40)), axis=-1)
    return tf.cast(mean, h.dtype) / (h * math.sqrt(2 * math.pi))


def support(samples: tf.Tensor, h: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Where the density of [..., N] samples begins and ends: [..., 1] each."""
    low, high = (f(samples, axis=-1, keepdims=True) for f in (tf.reduce_min, tf.reduce_max))
    return low - REACH * h, high + REACH * h


def overlap(pairs: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
    """The integral of the smaller of two densities, for P pairs of samples: [P, 2, N] -> [P]."""
    n = pairs.shape[-1]
    # N samples span at most sqrt(2N) standard deviations, so this many points are never more than
    # half a bandwidth apart on an interval that lies within both densities.
    points = math.ceil(2 * (math.sqrt(2 * n) * n**0.2 + 2 * REACH))
    lows, highs = support(pairs, h)
    low = tf.reduce_max(lows, axis=1)  # [P, 1]
    step = tf.nn.relu(tf.reduce_min(highs, axis=1) - low) / points
    grid = low + step * (np.arange(points) + 0.5)  # [P, G]
    smaller = tf.reduce_min(kde(pairs, h, grid[:, None]), axis=1)
    return tf.minimum(tf.reduce_sum(smaller * step, axis=1), 1)


def overlap_bound(a: tf.Tensor, h_a: tf.Tensor, b: tf.Tensor, h_b: tf.Tensor) -> tf.Tensor:
    """A cheap upper bound on `overlap`, for samples that broadcast: [..., N] -> [...].

    For any t, the overlap is at most one density's mass above t plus the other's below it.
    """
    mean_a, mean_b = (tf.reduce_mean(samples, axis=-1, keepdims=True) for samples in (a, b))
    t = (mean_a * h_b + mean_b * h_a) / (h_a + h_b)
    above, below = (tf.cast(v, tf.float32) / 2**0.5 for v in ((a - t) / h_a, (t - b) / h_b))
    excess = tf.reduce_mean(tf.math.erf(above) + tf.math.erf(below), axis=-1) / 2
    return tf.cast(1 - tf.abs(excess), a.dtype)
