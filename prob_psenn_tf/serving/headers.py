"""Reads what a PNG or a JPEG says of itself, inside a graph. A damaged header fails its ops."""

import dataclasses
from collections.abc import Callable

import tensorflow as tf

PNG, JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"

_START_OF_SCAN = 0xFFDA
_XMP = rb'(?s)^\C*?tiff:Orientation(?:="|>)([0-9])\C*$'


@dataclasses.dataclass(frozen=True)
class Chunks:
    """A file's chunks or segments: each one's type or marker, and its content."""

    kinds: tf.Tensor
    contents: tf.Tensor

    def first(self, kind: bytes, prefix: bytes = b"") -> tf.Tensor:
        """What follows `prefix` in the first chunk of `kind` that has it. Empty if none has."""
        found = self.contents[(self.kinds == kind) & starts_with(self.contents, prefix)]
        return tf.concat([tf.strings.substr(found, len(prefix), -1), [""]], axis=0)[0]


def starts_with(text: tf.Tensor, prefix: bytes) -> tf.Tensor:
    return tf.strings.substr(text, 0, len(prefix)) == prefix


def numbers(text: tf.Tensor, starts: tf.Tensor, size: int, big: tf.Tensor = True) -> tf.Tensor:
    """The unsigned integers of `size` bytes at some places, by default big-endian."""
    digits = tf.io.decode_raw(_pieces(text, starts, size), tf.uint8, fixed_length=size)
    values = 256 ** tf.range(size)
    return tf.reduce_sum(tf.cast(digits, tf.int32) * tf.where(big, values[::-1], values), -1)


def png_chunks(content: tf.Tensor) -> Chunks:
    starts = _walk(
        8,
        lambda at: _pieces(content, at + 4, 4) != "IEND",
        lambda at: 12 + numbers(content, at, 4),
    )
    sizes = numbers(content, starts, 4)
    return Chunks(_pieces(content, starts + 4, 4), _pieces(content, starts + 8, sizes))


def jpeg_segments(content: tf.Tensor) -> Chunks:
    """Those before the pixels."""

    def step(at: tf.Tensor) -> tf.Tensor:
        is_segment = (numbers(content, at, 1) == 0xFF) & (numbers(content, at + 1, 1) != 0xFF)
        return tf.where(is_segment, 2 + numbers(content, at + 2, 2), 1)

    starts = _walk(2, lambda at: numbers(content, at, 2) != _START_OF_SCAN, step)
    starts = starts[step(starts) > 1]
    sizes = numbers(content, starts + 2, 2) - 2
    return Chunks(_pieces(content, starts + 1, 1), _pieces(content, starts + 4, sizes))


def orientation(exif: tf.Tensor, xmp: tf.Tensor) -> tf.Tensor:
    """As Pillow finds it: in EXIF's first directory, never the thumbnail's, or else in XMP."""

    def in_exif() -> tf.Tensor:
        big = starts_with(exif, b"MM")
        directory = numbers(exif, tf.constant(4), 4, big)
        entries = directory + 2 + 12 * tf.range(numbers(exif, directory, 2, big))
        entries = entries[numbers(exif, entries, 2, big) == 0x0112]
        is_long = numbers(exif, entries + 2, 2, big) == 4
        return tf.where(is_long, *(numbers(exif, entries + 8, size, big) for size in (4, 2)))

    digit = tf.where(
        tf.strings.regex_full_match(xmp, _XMP), tf.strings.regex_replace(xmp, _XMP, r"\1"), "1"
    )
    found = tf.cond(exif != "", in_exif, lambda: tf.zeros(0, tf.int32))
    return tf.concat([found, [tf.strings.to_number(digit, tf.int32)]], axis=0)[0]


def _pieces(text: tf.Tensor, starts: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
    return tf.strings.substr(text, starts, sizes + 0 * starts)


def _walk(
    start: int, goes_on: Callable[[tf.Tensor], tf.Tensor], step: Callable[[tf.Tensor], tf.Tensor]
) -> tf.Tensor:
    """The places that are visited. Each step is forward, so that no file can make it loop."""
    return tf.while_loop(
        lambda at, _: goes_on(at),
        lambda at, seen: (at + tf.maximum(step(at), 1), seen.write(seen.size(), at)),
        (tf.constant(start), tf.TensorArray(tf.int32, 0, dynamic_size=True, element_shape=())),
    )[1].stack()


def only_if(condition: tf.Tensor, value: tf.Tensor) -> tf.Tensor:
    with tf.control_dependencies([tf.debugging.Assert(condition, ["The file is set aside."])]):
        return tf.identity(value)
