"""Photographs, which stay in their files until a backbone needs their pixels."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from prob_psenn_tf.data.images import decode
from prob_psenn_tf.data.images.formats import Source
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.data.storage import cache
from prob_psenn_tf.data.storage.spool import Spool
from prob_psenn_tf.migrations import fingerprints

SIDE = 224

LARGE = 128
"""Images of this side or more are photographs, which the small autoencoders cannot draw."""

_KEPT_BYTES = 2**30
"""Of decoded photographs, so that no file is decoded twice: 7,000 at the usual size."""


@dataclasses.dataclass(frozen=True)
class Frame:
    """Reads an image for a backbone. Its repr is part of the features' key in the cache."""

    size: decode.Size
    reading: Reading
    spool: Spool = dataclasses.field(default_factory=Spool, repr=False, compare=False)
    decoded: dict[bytes, int] = dataclasses.field(default_factory=dict, repr=False, compare=False)

    def __call__(self, source: Source | np.ndarray) -> np.ndarray:
        if isinstance(source, Path) and (content := cache.digest(source)) in self.decoded:
            return self.spool.get(self.decoded[content]).copy()
        return self._decode(source)[1]

    def sketch(self, source: Source | np.ndarray) -> np.ndarray:
        """At the size by which copies are found. The same decoding serves the backbone later."""
        return decode.resized(self._decode(source)[0], decode.SKETCH, 3, self.reading)

    def _decode(self, source: Source | np.ndarray) -> tuple[Image.Image, np.ndarray]:
        """The whole image, and its pixels at our size. Those are kept under its file's content."""
        content = cache.digest(source) if isinstance(source, Path) else None
        flat = decode.flat(source, self.reading)
        pixels = decode.framed(flat, self.size, self.reading)
        if content and len(self.decoded) * pixels.nbytes < _KEPT_BYTES:
            self.decoded[content] = self.spool.put(pixels)
        return flat, pixels


class PhotoFiles(LazyImages):
    """Images whose `sources` are paths, so that what is computed from them can be cached."""

    read: Frame

    def digest(self) -> bytes:
        size, reading = self.read.size, self.read.reading
        key = fingerprints.of_photos(size, reading.ranges, reading.ink, reading.decoding.resize)
        return key.encode() + b"".join(map(cache.digest, self.sources))


def of(items: Sequence[Any], size: int | decode.Size | None, reading: Reading) -> LazyImages:
    frame = Frame(decode.working_size(size or SIDE, []), reading)
    are_files = all(isinstance(item, Path) for item in items)
    return (PhotoFiles if are_files else LazyImages)(items, frame, (*frame.size, 3))
