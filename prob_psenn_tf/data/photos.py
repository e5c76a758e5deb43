"""Photographs, which stay in their files until a backbone needs their pixels."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from prob_psenn_tf.data import cache, images
from prob_psenn_tf.data.dataset import Dataset
from prob_psenn_tf.data.formats import Source
from prob_psenn_tf.data.lazy import LazyImages
from prob_psenn_tf.data.scale import Reading

SIDE = 224


@dataclasses.dataclass(frozen=True)
class Crop:
    """Reads a file for a backbone. Its repr is part of the features' key in the cache."""

    size: images.Size
    reading: Reading = Reading()

    def __call__(self, source: Source | np.ndarray) -> np.ndarray:
        return images.read_cropped(source, self.size, self.reading)

    def __repr__(self) -> str:
        return f"Crop(size={self.size}{'' if self.reading == Reading() else f', {self.reading}'})"


class PhotoFiles(LazyImages):
    """Images whose `sources` are paths, so that what is computed from them can be cached."""

    @classmethod
    def of(cls, paths: Sequence[Path], crop: Crop) -> "PhotoFiles":
        return cls(paths, crop, (*crop.size, 3))

    def digest(self) -> bytes:
        return repr(self.read).encode() + b"".join(map(cache.digest, self.sources))


def cropped(data: Dataset, size: int | images.Size | None) -> Dataset:
    """`data` with the same splits, cropped on demand. A folder's images are read from its files."""
    crop = Crop(images.working_size(size or SIDE, []))
    if data.holds_vectors or (size is None and isinstance(data.train.images, LazyImages)):
        return data
    if data.root is None and data.image_shape == (*crop.size, 3):
        return data
    if root := data.root:
        crop = Crop(crop.size, data.reading)
        return data.with_images(
            lambda split: PhotoFiles.of([root / name for name in split.ids], crop)
        )
    return data.with_images(lambda split: LazyImages(split.images, crop, (*crop.size, 3)))
