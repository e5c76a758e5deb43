"""What every kind of input can do."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from prob_psenn_tf.data.images.formats import Source
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.readers import Reader, rescale
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.errors import InputError

Inputs: TypeAlias = ArrayLike | Source | Sequence[Source] | LazyImages | tf.data.Dataset
"""Examples as a user gives them: an array or a pandas object, paths, PIL images or batches."""


@dataclasses.dataclass(frozen=True, eq=False)
class Kind(Reader):
    """How a model's inputs reach its networks, once they are read."""

    has_pictures: ClassVar[bool] = True
    is_drawn: ClassVar[bool] = False
    """Whether a decoder's output is a picture. If not, real examples show the prototypes."""

    def request(self) -> Request:
        """How to load a dataset for the model."""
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
        if isinstance(images, tf.Tensor):
            self.check_scale(images)
        return super().listed(images)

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


def with_shape(x: Any, shape: tuple[int, ...]) -> Any:
    shapes = (shape, (*shape, 1), shape[:-1] if shape[-1] == 1 else shape)
    if not any(tf.TensorShape(x.shape[1:]).is_compatible_with(one) for one in shapes):
        raise InputError(
            f"Expected a batch of inputs of shape {shape}. Received shape {tuple(x.shape)}."
        )
    return (np.reshape if isinstance(x, np.ndarray) else tf.reshape)(x, (-1, *shape))
