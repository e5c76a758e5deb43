"""ResNet-18 and -34 (He et al., 2016), with timm's names for their weights."""

from collections.abc import Mapping
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.backbone import BackboneOutput
from prob_psenn_tf.networks.backbones.published import Published, channels_last


@keras.saving.register_keras_serializable("prob_psenn_tf")
class ResNet(Published):
    """Its features are the last map's means. Each normalisation is folded into its convolution."""

    @classmethod
    def from_published(
        cls,
        config: Mapping[str, Any],
        tensors: Mapping[str, np.ndarray],
        size: tuple[int, int],
        colours: Any,
    ) -> Self:
        if changed := config.get("model_args"):
            raise InputError(
                f"This backbone changes timm's {', '.join(changed)}. Choose a plain one."
            )
        ours = {}
        for name in sorted(
            key.removesuffix(".weight") for key, t in tensors.items() if t.ndim == 4
        ):
            norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
            scale = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
            ours[name] = channels_last(tensors[f"{name}.weight"]) * scale
            ours[f"{name}.bias"] = tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * scale
        return cls.holding(ours, size, colours=colours)

    def extract(self, images: tf.Tensor) -> BackboneOutput:
        x = tf.nn.relu(self._convolve(self.standardised(images), "conv1", 2))
        x = tf.nn.max_pool2d(tf.pad(x, _margins(1)), 3, 2, "VALID")
        for block in (n.removesuffix(".conv1") for n, _ in self.shapes if n.endswith(".conv1")):
            shortcut = f"{block}.downsample.0"
            stride = 2 if shortcut in self.places else 1
            inner = tf.nn.relu(self._convolve(x, f"{block}.conv1", stride))
            x = self._convolve(x, shortcut, 2) if stride == 2 else x
            x = tf.nn.relu(self._convolve(inner, f"{block}.conv2", 1) + x)
        return BackboneOutput(tf.reduce_mean(x, axis=(1, 2)), x)

    def _convolve(self, x: tf.Tensor, name: str, stride: int) -> tf.Tensor:
        kernel = self.weight(name)
        product = tf.nn.conv2d(tf.pad(x, _margins(kernel.shape[0] // 2)), kernel, stride, "VALID")
        return tf.nn.bias_add(product, self.weight(f"{name}.bias"))


def _margins(width: int) -> list[list[int]]:
    return [[0, 0], [width, width], [width, width], [0, 0]]
