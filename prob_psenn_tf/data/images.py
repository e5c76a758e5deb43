"""Turns an image, however it was saved, into uint8 pixels of the size that a model works at."""

import collections
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps

from prob_psenn_tf.data import formats, ink, scale
from prob_psenn_tf.data.formats import Source
from prob_psenn_tf.data.scale import Reading
from prob_psenn_tf.errors import InputError

MAX_DATASET_BYTES = 4 * 2**30
MAX_SIDE, DEFAULT_MAX_SIDE = 512, 64

_STRAY_COLOUR = 2  # What lossy compression leaves in a grey image.

Size = tuple[int, int]
"""(height, width)"""


class Header(NamedTuple):
    """A file's upright size, the most channels that it can need, and its kind of number."""

    size: Size
    channels: int
    kind: str = "8-bit"
    extremes: tuple[float, float] = (0, 255)


def read(
    source: Source, size: Size, channels: int | None, reading: Reading = Reading()
) -> np.ndarray:
    """Returns a file or a PIL image as a viewer shows it, at `size`: [H, W, C]. See `conform`."""
    with formats.opened(source) as image:
        return conform(formats.upright(image), size, channels, reading)


def read_cropped(
    source: Source | np.ndarray, size: Size, reading: Reading = Reading()
) -> np.ndarray:
    """As `read`, but scaled to cover `size` with its aspect ratio kept, and cut to the centre."""
    if not isinstance(source, np.ndarray):
        with formats.opened(source) as image:
            source = _flat(formats.upright(image), size, reading)
    else:
        source = _flat(source, size, reading)
    return np.array(ImageOps.fit(source, size[::-1], Image.Resampling.BICUBIC))


def peek(path: Source) -> Header:
    """Decodes the pixels only if they are deeper than 8 bits."""
    with formats.opened(path) as image:
        if isinstance(image, np.ndarray) or formats.is_deep(image):
            pixels = np.atleast_3d(np.asarray(formats.upright(image)))
            (low, high), *_ = scale.extremes_of(pixels[None])
            return Header(pixels.shape[:2], pixels.shape[2], scale.kind_of(pixels), (low, high))
        # PNG's own getexif decodes the pixels; TIFF's size is upright already.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        turned = orientation in (5, 6, 7, 8) and image.format != "TIFF"
        size = (image.width, image.height) if turned else (image.height, image.width)
        return Header(size, 1 if Image.getmodebase(image.mode) == "L" else 3)


def conform(
    image: Image.Image | np.ndarray, size: Size, channels: int | None, reading: Reading = Reading()
) -> np.ndarray:
    """Flattens transparency and stretches the image to `size`: [H, W, C] uint8.

    With `channels=None`, C is 1 if no pixel has colour, whatever the image's mode, and else 3.
    """
    image = _flat(image, size, reading).resize(size[::-1], Image.Resampling.BILINEAR)
    if channels != 1 and np.ptp(np.array(image), axis=-1).max() > _STRAY_COLOUR:
        return np.array(image)
    return np.array(image.convert("L"))[..., None].repeat(channels or 1, axis=-1)


def _flat(image: Image.Image | np.ndarray, size: Size, reading: Reading) -> Image.Image:
    """Eight-bit RGB. Transparency is flattened onto white, or onto black if all paint is white."""
    scaled = isinstance(image, np.ndarray)
    if isinstance(image, np.ndarray):
        pixels = reading.to_uint8(image)
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    if image.has_transparency_data:
        paint = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), paint)
        if np.asarray(image).min() >= 255 - 8 * _STRAY_COLOUR and paint.getbbox():
            image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), paint)
    image = image.convert("RGB")
    if reading.ranges and not scaled:
        image = Image.fromarray(reading.to_uint8(np.asarray(image)))
    return ink.prepare(image, size) if reading.ink else image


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


def working_size(
    requested: int | Size | None, sizes: Iterable[Size], longest: int = DEFAULT_MAX_SIDE
) -> Size:
    """The requested size, or else the commonest one, shrunk to fit `longest`."""
    if requested is None:
        counts = collections.Counter(sizes)
        height, width = max(counts, key=lambda size: (counts[size], size))
        factor = min(1, longest / max(height, width))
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
