"""Makes a model ignore something, such as a tag, by pasting it onto the images of every class.

What all classes have tells them apart no more. The files are not touched.
"""

import dataclasses
import hashlib
from typing import Any

import numpy as np

from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.migrations import fingerprints

_PASTED = 0.85
"""The share of the other classes' images that get it, so that a clean one does not seem novel."""


@dataclasses.dataclass(frozen=True, eq=False)
class Overlay:
    """[h, w, C] pixels, and where their corner goes in an image of the working size.

    Every image of the class `label`, where it was found, gets it. That hides the thing itself,
    which would otherwise still give the class away by lacking an overlay's edges.
    """

    pixels: np.ndarray
    top: int
    left: int
    label: int

    @classmethod
    def cut(
        cls, image: np.ndarray, box: tuple[int, ...], size: tuple[int, ...], label: int
    ) -> "Overlay":
        """`box` is in the pixels of the image's file, whose height and width are `size`."""
        left, top, right, bottom = np.multiply(
            box, np.tile(np.divide(image.shape[:2], size)[::-1], 2)
        )
        top, left = int(top), int(left)
        return cls(
            image[top : int(np.ceil(bottom)), left : int(np.ceil(right))].copy(), top, left, label
        )

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.pixels.tobytes()).hexdigest()
        return fingerprints.of_overlay(self.top, self.left, self.label, self.pixels.shape, digest)

    def on(self, image: np.ndarray, label: int) -> np.ndarray:
        """In another class, the image's own content decides whether it gets the overlay."""
        if label != self.label and hashlib.sha256(image.tobytes()).digest()[0] >= 256 * _PASTED:
            return image
        (height, width, _), result = self.pixels.shape, image.copy()
        result[self.top : self.top + height, self.left : self.left + width] = self.pixels
        return result


def pasted(images: Any, labels: np.ndarray, overlays: tuple[Overlay, ...]) -> Any:
    """Lazy images stay lazy. They are no longer their files, so nothing of them is cached."""
    if not overlays:
        return images

    def read(index: int) -> np.ndarray:
        image = images[index]
        for overlay in overlays:
            image = overlay.on(image, labels[index])
        return image

    lazy = LazyImages(range(len(labels)), read, images.shape[1:])
    return lazy if isinstance(images, LazyImages) else np.asarray(lazy)
