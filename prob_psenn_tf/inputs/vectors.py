"""Embeddings and the rows of a table, which have no pictures."""

import dataclasses
from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data.readers import RowReader
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.inputs.kind import Kind, with_shape


@dataclasses.dataclass(frozen=True, eq=False)
class Vectors(RowReader, Kind):
    """Where the columns have an origin, a [B, 1, F] batch is one that has been centred already.

    That is how it passes through Keras's `fit` and `predict`, which round every array to float32.
    """

    has_pictures = False

    def request(self) -> Request:
        return Request(vector_columns=self.columns.names)

    def batch(self, images: Any) -> Any:
        images = self.listed(images)
        if not self.columns.origin or isinstance(images, tf.data.Dataset) or np.ndim(images) != 2:
            return images
        return self.columns.centred(self.shaped(np.asarray(images)))[:, None]

    def shaped(self, x: Any) -> Any:
        return with_shape(x, (1, *self.shape) if self._is_centred(x) else self.shape)

    def to_network(self, x: tf.Tensor) -> tf.Tensor:
        if self.columns.origin:
            x = x[:, 0] if self._is_centred(x) else x - np.array(self.columns.origin)
        return super().to_network(tf.cast(x, tf.float32))

    def from_network(self, x: tf.Tensor) -> tf.Tensor:
        x = super().from_network(x)
        return tf.cast(x, tf.float64) + np.array(self.columns.origin) if self.columns.origin else x

    def from_pixels(self, pixels: np.ndarray) -> np.ndarray:
        return pixels if pixels.dtype.kind == "f" else super().from_pixels(pixels)

    def _is_centred(self, x: Any) -> bool:
        return bool(self.columns.origin) and len(x.shape) == 3
