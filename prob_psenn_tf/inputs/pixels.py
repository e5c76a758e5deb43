"""Small images, whose pixels the networks take and the decoder draws."""

import dataclasses

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data.images.ink import border
from prob_psenn_tf.data.readers import PixelReader
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.inputs.kind import Kind


@dataclasses.dataclass(frozen=True, eq=False)
class Pixels(PixelReader, Kind):
    is_drawn = True

    def request(self) -> Request:
        height, width, channels = self.image_shape
        return Request((height, width), channels, reading=self.reading)

    def resized(self, pixels: tf.Tensor) -> tf.Tensor:
        return tf.image.resize(pixels, self.image_shape[:2], antialias=True)


def common_background(pictures: np.ndarray) -> float | None:
    """Of [n, H, W, C] pictures, 0 to 255."""
    low, high = np.quantile(border(pictures), [0.1, 0.8])
    return float(low + high) / 2 if high - low < 32 else None
