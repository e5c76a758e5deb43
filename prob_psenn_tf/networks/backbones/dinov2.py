"""DINOv2 (Oquab et al., 2023): a vision transformer, with Hugging Face's names for its weights."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.backbone import BackboneOutput
from prob_psenn_tf.networks.backbones.published import Published, channels_last

_PATCHES = "embeddings.patch_embeddings.projection"
_POSITIONS = "embeddings.position_embeddings"
_FIXED = {"hidden_act": "gelu", "qkv_bias": True, "use_swiglu_ffn": False, "num_channels": 3}


@keras.saving.register_keras_serializable("prob_psenn_tf")
class DinoV2(Published):
    """Its features are the class token beside the mean of the patch tokens.

    Args:
        patch_blocks: The blocks, counted from 1, whose tokens describe a patch side by side. An
            earlier block knows less of the whole image, and more of what is in that very place.
    """

    def __init__(
        self,
        *args: Any,
        heads: int,
        depth: int,
        patch_blocks: Sequence[int],
        epsilon: float = 1e-6,
        precision: str = "float32",
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.heads, self.depth, self.epsilon = heads, depth, epsilon
        self.patch_blocks, self.precision = tuple(patch_blocks), precision

    @classmethod
    def from_published(
        cls,
        config: Mapping[str, Any],
        tensors: Mapping[str, np.ndarray],
        size: tuple[int, int],
        colours: Any,
    ) -> Self:
        for name, ours in _FIXED.items():
            if config.get(name, ours) != ours:
                raise InputError(
                    f"This backbone's {name} is {config[name]}, not {ours}. Choose another."
                )
        patch = config["patch_size"]
        if size[0] % patch or size[1] % patch:
            raise InputError(f"For this backbone, `image_size` must be a multiple of {patch}.")
        ours = {name: tensors[name] for name in sorted(tensors) if "mask_token" not in name}
        ours[f"{_PATCHES}.weight"] = channels_last(tensors[f"{_PATCHES}.weight"])
        ours[_POSITIONS] = _positions(tensors[_POSITIONS][0], size[0] // patch, size[1] // patch)
        heads, depth = config["num_attention_heads"], config["num_hidden_layers"]
        return cls.holding(
            ours,
            size,
            heads=heads,
            depth=depth,
            patch_blocks=(math.ceil(2 * depth / 3), depth),
            epsilon=config.get("layer_norm_eps", 1e-6),
            colours=colours,
        )

    def extract(self, images: tf.Tensor) -> BackboneOutput:
        kernel, positions = self.weight(f"{_PATCHES}.weight"), self.weight(_POSITIONS)
        tokens, width = positions.shape
        patches = tf.nn.conv2d(self.standardised(images), kernel, kernel.shape[0], "VALID")
        patches += self.weight(f"{_PATCHES}.bias")
        first = tf.tile(self.weight("embeddings.cls_token"), (tf.shape(images)[0], 1, 1))
        x = tf.concat([first, tf.reshape(patches, (-1, tokens - 1, width))], axis=1) + positions
        x = tf.reshape(x, (-1, width))  # [B * tokens, width]
        after = {}
        for index in range(self.depth):
            x = self._block(x, f"encoder.layer.{index}", tokens)
            if index + 1 in self.patch_blocks:
                after[index + 1] = tf.reshape(self._norm(x, "layernorm"), (-1, tokens, width))
        last = after[self.depth]
        directions = [tf.nn.l2_normalize(after[block][:, 1:], -1) for block in self.patch_blocks]
        return BackboneOutput(
            tf.concat([last[:, 0], tf.reduce_mean(last[:, 1:], axis=1)], axis=1),
            tf.reshape(
                tf.concat(directions, -1), (-1, *patches.shape[1:3], len(directions) * width)
            ),
        )

    def _block(self, x: tf.Tensor, name: str, tokens: int) -> tf.Tensor:
        seen = self._attend(self._norm(x, f"{name}.norm1"), f"{name}.attention", tokens)
        x += self.weight(f"{name}.layer_scale1.lambda1") * seen
        hidden = _gelu(self._dense(self._norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
        mixed = self._dense(hidden, f"{name}.mlp.fc2")
        return x + self.weight(f"{name}.layer_scale2.lambda1") * mixed

    def _attend(self, x: tf.Tensor, name: str, tokens: int) -> tf.Tensor:
        size = x.shape[1] // self.heads

        def by_head(role: str) -> tf.Tensor:
            flat = self._dense(x, f"{name}.attention.{role}")
            return tf.transpose(tf.reshape(flat, (-1, tokens, self.heads, size)), (0, 2, 1, 3))

        scores = tf.matmul(by_head("query") / math.sqrt(size), by_head("key"), transpose_b=True)
        mixed = tf.transpose(tf.nn.softmax(scores) @ by_head("value"), (0, 2, 1, 3))
        return self._dense(tf.reshape(mixed, (-1, x.shape[1])), f"{name}.output.dense")

    def _dense(self, x: tf.Tensor, name: str) -> tf.Tensor:
        product = tf.matmul(x, self.weight(f"{name}.weight"), transpose_b=True)
        return tf.nn.bias_add(product, self.weight(f"{name}.bias"))

    def _norm(self, x: tf.Tensor, name: str) -> tf.Tensor:
        """In the very steps that ONNX Runtime recognises, and fuses into one."""
        centred = x - tf.reduce_mean(x, -1, keepdims=True)
        deviation = tf.sqrt(tf.reduce_mean(tf.pow(centred, 2.0), -1, keepdims=True) + self.epsilon)
        return centred / deviation * self.weight(f"{name}.weight") + self.weight(f"{name}.bias")

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "heads": self.heads,
            "depth": self.depth,
            "patch_blocks": list(self.patch_blocks),
            "epsilon": self.epsilon,
            "precision": self.precision,
        }


def _gelu(x: tf.Tensor) -> tf.Tensor:
    """In the very steps that both ONNX Runtime and LiteRT fuse into one. LiteRT has no erf."""
    return (x * 0.5) * (tf.math.erf(x / math.sqrt(2)) + 1)


def _positions(published: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Resamples the patches' position embeddings, which follow the class token's."""
    side = math.isqrt(len(published) - 1)
    grid = published[1:].reshape(side, side, -1)
    grid = np.einsum(
        "ri,cj,ijw->rcw", _cubic(side, rows), _cubic(side, columns), grid, optimize=True
    )
    return np.concatenate([published[:1], grid.reshape(rows * columns, -1)], dtype=np.float32)


def _cubic(source: int, target: int) -> np.ndarray:
    """The [target, source] matrix of PyTorch's bicubic resampling, whose a is -0.75."""
    centres = (np.arange(target) + 0.5) * source / target - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    t = np.abs(taps - centres[:, None])
    weights = np.where(t <= 1, (1.25 * t - 2.25) * t * t + 1, -0.75 * (((t - 5) * t + 8) * t - 4))
    return np.einsum("tk,tks->ts", weights, np.eye(source)[taps.clip(0, source - 1).astype(int)])
