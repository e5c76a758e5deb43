"""Real training examples that a model keeps, to show beside or in place of decoded prototypes."""

import dataclasses
import functools
import io
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image

from prob_psenn_tf import progress
from prob_psenn_tf.data.images.decode import as_pil
from prob_psenn_tf.machine import cores

THUMBNAIL_SIDE, _LOSSLESS_SIDE = 128, 64

CROPPED_SIDE = 224
"""Of a thumbnail that parts are cut from."""


@dataclasses.dataclass(frozen=True, eq=False)
class Grounding:
    """The training images that activate each of a SENN's concepts most: [k, n, H, W, C]."""

    images: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class Examples:
    """[n, l] codes, [n] labels, the ids as JSON, and any thumbnails' files, cut at `bounds`."""

    codes: np.ndarray
    labels: np.ndarray
    ids: np.ndarray
    files: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(
        cls,
        codes: np.ndarray,
        labels: np.ndarray,
        ids: np.ndarray,
        pictures: Any,
        side: int = THUMBNAIL_SIDE,
    ) -> "Examples":
        """`pictures` are 0-255 images, one for each code, or none."""
        files = []
        pool = ThreadPoolExecutor(cores())
        with pool, progress.bar(len(pictures), "Making thumbnails") as bar:
            for file in pool.map(lambda i: thumbnail(pictures[i], side), range(len(pictures))):
                files.append(file)
                bar.update()
        names = np.frombuffer(json.dumps(ids.tolist()).encode(), np.uint8)
        content = np.frombuffer(b"".join(files), np.uint8)
        return cls(codes, labels, names, content, np.cumsum([0, *map(len, files)]))

    @functools.cached_property
    def sources(self) -> list[str | int]:
        return json.loads(self.ids.tobytes())

    def picture(self, index: int) -> np.ndarray | None:
        """[H, W, C], 0 to 255."""
        if not len(self.files):
            return None
        content = self.files[self.bounds[index] : self.bounds[index + 1]]
        return np.atleast_3d(np.asarray(Image.open(io.BytesIO(content.tobytes()))))

    def nearest(self, codes: np.ndarray, label: int, count: int = 1) -> np.ndarray:
        """The indices of a class's examples that are nearest to [P, l] points: [P, count]."""
        members = np.flatnonzero(self.labels == label)
        own = self.codes[members]
        return members[np.argsort(np.square(own).sum(axis=1) - 2 * codes @ own.T)[:, :count]]


def choose(labels: np.ndarray, at_most: int) -> np.ndarray:
    """Indices that take the classes in turn, so that rare ones are kept whole, and none is lost."""
    order = np.argsort(labels, kind="stable")
    turn = np.empty(len(labels), int)
    turn[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(np.argsort(turn, kind="stable")[: max(at_most, len(np.unique(labels)))])


def thumbnail(pixels: np.ndarray, side: int) -> bytes:
    """A PNG of a small 0-255 image, or a JPEG of a large one, shrunk to `side`."""
    image = as_pil(pixels)
    small = max(image.size) <= _LOSSLESS_SIDE
    image.thumbnail((side, side))
    image.save(buffer := io.BytesIO(), "PNG" if small else "JPEG", quality=80)
    return buffer.getvalue()
