"""Prepares encoded PNG and JPEG files inside a graph, as `data/images.py` does with Pillow."""

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data.images import formats, scale
from prob_psenn_tf.data.readers import rescale
from prob_psenn_tf.inputs import Kind
from prob_psenn_tf.serving import headers, profiles
from prob_psenn_tf.serving.headers import only_if

_GREY = np.array([0.299, 0.587, 0.114], np.float32)
_ICC = b"ICC_PROFILE\0"


def prepare(kind: Kind, files: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """[B] files' contents -> a batch, and their [B, 2] own sizes.

    A file that cannot be read as `predict` would is all NaN.
    """

    def one(place: tf.Tensor, content: tf.Tensor) -> tuple[tf.Tensor, ...]:
        pixels = tf.cond(
            headers.starts_with(content, headers.JPEG),
            lambda: _jpeg(content, kind.reading),
            lambda: _png(content, kind.reading),
        )
        size = tf.shape(pixels)[:2]
        pixels = tf.round(tf.clip_by_value(kind.resized(pixels), 0, 255))
        if kind.image_shape[2] == 1:
            pixels = tf.round(tf.reduce_sum(pixels * _GREY, axis=-1))
        return place, tf.reshape(pixels, kind.shape), size

    # Only a dataset can go on past an op that fails. Its blank makes sure that it has a batch.
    count = tf.size(files, tf.int64)
    read = tf.data.Dataset.from_tensor_slices(files).enumerate().map(one).ignore_errors()
    blank = tf.data.Dataset.from_tensors((count, tf.zeros(kind.shape), tf.zeros(2, tf.int32)))
    places, pixels, sizes = read.concatenate(blank).batch(count + 1).get_single_element()
    unread = tf.fill((tf.size(files) + 1, *kind.shape), np.nan)
    batch = tf.tensor_scatter_nd_update(unread, places[:, None], pixels)[:-1]
    sizes = tf.scatter_nd(places[:, None], sizes, (count + 1, 2))[:-1]
    return rescale(batch, (0, 255), kind.own_range), sizes


def _jpeg(content: tf.Tensor, reading: scale.Reading) -> tf.Tensor:
    segments, size = headers.jpeg_segments(content), tf.image.extract_jpeg_shape(content)[:2]
    content = only_if(_fits(size), content)
    pixels = tf.cast(tf.io.decode_jpeg(content, 3, dct_method="INTEGER_ACCURATE"), tf.float32)
    xmp = segments.first(b"\xe1", b"http://ns.adobe.com/xap/1.0/\0")
    turn = headers.orientation(segments.first(b"\xe1", b"Exif\0\0"), xmp)
    if reading.decoding.colour_profiles:
        parts = segments.contents[headers.starts_with(segments.contents, _ICC)]
        profile = tf.strings.reduce_join(tf.strings.substr(parts, len(_ICC) + 2, -1))
        pixels = profiles.in_srgb(pixels, profile)
    return _upright(_bytes(pixels, reading), turn)


def _png(content: tf.Tensor, reading: scale.Reading) -> tf.Tensor:
    chunks = headers.png_chunks(
        content := only_if(headers.starts_with(content, headers.PNG), content)
    )
    depth, colours = tf.unstack(headers.numbers(content, tf.constant([24, 25]), 1), 2)
    has_key, has_alpha = chunks.first(b"tRNS") != "", colours >= 4
    xmp = chunks.first(b"iTXt", b"XML:com.adobe.xmp\0")
    unread = (
        ~_fits(headers.numbers(content, tf.constant([16, 20]), 4))
        | (has_key & (colours == 0) & (depth < 8))  # Pillow and libpng disagree on its scale.
        | headers.starts_with(xmp, b"\1")  # It is compressed.
        | tf.reduce_any(headers.starts_with(chunks.contents, b"Raw profile type exif"))
    )
    values = tf.cast(tf.io.decode_png(only_if(~unread, content), 4, tf.uint16), tf.float32)
    # Without transparency, TensorFlow makes the alpha of a file of few bits 1, 3 or 15.
    is_opaque = ~(has_alpha | (has_key & (depth < 16))) | (tf.reduce_min(values[..., 3]) == 65535)

    def in_srgb(pixels: tf.Tensor) -> tf.Tensor:
        packed = tf.strings.regex_replace(chunks.first(b"iCCP"), r"^\C*?\x00\x00", "")
        profile = tf.cond(
            packed == "", lambda: packed, lambda: tf.io.decode_compressed(packed, "ZLIB")
        )
        return profiles.in_srgb(pixels, profile) if reading.decoding.colour_profiles else pixels

    def flattened() -> tf.Tensor:
        paint, opacity = (
            in_srgb(values[..., :3] // 256),
            tf.where(is_opaque, 1.0, values[..., 3:] // 256 / 255),
        )
        on_white = paint * opacity + 255 * (1 - opacity)
        all_white = (tf.reduce_min(on_white) >= 239) & (tf.reduce_max(opacity) > 0)
        return _bytes(tf.round(tf.where(all_white, paint * opacity, on_white)), reading)

    pixels = tf.cond(
        (depth == 16) & is_opaque, lambda: in_srgb(_deep(values[..., :3], reading)), flattened
    )
    return _upright(pixels, headers.orientation(chunks.first(b"eXIf"), xmp))


def _bytes(pixels: tf.Tensor, reading: scale.Reading) -> tf.Tensor:
    return _scaled(pixels, reading.range_of("8-bit") or (0, 255))


def _deep(pixels: tf.Tensor, reading: scale.Reading) -> tf.Tensor:
    """As `Reading.to_uint8`."""
    high = tf.reduce_max(pixels)
    if settled := reading.range_of("integer"):
        fits = (settled not in scale.NARROW) | (high <= 4 * settled[1])
        return _scaled(only_if(fits, pixels), settled)
    whites = tf.constant(scale.WHITES["integer"], tf.float32)
    white = whites[whites >= high][0]
    return _scaled(only_if((white == 1) | (high >= white / 4), pixels), (0, white))


def _scaled(values: tf.Tensor, black_and_white: tuple[float, float]) -> tf.Tensor:
    return tf.round(tf.clip_by_value(rescale(values, black_and_white, (0, 255)), 0, 255))


def _upright(pixels: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    def among(*values: int) -> tf.Tensor:
        return tf.reduce_any(orientation == values)

    turned = tf.cond(among(5, 6, 7, 8), lambda: tf.transpose(pixels, (1, 0, 2)), lambda: pixels)
    return tf.reverse(turned, tf.where([among(3, 4, 7, 8), among(2, 3, 6, 7)])[:, 0])


def _fits(size: tf.Tensor) -> tf.Tensor:
    sides = tf.cast(size, tf.int64)
    is_thin = tf.reduce_max(sides) > formats.MAX_FILE_SIDE
    return ~is_thin & (tf.reduce_prod(sides) <= formats.MAX_FILE_PIXELS)
