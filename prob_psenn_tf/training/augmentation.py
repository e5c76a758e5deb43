"""Elastic deformation (Simard et al., 2003) inside the TensorFlow graph, and a fading variant."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import checks


@keras.saving.register_keras_serializable("prob_psenn_tf")
class ElasticDeformation(keras.layers.Layer):
    """Moves the pixels of each training image along a smooth random field of its own.

    Takes and returns [B, H, W, C] images in which black is 0. Outside training it does nothing.

    Args:
        sigma: The width, in pixels, of the Gaussian that blurs the U(-1, 1) noise.
        alpha: The factor from blurred noise to displacement in pixels.
        seed: Seeds the noise.

    Examples:
        >>> pp.ElasticDeformation(alpha=10)(images / 255, training=True).shape
        TensorShape([8, 28, 28, 1])
    """

    def __init__(
        self, sigma: float = 4.0, alpha: float = 20.0, seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})
        checks.at_least(0.1, sigma=sigma)
        checks.at_least(0, alpha=alpha)
        self.sigma, self.alpha, self.seed = sigma, alpha, seed
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.built = True

    def call(self, images: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training:
            return images
        shape = (2, tf.shape(images)[0], *images.shape[1:3])
        noise = keras.random.uniform(shape, -1, 1, seed=self.seed_generator)
        return deform(tf.cast(images, noise.dtype), noise, self.sigma, self.alpha)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "sigma": self.sigma, "alpha": self.alpha, "seed": self.seed}


@keras.saving.register_keras_serializable("prob_psenn_tf")
class FadingDistortion(keras.layers.Layer):
    """Deforms and shifts training images, ever fewer of them as the run nears its end.

    So a model first learns to ignore distortions, and then the fine textures that they blur. What
    moves into view takes the batch's median corner colour, or prototypes would get black frames.

    Args:
        steps: The length of the run. The layer counts its calls in training.
        degraded: The share of images that are blurred, and the share that get noise. These do not
            fade, or the model would forget them.
    """

    SIGMA, ALPHA = 4.0, 25.0
    SHIFT = 2
    """The most whole pixels that an image moves along each axis."""
    FADE = 0.7
    """Over this last part of the run, the share of distorted images falls from 1 to 0."""

    BLUR, NOISE = 2.0, 0.4
    """The largest standard deviations: in pixels, and as a share of white less black."""

    def __init__(self, steps: int, degraded: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})
        self.steps, self.degraded = steps, degraded
        self.done = self.add_weight(name="done", shape=(), initializer="zeros", trainable=False)
        self.seed_generator = keras.random.SeedGenerator()
        self.built = True

    def call(self, images: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training:
            return images
        share = (1 - self.done / self.steps) / self.FADE
        self.done.assign_add(1.0)
        count, seed = tf.shape(images)[0], self.seed_generator
        chosen = tf.cast(keras.random.uniform((count, 1, 1), seed=seed) < share, images.dtype)
        noise = keras.random.uniform((2, count, *images.shape[1:3]), -1, 1, seed=seed)
        shift = tf.floor(
            keras.random.uniform((2, count, 1, 1), -self.SHIFT, self.SHIFT + 1, seed=seed)
        )
        fill = tf.sort(images[:, 0, 0], axis=0)[count // 2]
        moved = fill + deform(images - fill, chosen * noise, self.SIGMA, self.ALPHA, chosen * shift)
        return self._blurred_and_noisy(moved) if self.degraded else moved

    def _blurred_and_noisy(self, images: tf.Tensor) -> tf.Tensor:
        count, seed = tf.shape(images)[0], self.seed_generator
        is_chosen = keras.random.uniform((2, count), seed=seed) < self.degraded
        strengths = tf.where(is_chosen, keras.random.uniform((2, count), seed=seed), 0.0)
        images = blur(images, self.BLUR * strengths[0])
        deviations = self.NOISE * strengths[1, :, None, None, None]
        noise = deviations * keras.random.normal(tf.shape(images), seed=seed)
        return tf.clip_by_value(images + noise, 0, 1)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "steps": self.steps, "degraded": self.degraded}


@tf.function(
    jit_compile=True, autograph=False
)  # XLA fuses the gathers and the arithmetic into one pass.
def deform(
    images: tf.Tensor, noise: tf.Tensor, sigma: float, alpha: float, shift: tf.Tensor | None = None
) -> tf.Tensor:
    """Deforms [B, H, W, C] images by [2, B, H, W] noise: one field for rows, one for columns.

    `shift`, [2, B, 1, 1], is added to the fields.
    """
    _, height, width, _ = images.shape
    across = tf.tensordot(noise, alpha * _blur_matrix(width, sigma), [[3], [0]])  # [2, B, H, W]
    fields = tf.matmul(_blur_matrix(height, sigma), across)
    down, right = tf.unstack(fields if shift is None else fields + shift, num=2)
    rows = down + np.arange(height, dtype=np.float32)[:, None]
    columns = right + np.arange(width, dtype=np.float32)
    return _sample_bilinear(images, rows, columns)


def blur(images: tf.Tensor, deviations: tf.Tensor) -> tf.Tensor:
    """Blurs each of [B, H, W, C] images by a Gaussian of its own [B] deviation, which may be 0."""

    def matrices(size: int) -> tf.Tensor:
        offsets = np.subtract.outer(np.arange(size), np.arange(size)).astype(np.float32)
        scaled = offsets / tf.maximum(deviations, 0.01)[:, None, None]
        return tf.nn.softmax(-0.5 * tf.square(scaled))  # [B, size, size]; each row sums to 1.

    _, height, width, _ = images.shape
    down = tf.einsum("bih,bhwc->biwc", matrices(height), images)
    return tf.einsum("bjw,biwc->bijc", matrices(width), down)


def _blur_matrix(size: int, sigma: float) -> np.ndarray:
    """The symmetric matrix of a Gaussian blur, cut off at 4 sigma, with zeros outside the image."""
    radius = int(4 * sigma + 0.5)
    offsets = np.subtract.outer(np.arange(size), np.arange(size))
    total = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2).sum()
    kernel = np.exp(-0.5 * (offsets / sigma) ** 2) * (np.abs(offsets) <= radius) / total
    return kernel.astype(np.float32)


def _sample_bilinear(images: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    """Reads each image at its [H, W] fractional positions. Outside, it is black."""
    _, height, width, channels = images.shape
    padded = tf.pad(images, [[0, 0], [1, 2], [1, 2], [0, 0]])
    pixels = tf.reshape(padded, (-1, channels))
    stride = width + 3

    rows = tf.clip_by_value(rows + 1, 0, height + 1)
    columns = tf.clip_by_value(columns + 1, 0, width + 1)
    top, left = tf.floor(rows), tf.floor(columns)
    starts = tf.range(tf.shape(images)[0])[:, None, None] * ((height + 3) * stride)
    corner = starts + tf.cast(top * stride + left, tf.int32)  # [B, H, W]

    def between(offset: int) -> tf.Tensor:
        first, second = tf.gather(pixels, corner + offset), tf.gather(pixels, corner + (offset + 1))
        return first + (columns - left)[..., None] * (second - first)

    upper, lower = between(0), between(stride)
    return upper + (rows - top)[..., None] * (lower - upper)
