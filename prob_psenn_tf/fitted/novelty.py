"""One novelty score, fitted on familiar images alone. Unlike U_E, it has no ceiling.

It is the sum of two terms, each standardised over the training images:

  strangeness  the log of the squared Mahalanobis distance from the encoder's hidden features to
               the nearest class's mean, under one covariance for all classes;
  indecision   how little nearer the nearest class's prototypes are than the next class's.

The first finds inputs of another texture, which an encoder may still map onto a class. The second
finds unknown shapes in a known texture. A model with parts has a third term, the strangeness of its
strangest patches, which finds a small defect that hardly moves the whole photo's features.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.fitted import whitening
from prob_psenn_tf.method.distances import product

MAX_FEATURES = 256


def encode_with_features(encoder: keras.Model, x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns [B, l] codes, and the last `MAX_FEATURES` hidden features: [B, F].

    Those are each activation's output, averaged over positions. Only a `Sequential` encoder is
    looked into; any other's features are its codes.
    """
    features = []
    for layer in encoder.layers if isinstance(encoder, keras.Sequential) else [encoder]:
        x = layer(x, training=False)
        activation = getattr(layer, "activation", keras.activations.linear)
        if activation is not keras.activations.linear or isinstance(layer, keras.layers.ReLU):
            features.append(tf.reduce_mean(x, axis=list(range(1, x.shape.rank - 1))))
    return x, tf.concat(features or [x], axis=1)[:, -MAX_FEATURES:]


class Emphasis(NamedTuple):
    """How much each standardised term counts, and the value from which it starts to."""

    weights: Sequence[float] | float = 1.0
    starts: Sequence[float] | float = -np.inf


EVEN = Emphasis()

FOR_DEFECTS = Emphasis((0.1, 0.1, 1.0))
"""Where the evidence for a class is a small place, the strangest patches lead."""

FOR_OBJECTS = Emphasis(starts=(-np.inf, -np.inf, 1.5))
"""Most photos of objects have some strange patch, so that term counts only if it is exceptional."""


@dataclasses.dataclass(frozen=True, eq=False)
class Novelty:
    """What the score remembers of the training images.

    Attributes:
        whitening: With `diagonal` and `back`, the fields of the features' `Whitening`.
        class_means: [c, F], whitened.
        narrowing: [c], n / (n + 1) for a class of n, as its mean is itself a little off. It may be
            empty.
        centre: [2] or [3], the mean of each term.
        spread: Its standard deviation.
        least: Below this no term goes, or a far-off input that points at one class
            would pass for the most familiar of all.
    """

    whitening: np.ndarray
    diagonal: np.ndarray
    back: np.ndarray
    class_means: np.ndarray
    narrowing: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    least: np.ndarray

    @classmethod
    def fit(
        cls,
        labels: np.ndarray,
        features: np.ndarray,
        mean_distances: np.ndarray,
        of_inputs: bool = False,
        strangest: np.ndarray | None = None,
        emphasis: Emphasis = EVEN,
    ) -> "Novelty":
        """Fits the score to training images' [n, F] features and [n, c] distances.

        Features `of_inputs` may be in any units. An encoder's count little if they hardly vary.
        """
        score = cls.unscaled(labels, features, 0 if of_inputs else 1e-3)
        raw = np.asarray(score.raw(features, mean_distances, strangest), float)
        return score.scaled_to(raw, emphasis)

    @classmethod
    def unscaled(cls, labels: np.ndarray, features: np.ndarray, negligible: float = 0) -> "Novelty":
        (whiten, means), counts = whitening.fit(labels, features, negligible), np.bincount(labels)
        return cls(
            *whiten, means, counts / (counts + 1), np.zeros(2), np.ones(2), np.full(2, -np.inf)
        )

    def scaled_to(self, raw: np.ndarray, emphasis: Emphasis) -> "Novelty":
        """Standardises each term over the values that `raw` gives, and then weights it."""
        deviation = raw.std(axis=0) + 1e-6
        lowest = np.maximum(raw.min(axis=0), raw.mean(axis=0) + deviation * emphasis.starts)
        centre, spread = np.maximum(raw, lowest).mean(axis=0), deviation / emphasis.weights
        least = (lowest - centre) / spread
        return dataclasses.replace(self, centre=centre, spread=spread, least=least)

    def terms(
        self, features: tf.Tensor, mean_distances: tf.Tensor, strangest: tf.Tensor | None = None
    ) -> tf.Tensor:
        """As `raw`, standardised."""
        raw = self.raw(features, mean_distances, strangest)
        return tf.maximum((raw - self.centre) / self.spread, self.least)

    def raw(
        self, features: tf.Tensor, mean_distances: tf.Tensor, strangest: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Each term, from [B, F] features, [B, c] distances and a `Summary`'s `strangest`."""
        origin = self.class_means.mean(axis=0)  # Subtracted first, so that float32 is enough.
        means = np.float32(self.class_means - origin)
        x = product(features, tf.identity(self.whitening))
        if self.diagonal.size:
            x = tf.cast(features, tf.float32) * self.diagonal - product(x, tf.identity(self.back))
        x -= origin
        products = np.square(means).sum(axis=1) - 2 * product(x, tf.identity(means.T))
        to_each = tf.reduce_sum(tf.square(x), axis=1, keepdims=True) + products
        if self.narrowing.size:
            to_each *= self.narrowing
        mahalanobis = tf.nn.relu(tf.reduce_min(to_each, axis=1))
        first, second = tf.unstack(tf.math.top_k(-tf.cast(mean_distances, tf.float32), 2)[0], 2, 1)
        raw = tf.stack([tf.math.log(1 + mahalanobis), second - first], axis=1)
        if strangest is None or not strangest.shape[1]:  # LiteRT fails on an empty tensor.
            return raw
        return tf.concat([raw, strangest], axis=1)
