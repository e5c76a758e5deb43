"""Any Keras model as a backbone."""

from collections.abc import Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from prob_psenn_tf.inputs.sight import Backbone, Sight


@keras.saving.register_keras_serializable("prob_psenn_tf")
class Pooled(Backbone):
    """Freezes a network that takes 0-255 images, and averages its output over any positions."""

    def __init__(self, network: keras.Model, size: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.network, self.size, self.trainable = network, tuple(size), False
        self.built = True

    def sight(self, images: tf.Tensor) -> Sight:
        x = self.network(images, training=False)
        features = tf.reduce_mean(x, axis=list(range(1, x.shape.rank - 1)))
        return Sight(features, x if x.shape.rank == 4 else features[:, None, None])

    def get_config(self) -> dict[str, Any]:
        network = keras.saving.serialize_keras_object(self.network)
        return {**super().get_config(), "network": network, "size": list(self.size)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(
            **{**config, "network": keras.saving.deserialize_keras_object(config["network"])}
        )
