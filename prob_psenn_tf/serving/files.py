"""Prepares encoded PNG and JPEG files inside a graph, as `data/images.py` does with Pillow."""

from typing import Any

import numpy as np
import tensorflow as tf

_GREY = np.array([[0.299], [0.587], [0.114]], np.float32)

# EXIF's entry for the orientation, up to its value, in each byte order.
_ORIENTATION = (b"\x01\x12\x00\x03\x00\x00\x00\x01\x00", b"\x12\x01\x03\x00\x01\x00\x00\x00")
_SEARCHED_BYTES = 2**14


def prepare(model: Any, files: tf.Tensor) -> tf.Tensor:
    """[B] files' contents -> the batch that `model` takes."""
    height, width, channels = model.image_shape

    def one(content: tf.Tensor) -> tf.Tensor:
        head = tf.io.decode_raw(content, tf.uint8, fixed_length=_SEARCHED_BYTES)
        pixels = _upright(_decoded(content, head, model.reading.ranges), head)
        if model.backbone is None:
            pixels = tf.image.resize(pixels, (height, width), antialias=True)
        else:
            pixels = _cropped(pixels, (height, width))
        pixels = tf.round(tf.clip_by_value(pixels, 0, 255))
        return tf.round(pixels @ _GREY) if channels == 1 else pixels

    pixels = tf.map_fn(one, files, fn_output_signature=tf.TensorSpec((height, width, channels)))
    black, white = model.value_range or model.network_range
    return black + pixels * ((white - black) / 255)


def _decoded(content: tf.Tensor, head: tf.Tensor, ranges: Any) -> tf.Tensor:
    """[H, W, 3], 0 to 255."""
    known = {"8-bit": (0, 255), "integer": (0, 65535)} | {kind: r for kind, *r in ranges}

    def scaled(values: tf.Tensor, kind: str) -> tf.Tensor:
        low, high = known[kind]
        return tf.round(tf.clip_by_value((values - low) * (255 / (high - low)), 0, 255))

    def jpeg() -> tf.Tensor:
        pixels = tf.io.decode_jpeg(content, 3, dct_method="INTEGER_ACCURATE")
        return scaled(tf.cast(pixels, tf.float32), "8-bit")

    def png() -> tf.Tensor:
        pixels = tf.cast(tf.io.decode_png(content, 4, tf.uint16), tf.float32)
        paint, opacity = pixels[..., :3] / 257, pixels[..., 3:] / 65535
        on_white = paint * opacity + 255 * (1 - opacity)
        all_white = (tf.reduce_min(on_white) >= 239) & (tf.reduce_max(opacity) > 0)
        flat = scaled(tf.where(all_white, paint * opacity, on_white), "8-bit")
        deep_grey = tf.reduce_all(head[24:26] == [16, 0])
        return tf.where(deep_grey, scaled(pixels[..., :3], "integer"), flat)

    return tf.cond(tf.io.is_jpeg(content), jpeg, png)


def _upright(pixels: tf.Tensor, head: tf.Tensor) -> tf.Tensor:
    orientation = tf.constant(1, tf.uint8)
    windows = tf.signal.frame(head, 10, 1)
    for entry in _ORIENTATION:
        found = tf.reduce_all(windows[:, : len(entry)] == list(entry), axis=1)
        orientation = tf.concat([windows[found][:, len(entry)], [orientation]], axis=0)[0]

    def among(*values: int) -> tf.Tensor:
        return tf.reduce_any(orientation == values)

    turned = tf.cond(among(5, 6, 7, 8), lambda: tf.transpose(pixels, (1, 0, 2)), lambda: pixels)
    return tf.reverse(turned, tf.where([among(3, 4, 7, 8), among(2, 3, 6, 7)])[:, 0])


def _cropped(pixels: tf.Tensor, size: tuple[int, int]) -> tf.Tensor:
    own = tf.cast(tf.shape(pixels)[:2], tf.float32)
    scale = tf.reduce_max(size / own)
    return tf.raw_ops.ScaleAndTranslate(
        images=pixels[None],
        size=size,
        scale=[scale, scale],
        translation=(size - scale * own) / 2,
        kernel_type="keyscubic",
    )[0]
