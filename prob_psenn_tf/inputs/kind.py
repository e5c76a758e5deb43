"""What every kind of input can do."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike
from PIL import Image

from prob_psenn_tf import notices
from prob_psenn_tf.data.images.decode import peek
from prob_psenn_tf.data.images.formats import Source, Stored
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.data.sources import in_memory
from prob_psenn_tf.errors import InputError

Inputs: TypeAlias = ArrayLike | Source | Sequence[Source] | LazyImages | tf.data.Dataset
"""Examples as a user gives them: an array or a pandas object, paths, PIL images or batches."""

_LOOKED_AT = 256
_FILES = str | os.PathLike | Image.Image | Stored


@dataclasses.dataclass(frozen=True, eq=False)
class Kind:
    """How a model's inputs are read, and how they reach its networks.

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

    has_pictures: ClassVar[bool] = True
    is_drawn: ClassVar[bool] = False
    """Whether a decoder's output is a picture. If not, real examples show the prototypes."""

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

    def request(self) -> Request:
        """How to load a dataset for the model."""
        raise NotImplementedError

    def read(self, source: Source, ink: bool | None = None) -> np.ndarray:
        """A file or a PIL image, read as in training and put in `value_range`."""
        raise NotImplementedError

    def resized(self, pixels: tf.Tensor) -> tf.Tensor:
        """Brings an [H, W, 3] image to size inside a graph, as `read` does with Pillow."""
        raise NotImplementedError

    def prepared(self, images: Any) -> Any:
        """A dataset's 0-255 images, in the form that the model answers soonest."""
        return self.from_pixels(np.asarray(images))

    def batch(self, images: Any) -> Any:
        """Inputs as they were given, in a form that the model's graphs take."""
        return self.listed(images)

    def listed(self, images: Any) -> Any:
        """Turns paths and PIL images, alone or in a list, into a batch. Arrays pass unchanged."""
        images = [images] if isinstance(images, _FILES) else in_memory.examples(images)
        is_list = isinstance(images, list | tuple)
        if is_list and (not images or any(isinstance(one, _FILES) for one in images)):
            return LazyImages(images, self.one, self.shape)
        if isinstance(images, np.ndarray | list | tuple | tf.Tensor):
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

    def shaped(self, x: Any) -> Any:
        """Checks a batch's shape, and adds or drops a lone channel axis."""
        return with_shape(x, self.shape)

    def to_network(self, x: tf.Tensor) -> tf.Tensor:
        return rescale(x, self.own_range, self.network_range)

    def from_network(self, x: tf.Tensor) -> tf.Tensor:
        """Maps a decoder's output back to `value_range`."""
        if self.value_range is None:
            return x
        return tf.clip_by_value(rescale(x, self.network_range, self.value_range), *self.value_range)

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


def with_shape(x: Any, shape: tuple[int, ...]) -> Any:
    shapes = (shape, (*shape, 1), shape[:-1] if shape[-1] == 1 else shape)
    if not any(tf.TensorShape(x.shape[1:]).is_compatible_with(one) for one in shapes):
        raise InputError(
            f"Expected a batch of inputs of shape {shape}. Received shape {tuple(x.shape)}."
        )
    return (np.reshape if isinstance(x, np.ndarray) else tf.reshape)(x, (-1, *shape))


def in_own_pixels(boxes: Any, shape: Sequence[int], sizes: Any) -> Any:
    """Moves [..., 4] boxes from images of `shape` to images of [..., 2] `sizes`."""
    scale = tf.cast(sizes, tf.float32) / shape[:2]
    moved = tf.round(boxes * tf.gather(scale, [1, 0, 1, 0], axis=-1))
    return moved if tf.is_tensor(boxes) else moved.numpy()


def rescale(x: tf.Tensor, source: Sequence[float], target: Sequence[float]) -> tf.Tensor:
    scale = (target[1] - target[0]) / (source[1] - source[0])
    return x * scale + (target[0] - source[0] * scale)
