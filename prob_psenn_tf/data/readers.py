"""Turns what a user gives a trained model into its arrays. An ONNX export uses this too."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from prob_psenn_tf import notices
from prob_psenn_tf.data.columns import VectorColumns
from prob_psenn_tf.data.images import decode
from prob_psenn_tf.data.images.decode import flat, framed, peek
from prob_psenn_tf.data.images.formats import Source, Stored
from prob_psenn_tf.data.images.ink import border
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.data.sources import in_memory, vector_tables
from prob_psenn_tf.errors import InputError

NOT_FINITE = "The inputs hold NaN or infinite values. Replace or remove them."

_LOOKED_AT = 256
_FILES = str | os.PathLike | Image.Image | Stored


@dataclasses.dataclass(frozen=True, eq=False)
class Reader:
    """How a model's inputs are read.

    Attributes:
        shape: Of one example.
        value_range: Black and white outside the model. `None` passes inputs on as they are.
        network_range: Black and white as the networks see them.
        reading: How files become 0-255 pixels.
    """

    shape: tuple[int, ...]
    value_range: tuple[float, ...] | None
    network_range: tuple[float, float]
    reading: Reading

    @property
    def image_shape(self) -> tuple[int, int, int]:
        """(height, width, channels), also for an encoder that takes no channel axis."""
        if len(self.shape) not in (2, 3):
            raise InputError(f"This model takes inputs of shape {self.shape}, not images.")
        height, width, channels = (*self.shape, 1)[:3]
        return height, width, channels

    @property
    def dtype(self) -> str:
        """Of the inputs to a graph or an export."""
        return "float32"

    @property
    def own_range(self) -> tuple[float, ...]:
        return self.value_range or self.network_range

    def read(self, source: Source, ink: bool | None = None) -> np.ndarray:
        """A file or a PIL image, read as in training and put in `value_range`."""
        raise NotImplementedError

    def listed(self, images: Any) -> Any:
        """Turns paths and PIL images, alone or in a list, into a batch. Arrays pass unchanged."""
        if isinstance(images, str | os.PathLike) and os.path.isdir(images):
            raise InputError(f"{images} is a folder. Pass a list of its image files.")
        images = [images] if isinstance(images, _FILES) else in_memory.examples(images)
        is_list = isinstance(images, list | tuple)
        if is_list and (not images or any(isinstance(one, _FILES) for one in images)):
            return LazyImages(images, self.one, self.shape)
        if isinstance(images, np.ndarray | list | tuple):
            if is_list and len({np.shape(one) for one in images}) > 1:
                raise InputError(
                    "These arrays differ in shape. Give them as PIL images, which are resized."
                )
            self.check_scale(images)
        return images

    def sizes(self, images: Any) -> np.ndarray:
        """The [B, 2] heights and widths that listed images had, before they were read."""
        if not isinstance(images, LazyImages) or images.image_shape != self.shape:
            return np.array([self.shape[:2]])
        sizes = [
            peek(x).size if isinstance(x, _FILES | np.ndarray) else self.shape[:2]
            for x in images.sources
        ]
        return np.reshape(sizes, (-1, 2))

    def one(self, image: Any) -> np.ndarray:
        """An array, a path or a PIL image, as an array of the shape that the model takes."""
        pixels = self.read(image) if isinstance(image, _FILES) else np.array(image)
        if pixels.squeeze().shape != np.empty(self.shape).squeeze().shape:
            raise InputError(
                f"Expected one input of shape {self.shape}, or the path of an image. "
                f"Received shape {pixels.shape}."
            )
        return pixels.reshape(self.shape)

    def from_pixels(self, pixels: np.ndarray) -> np.ndarray:
        """Maps values from 0-255, as `load_dataset` gives them, to `value_range`."""
        same = self.own_range == (0, 255)
        return pixels if same else rescale(np.float32(pixels), (0, 255), self.own_range)

    def to_pixels(self, images: np.ndarray) -> np.ndarray:
        """Undoes `from_pixels`."""
        same = self.own_range == (0, 255)
        return images if same else rescale(np.float32(images), self.own_range, (0, 255))

    def check_scale(self, images: Any) -> None:
        """Warns of an array that seems to be on another scale than `value_range`."""
        sample = np.asarray(images[:_LOOKED_AT])
        if self.value_range is None or sample.dtype.kind not in "buif" or not sample.size:
            return
        (black, white), low, high = self.value_range, float(sample.min()), float(sample.max())
        span = white - black
        faint = low < high <= black + span / (32 if sample.dtype.kind == "f" else 255)
        if faint or low < black - span / 2 or high > white + span / 2:
            notices.warn(
                f"The inputs run from {low:g} to {high:g}, but this model's `value_range` is "
                f"{black:g} to {white:g}. Scale them, or build the model with theirs (`None` for "
                "embeddings)."
            )

    def _reading(self, ink: bool | None) -> Reading:
        return self.reading if ink is None else dataclasses.replace(self.reading, ink=ink)


@dataclasses.dataclass(frozen=True, eq=False)
class PixelReader(Reader):
    """`background` gives the training images' background, 0 to 255, if they all had the same."""

    background: Callable[[], float | None]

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


@dataclasses.dataclass(frozen=True, eq=False)
class PhotoReader(Reader):
    def read(self, source: Source, ink: bool | None = None) -> np.ndarray:
        reading = self._reading(ink)
        return framed(flat(source, reading), self.image_shape[:2], reading)


@dataclasses.dataclass(frozen=True, eq=False)
class RowReader(Reader):
    columns: VectorColumns

    @property
    def dtype(self) -> str:
        return "float64" if self.columns.origin else "float32"

    def read(self, source: Source, ink: bool | None = None) -> np.ndarray:
        raise InputError(
            f"This model takes inputs of shape {self.shape}, not images or other files. Give a "
            "labelled table to `evaluate` or `review`, or rows to `model.assess`."
        )

    def listed(self, images: Any) -> Any:
        return super().listed(self.columns.in_order(images))

    def one(self, image: Any) -> np.ndarray:
        row = self.columns.in_order(image)
        if hasattr(row, "iloc"):
            row = vector_tables.numbers(row if row.ndim == 2 else row.to_frame().T.infer_objects())
        return super().one(row)


def in_own_pixels(boxes: np.ndarray, shape: Sequence[int], sizes: np.ndarray) -> np.ndarray:
    """Moves [..., 4] boxes from images of `shape` to images of [..., 2] `sizes`."""
    scale = np.divide(sizes, shape[:2], dtype=np.float32)
    return np.round(np.float32(boxes) * np.take(scale, [1, 0, 1, 0], axis=-1))


def rescale(x: Any, source: Sequence[float], target: Sequence[float]) -> Any:
    """Of an array or a tensor."""
    scale = (target[1] - target[0]) / (source[1] - source[0])
    return x * scale + (target[0] - source[0] * scale)
