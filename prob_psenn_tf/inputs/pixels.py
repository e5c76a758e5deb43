"""Small images, whose pixels the networks take and the decoder draws."""

import dataclasses
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from prob_psenn_tf import notices
from prob_psenn_tf.data.images import decode
from prob_psenn_tf.data.images.formats import Source
from prob_psenn_tf.data.images.ink import border
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.inputs.kind import Kind


@dataclasses.dataclass(frozen=True, eq=False)
class Pixels(Kind):
    """`background` gives the training images' background, 0 to 255, if they all had the same."""

    background: Callable[[], float | None]

    is_drawn = True

    def request(self) -> Request:
        height, width, channels = self.image_shape
        return Request((height, width), channels, reading=self.reading)

    def read(self, source: Source, ink: bool | None = None) -> np.ndarray:
        height, width, channels = self.image_shape
        pixels = decode.read(source, (height, width), channels, self._reading(ink))
        usual, own = self.background(), np.median(border(pixels))
        if usual is not None and abs(own - usual) > 128:
            fix = "For a drawn or photographed mark, use `ink`." if own > usual else "Invert it."
            notices.warn(
                f"An input has a {'light' if own > usual else 'dark'} background, and the training "
                f"images had the opposite. {fix}"
            )
        return self.from_pixels(pixels)

    def resized(self, pixels: tf.Tensor) -> tf.Tensor:
        return tf.image.resize(pixels, self.image_shape[:2], antialias=True)


def common_background(pictures: np.ndarray) -> float | None:
    """Of [n, H, W, C] pictures, 0 to 255."""
    low, high = np.quantile(border(pictures), [0.1, 0.8])
    return float(low + high) / 2 if high - low < 32 else None
