"""Photographs, which stay in their files until a backbone needs their pixels."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from prob_psenn_tf.data import cache, images
from prob_psenn_tf.data.dataset import Dataset
from prob_psenn_tf.data.formats import Source
from prob_psenn_tf.data.lazy import LazyImages
from prob_psenn_tf.data.scale import Reading
from prob_psenn_tf.data.shelf import Shelf
from prob_psenn_tf.migrations import runs as format1

SIDE = 224

LARGE = 128
"""Images of this side or more are photographs, which the small autoencoders cannot draw."""

_KEPT_BYTES = 2**30
"""Of decoded photographs, so that no file is decoded twice: 7,000 at the usual size."""


@dataclasses.dataclass(frozen=True)
class Frame:
    """Reads an image for a backbone. Its repr is part of the features' key in the cache."""

    size: images.Size
    reading: Reading
    shelf: Shelf = dataclasses.field(default_factory=Shelf, repr=False, compare=False)
    decoded: dict[bytes, int] = dataclasses.field(default_factory=dict, repr=False, compare=False)

    def __call__(self, source: Source | np.ndarray) -> np.ndarray:
        if isinstance(source, Path) and (content := cache.digest(source)) in self.decoded:
            return self.shelf.get(self.decoded[content]).copy()
        return self._decode(source)[1]

    def sketch(self, source: Source | np.ndarray) -> np.ndarray:
        """At the size by which copies are found. The same decoding serves the backbone later."""
        return images.resized(self._decode(source)[0], images.SKETCH, 3, self.reading)

    def _decode(self, source: Source | np.ndarray) -> tuple[Image.Image, np.ndarray]:
        """The whole image, and its pixels at our size. Those are kept under its file's content."""
        content = cache.digest(source) if isinstance(source, Path) else None
        flat = images.flat(source, self.reading)
        pixels = images.framed(flat, self.size, self.reading)
        if content and len(self.decoded) * pixels.nbytes < _KEPT_BYTES:
            self.decoded[content] = self.shelf.put(pixels)
        return flat, pixels


class PhotoFiles(LazyImages):
    """Images whose `sources` are paths, so that what is computed from them can be cached."""

    read: Frame

    def digest(self) -> bytes:
        key, reading = repr(self.read), self.read.reading
        if reading.version == 1:
            key = format1.photos_key(self.read.size, reading.ranges, reading.ink)
        return key.encode() + b"".join(map(cache.digest, self.sources))


def of(items: Sequence[Any], size: int | images.Size | None, reading: Reading) -> LazyImages:
    frame = Frame(images.working_size(size or SIDE, []), reading)
    are_files = all(isinstance(item, Path) for item in items)
    return (PhotoFiles if are_files else LazyImages)(items, frame, (*frame.size, 3))


def framed(data: Dataset, size: int | images.Size | None) -> Dataset:
    """`data` with the same splits, for a backbone. Files are read again, at its size."""
    if data.holds_vectors or (size is None and isinstance(data.train.images, LazyImages)):
        return data
    if root := data.root:
        return data.with_images(lambda s: of([root / name for name in s.ids], size, data.reading))
    if data.image_shape == (*images.working_size(size or SIDE, []), 3):
        return data
    scaled = Reading(version=data.reading.version)
    return data.with_images(lambda split: of(split.images, size, scaled))
