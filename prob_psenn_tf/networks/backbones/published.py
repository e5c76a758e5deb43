"""What the published backbones share: a scale of colours, and weights kept by name."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import tensorflow as tf

from prob_psenn_tf.inputs.backbone import Backbone

IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
"""The mean and the deviation of each colour, from 0 to 1."""


class Published(Backbone):
    """A frozen network for images of one size.

    Args:
        size: (height, width).
        shapes: Pairs of a weight's name and its shape.
        colours: The mean and the deviation that its training images were standardised by.
    """

    def __init__(
        self,
        size: Sequence[int],
        shapes: Sequence[Any],
        colours: Sequence[Any] = IMAGENET,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{**kwargs, "trainable": False, "dtype": "float32"})
        self.size, self.colours = tuple(size), tuple(map(tuple, colours))
        self.shapes = tuple((name, tuple(shape)) for name, shape in shapes)
        self.places = {name: index for index, (name, _) in enumerate(self.shapes)}
        self.values = [self.add_weight(shape, "zeros", trainable=False) for _, shape in self.shapes]
        self.built = True

    @classmethod
    def holding(cls, tensors: Mapping[str, np.ndarray], size: Sequence[int], **kwargs: Any) -> Self:
        network = cls(size, [(name, tensor.shape) for name, tensor in tensors.items()], **kwargs)
        network.set_weights(list(tensors.values()))
        return network

    def weight(self, name: str) -> tf.Tensor:
        return tf.convert_to_tensor(self.values[self.places[name]])

    def standardised(self, images: tf.Tensor) -> tf.Tensor:
        mean, deviation = 255 * np.array(self.colours, np.float32)
        return (images - mean) / deviation

    def get_config(self) -> dict[str, Any]:
        shapes = [[name, list(shape)] for name, shape in self.shapes]
        return {
            **super().get_config(),
            "size": list(self.size),
            "shapes": shapes,
            "colours": list(map(list, self.colours)),
        }


def channels_last(kernel: np.ndarray) -> np.ndarray:
    """From PyTorch's [out, in, H, W] to TensorFlow's [H, W, in, out]."""
    return kernel.transpose(2, 3, 1, 0)
