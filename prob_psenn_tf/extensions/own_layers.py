"""Prototype layers of one's own: adapting a TensorFlow Probability distribution, and a check."""

import keras
import tensorflow as tf

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.method.prototypes import Prototypes


class Transformed:
    """The `Prototypes` of a layer whose `distribution()` is fixed noise under a bijector."""

    def __init__(self, layer: keras.Layer) -> None:
        from tensorflow_probability import distributions as tfd

        self.layer, self.broadcast = layer, tfd.BatchBroadcast
        if not isinstance(layer.distribution(), tfd.TransformedDistribution):
            raise InputError(
                "Expected prototypes with `noise`, `samples` and `log_prob`, or whose "
                "`distribution()` is a `TransformedDistribution`. "
                f"Received: {type(layer.distribution()).__name__}."
            )

    def noise(self, count: int, seed: tf.Tensor) -> tf.Tensor:
        p = self.layer.distribution()
        return self.broadcast(p.distribution, to_shape=p.batch_shape).sample(count, seed=seed)

    def samples(self, noise: tf.Tensor) -> tf.Tensor:
        return self.layer.distribution().bijector.forward(noise)

    def log_prob(self, z: tf.Tensor) -> tf.Tensor:
        return self.layer.distribution().log_prob(z[:, None])


def of(layer: keras.Layer) -> Prototypes:
    return layer if isinstance(layer, Prototypes) else Transformed(layer)


def check(layer: keras.Layer, shape: tuple[int, int]) -> None:
    """Refuses a layer whose samples are not a learned function of fixed noise."""
    seed, weights = tf.constant([0, 0]), layer.get_weights()
    noise = of(layer).noise(1, seed)
    if (received := of(layer).samples(noise).shape[1:]) != shape:
        raise InputError(f"Expected prototype sets of shape {shape}. Received: {received}.")
    layer.set_weights([weight + 0.1 for weight in weights])
    noise_after_learning = of(layer).noise(1, seed)
    layer.set_weights(weights)
    if tf.reduce_any(noise != noise_after_learning):
        raise InputError(
            "The prototypes' noise depends on the layer's weights. Keep it fixed, and put what is "
            "learned in `samples`, or in the bijector."
        )
