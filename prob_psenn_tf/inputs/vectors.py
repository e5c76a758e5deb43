"""Embeddings and the rows of a table, which have no pictures."""

import numpy as np

from prob_psenn_tf.data.formats import Source
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.kind import Kind


class Vectors(Kind):
    has_pictures = False

    def request(self) -> Request:
        return Request()

    def read(self, source: Source, ink: bool | None = None) -> np.ndarray:
        raise InputError(f"This model takes inputs of shape {self.shape}, not images.")

    def from_pixels(self, pixels: np.ndarray) -> np.ndarray:
        return pixels if pixels.dtype.kind == "f" else super().from_pixels(pixels)
