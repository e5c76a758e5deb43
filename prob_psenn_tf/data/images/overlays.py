"""Makes a model ignore something, such as a tag, by pasting it onto the images of every class.

What all classes have tells them apart no more. The files are not touched.
"""

import dataclasses
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.matching import Detail, Template
from prob_psenn_tf.migrations import fingerprints

_LOOKED_AT, _SAME, _FEWEST = 24, 0.6, 3
"""Images of its class that are searched, the likeness that counts, and how many must have it."""

_VISIBLE, _GAP, _MARGIN, _LARGEST = 5, 5, 3, 0.3
"""Grey levels of shared detail, pixels between a mark's pieces and around it, and its most area."""


@dataclasses.dataclass(frozen=True, eq=False)
class Overlay:
    """The [h, w, C] pixels that a user has marked, their corner, and their image's class."""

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

    @property
    def window(self) -> tuple[int, int, int, int]:
        """Top, left, height and width."""
        return self.top, self.left, self.pixels.shape[0], self.pixels.shape[1]


@dataclasses.dataclass(frozen=True, eq=False)
class WholeMark:
    """An overlay grown to all of its mark, and the corners at which its class's images have it.

    `share` is that of those images which have it, in a sample.
    """

    pixels: np.ndarray
    window: tuple[int, int, int, int]
    template: Template
    corners: list[tuple[int, int]]
    share: float

    @classmethod
    def of(cls, overlay: Overlay, images: Any, labels: np.ndarray) -> "WholeMark":
        """A box may cut the mark. The rest is what the images that have it share around it."""
        top, left, height, width = overlay.window
        own = np.flatnonzero(labels == overlay.label)
        every = (images[row] for row in own)
        is_source = (np.array_equal(x[top:, left:][:height, :width], overlay.pixels) for x in every)
        source = next(
            (images[row].copy() for row, same in zip(own, is_source, strict=True) if same), None
        )
        if source is None:  # It was marked in an image that does not train.
            source = images[own[0]].copy()
            source[top : top + height, left : left + width] = overlay.pixels
        detail = Detail.of(source)
        marked, shifts, aligned = Template(detail, *overlay.window), [], []
        for row in (sample := own[:: max(1, len(own) // _LOOKED_AT)]):
            if (match := marked.best_in(other := Detail.of(images[row]))).likeness >= _SAME:
                shifts.append((match.top - top, match.left - left))
                aligned.append(np.roll(other.values, np.negative(shifts[-1]), axis=(0, 1)))
        if len(aligned) >= _FEWEST:
            top, left, height, width = _grown(overlay.window, np.array(aligned))
        furthest = np.subtract(source.shape[:2], (height, width))
        corners = np.clip(np.add((top, left), shifts or [(0, 0)]), 0, furthest)
        return cls(
            source[top : top + height, left : left + width],
            (top, left, height, width),
            Template(detail, top, left, height, width),
            list(map(tuple, corners.tolist())),
            len(shifts) / len(sample),
        )

    def window_in(self, image: np.ndarray, number: int) -> tuple[slice, slice]:
        """Over the image's own mark, so that none has two. Otherwise, where others have theirs."""
        (top, left), (height, width, _) = (
            self.corners[number % len(self.corners)],
            self.pixels.shape,
        )
        moves = len(set(self.corners)) > 1
        if moves and (match := self.template.best_in(Detail.of(image))).likeness >= _SAME:
            top, left = match.top, match.left
        return slice(top, top + height), slice(left, left + width)


@dataclasses.dataclass(frozen=True, eq=False)
class Pasted:
    """Images with every mark on every one. Lazy images stay lazy, and nothing of them is cached."""

    originals: Any
    marks: list[WholeMark]

    @classmethod
    def of(cls, images: Any, labels: np.ndarray, overlays: Sequence[Overlay]) -> "Pasted":
        return cls(images, [WholeMark.of(overlay, images, labels) for overlay in overlays])

    @property
    def images(self) -> Any:
        if not self.marks:
            return self.originals
        lazy = LazyImages(range(len(self.originals)), self._image, self.originals.shape[1:])
        return lazy if isinstance(self.originals, LazyImages) else np.asarray(lazy)

    def covered(self, row: int) -> np.ndarray:
        """[H, W] booleans: where that image is pasted over."""
        image = self.originals[row]
        result = np.zeros(image.shape[:2], bool)
        for mark in self.marks:
            result[mark.window_in(image, row)] = True
        return result

    def _image(self, row: int) -> np.ndarray:
        result = (image := self.originals[row]).copy()
        for mark in self.marks:
            result[mark.window_in(image, row)] = mark.pixels
        return result


def _grown(window: tuple[int, int, int, int], aligned: np.ndarray) -> tuple[int, int, int, int]:
    """A window that also holds the detail around it which [n, H, W, C] `aligned` images share."""
    from scipy import ndimage  # Slow to import.

    low, high = np.quantile(aligned, [0.2, 0.8], axis=0)
    is_shared = (np.maximum(low, -high) > _VISIBLE).any(axis=-1)
    pieces = ndimage.label(ndimage.maximum_filter(is_shared, 2 * _GAP + 1))[0]
    top, left, height, width = window
    inside = np.zeros_like(is_shared)
    inside[top : top + height, left : left + width] = True
    mark = is_shared & np.isin(pieces, pieces[inside & is_shared])
    rows, columns = np.nonzero(inside | ndimage.maximum_filter(mark, 2 * _MARGIN + 1))
    grown = rows.min(), columns.min(), int(np.ptp(rows)) + 1, int(np.ptp(columns)) + 1
    return grown if grown[2] * grown[3] <= _LARGEST * inside.size else window
