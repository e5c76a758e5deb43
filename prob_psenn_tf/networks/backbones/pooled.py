"""Any Keras model as a backbone."""

from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.backbone import Backbone, BackboneOutput


@keras.saving.register_keras_serializable("prob_psenn_tf")
class Pooled(Backbone):
    """A network that takes 0-255 images, with its output averaged over any positions.

    The network stays as its owner had it. A `Classifier` leaves its weights out of training.
    """

    def __init__(self, network: keras.Model, size: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.network, self.size = network, tuple(size)
        self.saved_features: np.ndarray | None = None
        self.built = True

    def extract(self, images: tf.Tensor) -> BackboneOutput:
        x = self.network(images, training=False)
        if not tf.is_tensor(x):
            raise InputError("The `backbone` has several outputs. Give a model with one of them.")
        features = tf.reduce_mean(x, axis=list(range(1, x.shape.rank - 1)))
        return BackboneOutput(features, x if x.shape.rank == 4 else features[:, None, None])

    def compiles(self) -> bool:
        try:
            compiled = tf.function(self.extract, jit_compile=True, autograph=False)
            compiled.experimental_get_compiler_ir(self._test_card())(stage="hlo")
        except (tf.errors.OpError, ValueError):
            return False
        return True

    def check(self) -> None:
        """Keras saves a function by its name alone, so it may have been edited since."""
        try:
            now = self(self._test_card())
        except InputError:
            raise
        except (tf.errors.OpError, ValueError) as error:
            cause = str(error).replace("\x1b[0m", "").partition("\x1b[1m")[2] or str(error)
            raise InputError(
                f"The `backbone` cannot take images of {self.size[0]}x{self.size[1]}x3: "
                f"{cause.splitlines()[0]} Pass the `image_size` that it was built for."
            ) from None
        then = self.saved_features
        if then is not None and not _are_alike(then, np.asarray(now, np.float32)):
            raise InputError(
                "The backbone no longer computes what it did when the model was saved. Restore "
                "the function or the layer of yours that has changed, or train again."
            )
        self.saved_features = None

    def save_own_variables(self, store: Any) -> None:
        self.check()
        store["features"] = np.float32(self(self._test_card()))

    def load_own_variables(self, store: Any) -> None:
        if "features" in list(store.keys()):
            self.saved_features = np.array(store["features"])

    def _test_card(self) -> tf.Tensor:
        """One image of noise on a slope from black to white."""
        noise = np.random.RandomState(0).uniform(-64, 64, (1, *self.size, 3))
        slope = np.linspace(0, 255, self.size[1])[:, None]
        return tf.constant(np.clip(slope + noise, 0, 255), tf.float32)

    def get_config(self) -> dict[str, Any]:
        network = keras.saving.serialize_keras_object(self.network)
        return {**super().get_config(), "network": network, "size": list(self.size)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(
            **{**config, "network": keras.saving.deserialize_keras_object(config["network"])}
        )


def _are_alike(then: np.ndarray, now: np.ndarray) -> bool:
    """Within what another processor's rounding can explain."""
    return then.shape == now.shape and np.linalg.norm(now - then) <= 0.02 * np.linalg.norm(then)
