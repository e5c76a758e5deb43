"""Photographs, which reach the networks as a frozen backbone's features."""

import dataclasses
from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.readers import NOT_FINITE, PhotoReader
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.embedding import Embedder, as_network_input
from prob_psenn_tf.inputs.kind import Kind, with_shape

BACKBONE = "frozen_backbone"
"""What the names of the backbone's ops have in them, in a model's graph."""


@dataclasses.dataclass(frozen=True, eq=False)
class Photos(PhotoReader, Kind):
    """A batch of features, each of `features_shape`, is taken in place of their images."""

    embed: Embedder
    features_shape: tuple[int, ...]

    def request(self) -> Request:
        return Request(self.image_shape[:2], 3, reading=self.reading, crop=True)

    def resized(self, pixels: tf.Tensor) -> tf.Tensor:
        size, own = self.image_shape[:2], tf.cast(tf.shape(pixels)[:2], tf.float32)
        scale = size / own
        if self.reading.decoding.resize == "centre_crop":
            scale = tf.fill([2], tf.reduce_max(scale))
        return tf.raw_ops.ScaleAndTranslate(
            images=pixels[None],
            size=size,
            scale=scale,
            translation=(size - scale * own) / 2,
            kernel_type="keyscubic",
        )[0]

    def prepared(self, images: Any) -> Any:
        return self.embed(images)

    def batch(self, images: Any) -> Any:
        """Embeds what it can now, which is faster than the backbone is within a model's graph."""
        images = self.listed(images)
        images = np.asarray(images) if isinstance(images, list | tuple) else images
        is_one = isinstance(images, np.ndarray) and images.ndim == len(self.shape)
        if is_one and images.shape[1:] != self.features_shape:
            raise InputError(
                f"Expected a batch of inputs of shape {self.shape}. Received shape {images.shape}. "
                "For one image of any size, pass its file or a PIL image."
            )
        if not isinstance(images, np.ndarray | LazyImages) or images.shape[1:] != self.shape:
            return images
        if isinstance(images, np.ndarray) and not np.isfinite(images).all():
            raise InputError(NOT_FINITE)
        return self.embed(images)

    def shaped(self, x: Any) -> Any:
        """An array of images is embedded here, so that it gets the backbone's own precision."""
        if self._are_features(x):
            return with_shape(x, self.features_shape)
        x = with_shape(x, self.shape)
        return np.asarray(self.embed(x)) if isinstance(x, np.ndarray) else x

    def to_network(self, x: tf.Tensor) -> tf.Tensor:
        if self._are_features(x):
            return x
        embed = self.embed
        with tf.name_scope(BACKBONE):
            return as_network_input(embed.backbone.extract(x), embed.patches, embed.whole_row)

    def from_network(self, x: tf.Tensor) -> tf.Tensor:
        return x

    def check_scale(self, images: Any) -> None:
        if not self._are_features(np.asarray(images[:1])):
            super().check_scale(images)

    def _are_features(self, x: Any) -> bool:
        return len(x.shape) == 1 + len(self.features_shape)
