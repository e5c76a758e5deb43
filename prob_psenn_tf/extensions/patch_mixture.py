"""One distribution over all the patches of familiar photos, by which a strange place stands out.

It is a mixture of Gaussians that share a covariance. A patch's strangeness is its squared
Mahalanobis distance from the nearest of their means, and a photo's is the log of the mean of its
three largest. A vector counts as a photo of one patch.
"""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from prob_psenn_tf.extensions.patches import squares
from prob_psenn_tf.method.distances import product

_STRANGEST = 3


@keras.saving.register_keras_serializable("prob_psenn_tf")
class PatchMixture(keras.layers.Layer):
    """From [B, P + 1, D] patches and features, or [B, D] vectors, to [B, P] squared distances.

    The precision matrix is the identity less `axes @ axes.T`, so only a few axes are stored.

    Args:
        components: How many means it has.
        rank: How many axes.
    """

    def __init__(self, components: int, rank: int, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})
        self.components, self.rank = components, rank

    def build(self, shape: Sequence[int]) -> None:
        def weight(name: str, *size: int) -> keras.Variable:
            return self.add_weight(size, "zeros", trainable=False, name=name)

        width = shape[-1]
        self.centre, self.scale = weight("centre", width), weight("scale", width)
        self.means = weight("means", self.components, width)
        self.axes = weight("axes", width, self.rank)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return tf.reduce_min(self.gaps(self.points(x), self.means), axis=-1)

    def points(self, x: tf.Tensor) -> tf.Tensor:
        """[B, P, D], centred and scaled."""
        return (directions(x) - self.centre) * self.scale

    def gaps(self, points: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
        """The squared Mahalanobis distances from [B, P, D] points to [M, D] others: [B, P, M]."""
        # Patches have length 1, so TF32 has no large products to blur there.
        times = product if points.shape[1] == 1 else tf.matmul
        axes, others = tf.convert_to_tensor(self.axes), tf.convert_to_tensor(others)
        flat, theirs = tf.reshape(points, (-1, points.shape[-1])), times(others, axes)
        ours, shrunk = times(flat, axes), others - times(theirs, tf.transpose(axes))
        own_lengths, lengths = squares(flat) - squares(ours), squares(others) - squares(theirs)
        gaps = own_lengths[:, None] - 2 * times(flat, tf.transpose(shrunk)) + lengths
        return tf.reshape(tf.nn.relu(gaps), (-1, points.shape[1], others.shape[0]))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "components": self.components, "rank": self.rank}


def directions(x: tf.Tensor) -> tf.Tensor:
    """A photo's patches at length 1, or a vector as it is: [B, P, D]."""
    return tf.nn.l2_normalize(x[:, :-1], axis=-1) if len(x.shape) == 3 else x[:, None]


def strangeness(gaps: tf.Tensor) -> tf.Tensor:
    """Of whole photos, from their patches' [B, P] squared distances: [B]."""
    largest = tf.math.top_k(gaps, min(_STRANGEST, gaps.shape[1])).values
    return tf.math.log(tf.reduce_mean(largest, axis=1) + 1e-6)
