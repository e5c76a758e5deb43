"""What a model remembers of its training images, valid only for the weights it was made with."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.errors import InputError

FIT_REFERENCE = "Call `model.fit_reference(train_images, train_labels)` after training."
FIT_NOVELTY = "Call `model.fit_novelty(train_images, train_labels, held_out=...)` after training."

_WATCHED_VALUES = 64


class NoReferenceError(RuntimeError, InputError):
    """The reference has not been fitted since the weights last changed."""


class Reference(keras.layers.Layer):
    """Named arrays of any size. It is a layer so that Keras saves them with the weights.

    Args:
        checksum: Of the weights of the model that holds it.
        on_change: Called when the arrays are replaced.
    """

    def __init__(self, checksum: "Checksum", on_change: Callable[[], object]) -> None:
        super().__init__(name="reference")
        self.arrays: dict[str, np.ndarray] = {}
        self.checksum, self.on_change = checksum, on_change
        self.built = True

    def store(self, **arrays: np.ndarray) -> None:
        """Adds `arrays`, and forgets those that were stored for other weights."""
        checksum = np.array([self.checksum.value()])
        current = self.arrays if self.arrays.get("checksum") == checksum else {}
        self.load_own_variables({**current, **arrays, "checksum": checksum})

    def read(self, name: str, fix: str) -> dict[str, np.ndarray]:
        """Returns what was stored, if it includes `name` and no weight has changed since."""
        if name not in self.arrays:
            raise NoReferenceError(f"The model has no reference images to compare with. {fix}")
        if self.arrays["checksum"][0] != self.checksum.value():
            raise NoReferenceError(
                f"The weights have changed since the reference was fitted. {fix}"
            )
        return self.arrays

    def save_own_variables(self, store: Any) -> None:
        for name, array in self.arrays.items():
            store[name] = array

    def load_own_variables(self, store: Any) -> None:
        self.arrays = {name: np.array(store[name]) for name in list(store.keys())}
        self.on_change()


class Checksum:
    """The checksum of a model's weights, computed again only on a sign that they have changed.

    One sign is a call of a weight's `assign`. Compiled training steps make no such call, but move
    nearly every value, so the other sign is a change in a few values of each weight.
    """

    def __init__(self, model: keras.Model) -> None:
        self.model, self.checksum = model, 0
        self.sample: Callable[[], tf.Tensor] | None = None
        self.seen: bytes | None = None

    def value(self) -> int:
        self.sample = self.sample or self._watch(self.model.weights)
        if (now := self.sample().numpy().tobytes()) != self.seen:
            self.seen, self.checksum = now, checksum(self.model.weights)
        return self.checksum

    def _watch(self, weights: Sequence[keras.Variable]) -> Callable[[], tf.Tensor]:
        def noted(assign: Callable[[Any], Any]) -> Callable[[Any], Any]:
            def noting(value: Any) -> Any:
                self.seen = None
                return assign(value)

            return noting

        def few(weight: keras.Variable) -> tf.Tensor:
            places = np.linspace(0, np.prod(weight.shape) - 1, _WATCHED_VALUES).astype(np.int32)
            return tf.cast(tf.gather(tf.reshape(weight, [-1]), places), tf.float32)

        for weight in weights:
            weight.assign = noted(weight.assign)
        sample = tf.function(lambda: tf.concat(list(map(few, weights)), 0), autograph=False)
        return sample.get_concrete_function()


def checksum(weights: Sequence[keras.Variable]) -> int:
    result = 0
    for weight in weights:
        result = zlib.crc32(np.ascontiguousarray(weight.numpy()).data, result)
    return result
