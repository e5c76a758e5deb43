"""Turns an image, however it was saved, into uint8 pixels of the size that a model works at."""

import collections
import functools
import io
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageCms, ImageOps

from prob_psenn_tf.data.images import formats, ink, scale
from prob_psenn_tf.data.images.formats import Source
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.errors import InputError

MAX_DATASET_BYTES = 4 * 2**30
MAX_SIDE, DEFAULT_MAX_SIDE = 512, 64
SKETCH = (32, 32)
"""The size at which images are told apart, and copies found."""

DECODED_SIDE = 448
"""A large JPEG is decoded at a half, a quarter or an eighth, if its sides keep this many pixels."""

_STRAY_COLOUR = 2  # What lossy compression leaves in a grey image.

Size = tuple[int, int]
"""(height, width)"""


class Header(NamedTuple):
    """An image's upright size, the most channels that it can need, and its kind of number."""

    size: Size
    channels: int
    kind: str = "8-bit"
    extremes: tuple[float, float] | None = None


def peek(source: Source | np.ndarray) -> Header:
    with formats.opened(source) as picture:
        if not isinstance(image := picture.image, np.ndarray):
            return Header(picture.size, 1 if image.mode in ("1", "L", "LA") else 3)
        (low, high), *_ = scale.extremes_of(image[None])
        return Header(
            picture.size, min(3, np.atleast_3d(image).shape[2]), scale.kind_of(image), (low, high)
        )


def read(
    source: Source | np.ndarray, size: Size, channels: int | None, reading: Reading = Reading()
) -> np.ndarray:
    """Returns an image as a viewer shows it, stretched to `size`: [H, W, C] uint8.

    With `channels=None`, C is 1 if no pixel has colour, whatever the image's mode, and else 3.
    """
    return read_at(source, [(size, channels)], reading)[0]


def read_at(
    source: Source | np.ndarray, shapes: Sequence[tuple[Size, int | None]], reading: Reading
) -> list[np.ndarray]:
    """As `read`, at several sizes from one decoding."""
    image = flat(source, reading)
    return [resized(image, size, channels, reading) for size, channels in shapes]


def resized(image: Image.Image, size: Size, channels: int | None, reading: Reading) -> np.ndarray:
    image = ink.prepare(image, size) if reading.ink else image
    pixels = np.array(image := image.resize(size[::-1], Image.Resampling.BILINEAR))
    if channels == 1 or np.abs(pixels - np.int16(pixels[..., [1, 2, 0]])).max() <= _STRAY_COLOUR:
        return np.array(image.convert("L"))[..., None].repeat(channels or 1, axis=-1)
    return pixels


def framed(image: Image.Image, size: Size, reading: Reading) -> np.ndarray:
    """As `resized`, but resampled as the backbones' training images were."""
    image = ink.prepare(image, size) if reading.ink else image
    fit = ImageOps.fit if reading.decoding.resize == "centre_crop" else Image.Image.resize
    return np.array(fit(image, size[::-1], Image.Resampling.BICUBIC))


def flat(source: Source | np.ndarray, reading: Reading) -> Image.Image:
    """Upright, 8-bit sRGB. Transparency is flattened onto white, or black if all paint is white."""
    with formats.opened(source) as picture:
        image, is_scaled = picture.image, isinstance(picture.image, np.ndarray)
        if isinstance(image, np.ndarray):
            pixels = reading.to_uint8(image)
            image = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
        elif reading.decoding.draft_jpegs and image is not source:
            image.draft(None, (DECODED_SIDE, DECODED_SIDE))
        if picture.profile and reading.decoding.colour_profiles:
            image = _in_srgb(image, picture.profile)
        if image.has_transparency_data:
            paint = image.convert("RGBA")
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), paint)
            if np.asarray(image).min() >= 255 - 8 * _STRAY_COLOUR and paint.getbbox():
                image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), paint)
        image = image.convert("RGB")
        if reading.range_of("8-bit") and not is_scaled:
            image = Image.fromarray(reading.to_uint8(np.asarray(image)))
        return picture.upright(image)


def _in_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    mode = {"CMYK": "CMYK", "1": "L", "L": "L", "LA": "L"}.get(image.mode, "RGB")
    if (transform := _transform(profile, mode)) is None:
        return image
    paint = image.convert("RGBA") if image.has_transparency_data else None
    result = transform.apply((paint or image).convert(mode))
    if paint:
        result.putalpha(paint.getchannel("A"))
    return result


@functools.lru_cache(16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """`None` for a profile that is damaged or for other colours, which viewers ignore too."""
    try:
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(own, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None


def as_pil(pixels: np.ndarray) -> Image.Image:
    """Of [H, W] or [H, W, C] values, 0 to 255."""
    pixels = np.atleast_3d(pixels)
    if pixels.dtype != np.uint8:
        pixels = pixels.clip(0, 255).round().astype(np.uint8)
    return Image.fromarray(pixels if pixels.shape[-1] == 3 else pixels[..., 0])


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """Of [..., H, W, C] images, with `sigma` in pixels."""
    from scipy.ndimage import gaussian_filter  # Slow to import, and not needed to predict.

    return gaussian_filter(np.float32(image), sigma, axes=(-3, -2))


def working_size(requested: int | Size | None, sizes: Iterable[Size]) -> Size:
    """The requested size, or else the commonest one, shrunk to at most 64 a side."""
    if requested is None:
        counts = collections.Counter(sizes)
        height, width = max(counts, key=lambda size: (counts[size], size))
        factor = min(1, DEFAULT_MAX_SIDE / max(height, width))
        return max(1, round(height * factor)), max(1, round(width * factor))
    height, width = (int(side) for side in np.broadcast_to(requested, 2))
    if min(height, width) < 1 or max(height, width) > MAX_SIDE:
        raise InputError(f"`image_size` must be 1 to {MAX_SIDE} a side, not {height}x{width}.")
    return height, width


def check_dataset_size(count: int, size: Size, channels: int) -> None:
    needed = count * math.prod(size) * channels
    if needed > MAX_DATASET_BYTES:
        raise InputError(
            f"{count:,} images of {size[0]}x{size[1]}x{channels} take {needed / 2**30:.1f} GiB; "
            f"the limit is {MAX_DATASET_BYTES / 2**30:g}. "
            'Lower `image_size`, use fewer images, or use `preset="photos"`.'
        )
