"""What a model remembers of its training images, valid only for the weights it was made with."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import keras
import numpy as np

from prob_psenn_tf.batching import batches
from prob_psenn_tf.classifier import class_indices

FIT_REFERENCE = "Call `model.fit_reference(train_images, train_labels)` after training."


class NoReferenceError(RuntimeError, ValueError):  # The binaries report a ValueError in one line.
    """The reference has not been fitted since the weights last changed."""


class Reference(keras.layers.Layer):
    """Named arrays of any size. It is a layer so that Keras saves them with the weights."""

    def __init__(self) -> None:
        super().__init__(name="reference")
        self.arrays: dict[str, np.ndarray] = {}
        self.built = True

    def store(self, weights: Iterable[keras.Variable], **arrays: np.ndarray) -> None:
        """Adds `arrays`, and forgets those that were stored for other weights."""
        checksum = np.array([_checksum(weights)])
        current = self.arrays if self.arrays.get("checksum") == checksum else {}
        self.arrays = {**current, **arrays, "checksum": checksum}

    def read(self, weights: Iterable[keras.Variable], name: str, fix: str) -> dict[str, np.ndarray]:
        """Returns what was stored, if it includes `name` and `weights` have not changed since."""
        if name not in self.arrays:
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


def over_labelled(
    function: Callable[[Any], list[np.ndarray]], images: Any, labels: Any, names: Sequence[str]
) -> list[np.ndarray]:
    """Returns the class indices, then each result of `function`, for images of all the classes."""
    results = []
    for x, y in batches(images, labels):
        if y is None:
            raise ValueError("A reference needs the images' labels.")
        label = class_indices(y).numpy()
        if not np.isin(label, range(len(names))).all():
            raise ValueError(f"Expected labels from 0 to {len(names) - 1}.")
        results.append([label, *function(x)])
    columns = [np.concatenate(column) for column in zip(*results, strict=True)]
    counts = np.bincount(columns[0], minlength=len(names))
    if not counts.all():
        missing = names[int(counts.argmin())]
        raise ValueError(f"A reference needs images of every class; {missing!r} has none.")
    return columns


def _checksum(weights: Iterable[keras.Variable]) -> int:
    checksum = 0
    for weight in weights:
        checksum = zlib.crc32(np.ascontiguousarray(weight.numpy()).data, checksum)
    return checksum
