"""Photographs, which reach the networks as a frozen backbone's features."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data import photos
from prob_psenn_tf.data.formats import Source
from prob_psenn_tf.data.photos import PhotoFiles
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.inputs.kind import Kind, with_shape


@dataclasses.dataclass(frozen=True, eq=False)
class Photos(Kind):
    """A batch of features, each of `features_shape`, is taken in place of their images."""

    embed: Embedder
    features_shape: tuple[int, ...]

    def request(self) -> Request:
        return Request(self.image_shape[:2], 3, reading=self.reading, crop=True)

    def read(self, source: Source, ink: bool | None = None) -> np.ndarray:
        return photos.Frame(self.image_shape[:2], self._reading(ink))(source)

    def of_files(self, paths: Sequence[Path]) -> Any:
        return photos.of(paths, self.image_shape[:2], self.reading)

    def resized(self, pixels: tf.Tensor) -> tf.Tensor:
        size, own = self.image_shape[:2], tf.cast(tf.shape(pixels)[:2], tf.float32)
        scale = size / own if self.reading.version > 1 else tf.fill([2], tf.reduce_max(size / own))
        return tf.raw_ops.ScaleAndTranslate(
            images=pixels[None],
            size=size,
            scale=scale,
            translation=(size - scale * own) / 2,
            kernel_type="keyscubic",
        )[0]

    def prepared(self, images: Any) -> np.ndarray:
        return self.embed.features(images)

    def batch(self, images: Any) -> Any:
        is_cached = isinstance(images, PhotoFiles) and images.image_shape == self.shape
        return self.embed.features(images) if is_cached else super().batch(images)

    def shaped(self, x: Any) -> Any:
        return with_shape(x, self.features_shape if self._are_features(x) else self.shape)

    def to_network(self, x: tf.Tensor) -> tf.Tensor:
        return x if self._are_features(x) else tf.cast(self.embed.backbone(x), tf.float32)

    def from_network(self, x: tf.Tensor) -> tf.Tensor:
        return x

    def check_scale(self, images: Any) -> None:
        if not self._are_features(np.asarray(images[:1])):
            super().check_scale(images)

    def _are_features(self, x: Any) -> bool:
        return len(x.shape) == 1 + len(self.features_shape)
