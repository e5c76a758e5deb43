"""The distributions that prototypes are sampled from, one per class."""

import math
from typing import Any, Protocol, runtime_checkable

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import checks

_MANY_VALUES = 4096
"""Of c times l. From there on, a [B, c, l] tensor would take much of a step's time."""


@runtime_checkable
class Prototypes(Protocol):
    """What a model asks of its prototype layer, besides Keras's `build((c, l))`.

    The model saves N draws of the noise. So it keeps its answers while the distribution learns.
    """

    def noise(self, count: int, seed: tf.Tensor) -> tf.Tensor:
        """Returns [count, ...] random values, from a stateless seed and from no weight."""

    def samples(self, noise: tf.Tensor) -> tf.Tensor:
        """Turns noise into prototype sets, differentiably: [count, c, l]."""

    def log_prob(self, z: tf.Tensor) -> tf.Tensor:
        """Returns log p_i(z) for each class i: [B, l] -> [B, c]."""


@keras.saving.register_keras_serializable("prob_psenn_tf")
class GaussianPrototypes(keras.layers.Layer):
    """A batch of c Gaussians over an l-dimensional latent space.

    Args:
        covariance: "diag", or "full" to learn each class's Cholesky factor.
        scale_start: The scales start at the softplus of this.
        min_scale: Added to each scale.
    """

    def __init__(
        self,
        covariance: str = "diag",
        scale_start: float = 0.2,
        min_scale: float = 1e-4,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        checks.one_of(("diag", "full"), covariance=covariance)
        self.covariance, self.scale_start, self.min_scale = covariance, scale_start, min_scale

    def build(self, shape: tuple[int, int]) -> None:
        normal, constant = keras.initializers.RandomNormal, keras.initializers.Constant
        self.loc = self.add_weight(name="loc", shape=shape, initializer=normal(stddev=1.0))
        self.raw_scale = self.add_weight(
            name="raw_scale", shape=shape, initializer=constant(self.scale_start)
        )
        if self.covariance == "full":  # Only the part below the diagonal is used.
            self.lower = self.add_weight(
                name="lower", shape=(*shape, shape[1]), initializer="zeros"
            )

    def noise(self, count: int, seed: tf.Tensor) -> tf.Tensor:
        # In the order in which `distribution()` draws it.
        noise = tf.random.stateless_normal((count, *self.loc.shape[::-1]), seed)
        return tf.transpose(noise, (0, 2, 1))

    def samples(self, noise: tf.Tensor) -> tf.Tensor:
        if self.covariance == "diag":
            return self._scale() * noise + self.loc
        return tf.linalg.LinearOperatorLowerTriangular(self._cholesky()).matvec(noise) + self.loc

    def log_prob(self, z: tf.Tensor) -> tf.Tensor:
        if self.covariance == "diag" and self.loc.shape.num_elements() > _MANY_VALUES:
            return _log_prob_by_products(z, self.loc, self._scale())
        return self.distribution().log_prob(z[:, None])

    def distribution(self) -> Any:
        """Returns p_1, ..., p_c: batch shape [c], event shape [l]."""
        # Slow to import, and not needed to predict.
        from tensorflow_probability import distributions as tfd

        loc = tf.convert_to_tensor(self.loc)
        if self.covariance == "diag":
            return tfd.MultivariateNormalDiag(loc, scale_diag=self._scale())
        return tfd.MultivariateNormalTriL(loc, scale_tril=self._cholesky())

    def assign(self, means: np.ndarray, covariances: np.ndarray) -> None:
        """Sets the Gaussians to [c, l] means and [c, l, l] covariances."""
        cholesky = np.linalg.cholesky(covariances)
        above_least = np.maximum(np.diagonal(cholesky, axis1=1, axis2=2) - self.min_scale, 1e-9)
        self.loc.assign(means)
        self.raw_scale.assign(above_least + np.log(-np.expm1(-above_least)))  # Undoes softplus.
        if self.covariance == "full":
            self.lower.assign(np.tril(cholesky, -1))

    def _scale(self) -> tf.Tensor:
        return tf.nn.softplus(self.raw_scale) + self.min_scale

    def _cholesky(self) -> tf.Tensor:
        return tf.linalg.set_diag(tf.linalg.band_part(self.lower, -1, 0), self._scale())

    def get_config(self) -> dict[str, Any]:
        names = ("covariance", "scale_start", "min_scale")
        return super().get_config() | {name: getattr(self, name) for name in names}


def _log_prob_by_products(z: tf.Tensor, loc: tf.Tensor, scale: tf.Tensor) -> tf.Tensor:
    """Of diagonal Gaussians, with the square expanded. Its terms nearly cancel, hence float64."""
    z, loc, scale = (tf.cast(value, tf.float64) for value in (z, loc, scale))
    at_zero = tf.reduce_sum(tf.square(loc / scale) + tf.math.log(2 * math.pi * scale**2), axis=1)
    rest = z**2 @ tf.transpose(scale**-2) - 2 * z @ tf.transpose(loc / scale**2)
    return tf.cast(-(at_zero + rest) / 2, tf.float32)
