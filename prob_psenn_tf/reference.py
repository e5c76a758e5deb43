"""What a model remembers of its training images, valid only for the weights it was made with."""

import zlib
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np


class NoReferenceError(RuntimeError, ValueError):  # The binaries report a ValueError in one line.
    """`fit_reference` has not been called since the weights last changed."""


class Reference(keras.layers.Layer):
    """Named arrays of any size. It is a layer so that Keras saves them with the weights."""

    def __init__(self) -> None:
        super().__init__(name="reference")
        self.arrays: dict[str, np.ndarray] = {}
        self.built = True

    def store(self, weights: Iterable[keras.Variable], **arrays: np.ndarray) -> None:
        self.arrays = {**arrays, "checksum": np.array([_checksum(weights)])}

    def read(self, weights: Iterable[keras.Variable]) -> dict[str, np.ndarray]:
        """Returns what was stored, unless `weights` have changed since, by whatever means."""
        fix = "Call `model.fit_reference(train_images, train_labels)` after training."
        if not self.arrays:
            raise NoReferenceError(f"The model has no reference images to compare with. {fix}")
        if self.arrays["checksum"][0] != _checksum(weights):
            raise NoReferenceError(
                f"The weights have changed since the reference was fitted. {fix}"
            )
        return self.arrays

    def save_own_variables(self, store: Any) -> None:
        for name, array in self.arrays.items():
            store[name] = array

    def load_own_variables(self, store: Any) -> None:
        self.arrays = {name: np.array(store[name]) for name in list(store.keys())}


def _checksum(weights: Iterable[keras.Variable]) -> int:
    checksum = 0
    for weight in weights:
        checksum = zlib.crc32(np.ascontiguousarray(weight.numpy()).data, checksum)
    return checksum
