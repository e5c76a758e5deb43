"""Makes a model ignore something, such as a tag, by pasting it onto the images of every class.

What all classes have tells them apart no more. The files are not touched.
"""

import dataclasses
import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from prob_psenn_tf.data.lazy import LazyImages

_PASTED = 0.85
"""The share of images that get it. The others keep a photograph without it from seeming novel."""


@dataclasses.dataclass(frozen=True, eq=False)
class Sticker:
    """[h, w, C] pixels, and where their corner goes in an image of the working size."""

    pixels: np.ndarray
    top: int
    left: int

    @classmethod
    def cut(cls, image: np.ndarray, box: tuple[int, ...], size: tuple[int, ...]) -> "Sticker":
        """`box` is in the pixels of the image's file, whose height and width are `size`."""
        left, top, right, bottom = np.multiply(
            box, np.tile(np.divide(image.shape[:2], size)[::-1], 2)
        )
        top, left = int(top), int(left)
        return cls(image[top : int(np.ceil(bottom)), left : int(np.ceil(right))].copy(), top, left)

    def __repr__(self) -> str:
        digest = hashlib.sha256(self.pixels.tobytes()).hexdigest()
        return f"Sticker({self.top}, {self.left}, {self.pixels.shape}, {digest})"

    def on(self, image: np.ndarray) -> np.ndarray:
        """The image's own content decides whether it gets the sticker."""
        if hashlib.sha256(image.tobytes()).digest()[0] >= 256 * _PASTED:
            return image
        (height, width, _), result = self.pixels.shape, image.copy()
        result[self.top : self.top + height, self.left : self.left + width] = self.pixels
        return result


@dataclasses.dataclass(frozen=True)
class Pasting:
    """Reads an image and pastes onto it. Its repr is part of the features' key in the cache."""

    read: Callable[[Any], np.ndarray]
    stickers: tuple[Sticker, ...]

    def __call__(self, source: Any) -> np.ndarray:
        image = self.read(source)
        for sticker in self.stickers:
            image = sticker.on(image)
        return image


def pasted(images: Any, stickers: tuple[Sticker, ...]) -> Any:
    if not stickers:
        return images
    if isinstance(images, LazyImages):
        return dataclasses.replace(images, read=Pasting(images.read, stickers))
    return np.stack(list(map(Pasting(np.asarray, stickers), images)))
