"""Applies an ICC profile inside a graph.

It must be of the usual sort, with a curve and a colour for each channel. Any other fails its ops.
"""

import numpy as np
import tensorflow as tf

from prob_psenn_tf.serving.headers import numbers, only_if, starts_with

_XYZ_TO_SRGB = np.linalg.inv(
    [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.71410]]
).astype(np.float32)
"""Under the white of ICC's connection space, D50."""


def in_srgb(pixels: tf.Tensor, profile: tf.Tensor) -> tf.Tensor:
    """Of [H, W, 3] whole values, 0 to 255. An empty profile leaves them as they are."""
    return tf.cond(profile == "", lambda: pixels, lambda: _converted(pixels, profile))


def _converted(pixels: tf.Tensor, profile: tf.Tensor) -> tf.Tensor:
    entries = 132 + 12 * tf.range(numbers(profile, tf.constant(128), 4))
    names = tf.strings.substr(profile, entries, 4 + 0 * entries)
    profile = only_if(~tf.reduce_any(names == "A2B0"), profile)  # A table, which takes precedence.

    def tag(name: str) -> tf.Tensor:
        return tf.strings.substr(profile, numbers(profile, entries[names == name][0] + 4, 4), -1)

    def linear(name: str, channel: int) -> tf.Tensor:
        curve = _curve(tag(f"{name}TRC"))  # Little CMS would shift one whose black is not black.
        return tf.gather(only_if(curve[0] < 1e-4, curve), tf.cast(pixels[..., channel], tf.int32))

    def colours() -> tf.Tensor:
        to_xyz = tf.stack([_fixed(tag(f"{name}XYZ"), 8, 3) for name in "rgb"], axis=1)
        light = tf.stack([linear(name, channel) for channel, name in enumerate("rgb")], axis=-1)
        return tf.einsum("hwc,dc->hwd", light, _XYZ_TO_SRGB @ to_xyz)

    is_grey = tf.strings.substr(profile, 16, 4) == "GRAY"
    light = tf.cond(is_grey, lambda: tf.stack([linear("k", 0)] * 3, axis=-1), colours)
    light = tf.clip_by_value(light, 0, 1)
    encoded = tf.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return tf.ensure_shape(tf.round(255 * encoded), (None, None, 3))


def _curve(tag: tf.Tensor) -> tf.Tensor:
    """The light of each of the 256 levels."""
    x = tf.linspace(0.0, 1.0, 256)

    def sampled() -> tf.Tensor:
        count = numbers(tag, tf.constant(8), 4)
        values = tf.cast(numbers(tag, 12 + 2 * tf.range(tf.maximum(count, 2)), 2), tf.float32)
        place = x * tf.cast(tf.size(values) - 1, tf.float32)
        low, high = (
            tf.gather(values, tf.cast(f(place), tf.int32)) for f in (tf.floor, tf.math.ceil)
        )
        table = (low + (high - low) * (place - tf.floor(place))) / 65535
        return tf.where(count > 1, table, x ** tf.where(count == 1, values[0] / 256, 1.0))

    def parametric() -> tf.Tensor:
        kind = numbers(tag, tf.constant(8), 2)
        g, a, b, c, d = tf.unstack(_fixed(only_if((kind == 0) | (kind == 3), tag), 12, 5), 5)
        return tf.where(kind == 0, x**g, tf.where(x < d, c * x, tf.nn.relu(a * x + b) ** g))

    tag += bytes(20)  # So that a short tag at the profile's end can be read as a long one.
    return tf.cond(starts_with(tag, b"para"), parametric, sampled)


def _fixed(tag: tf.Tensor, start: int, count: int) -> tf.Tensor:
    """Signed numbers with 16 bits after the point."""
    return tf.cast(numbers(tag, start + 4 * tf.range(count), 4), tf.float32) / 65536
