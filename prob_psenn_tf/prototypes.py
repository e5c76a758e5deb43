"""The distributions that prototypes are sampled from, one per class."""

from typing import Any

import keras
import tensorflow as tf
from tensorflow_probability import distributions as tfd

from prob_psenn_tf import checks


@keras.saving.register_keras_serializable("prob_psenn_tf")
class GaussianPrototypes(keras.layers.Layer):
    """A batch of c Gaussians over an l-dimensional latent space.

    Any layer with the same two methods, `build((c, l))` and `distribution()`, can take its place.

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

    def distribution(self) -> tfd.TransformedDistribution:
        """Returns p_1, ..., p_c: batch shape [c], event shape [l]."""
        loc = tf.convert_to_tensor(self.loc)
        scale = tf.nn.softplus(self.raw_scale) + self.min_scale
        if self.covariance == "diag":
            return tfd.MultivariateNormalDiag(loc, scale_diag=scale)
        cholesky = tf.linalg.set_diag(tf.linalg.band_part(self.lower, -1, 0), scale)
        return tfd.MultivariateNormalTriL(loc, scale_tril=cholesky)

    def get_config(self) -> dict[str, Any]:
        names = ("covariance", "scale_start", "min_scale")
        return super().get_config() | {name: getattr(self, name) for name in names}


def draw(distribution: tfd.TransformedDistribution, count: int, seed: Any) -> tf.Tensor:
    """Returns the [count, c, l] noise that `distribution.bijector` turns into prototype sets."""
    noise = tfd.BatchBroadcast(distribution.distribution, to_shape=distribution.batch_shape)
    return noise.sample(count, seed=tf.cast(seed, tf.int32))


def check_layer(layer: keras.layers.Layer, shape: tuple[int, int]) -> None:
    """Refuses a prototype layer whose samples are not a learned function of fixed noise.

    Only then can a model keep its noise, and so its answers, while the distribution learns.
    """
    distribution = layer.distribution()
    if not isinstance(distribution, tfd.TransformedDistribution):
        raise ValueError(
            "Expected `prototypes.distribution()` to return a `TransformedDistribution` of fixed "
            f"noise and a learned bijector. Received: {type(distribution).__name__}."
        )
    if (distribution.batch_shape, distribution.event_shape) != (shape[:1], shape[1:]):
        raise ValueError(
            f"Expected prototypes with batch shape [{shape[0]}] and event shape [{shape[1]}]. "
            f"Received: {distribution.batch_shape} and {distribution.event_shape}."
        )
    noise, weights = draw(distribution, 1, seed=(0, 0)), layer.get_weights()
    layer.set_weights([weight + 0.1 for weight in weights])
    noise_after_learning = draw(layer.distribution(), 1, seed=(0, 0))
    layer.set_weights(weights)
    if tf.reduce_any(noise != noise_after_learning):
        raise ValueError(
            "The prototypes' base distribution depends on the layer's weights. Keep it fixed, and "
            "put what is learned in the bijector."
        )
