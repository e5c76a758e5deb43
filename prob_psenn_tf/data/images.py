"""Turns an image, however it was saved, into uint8 pixels of the size that a model works at."""

import collections
import contextlib
import math
import os
import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import ExifTags, Image, ImageOps

FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "PPM")
EXTENSIONS = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff", ".webp", ".gif"}
EXTENSIONS |= {".ppm", ".pgm"}

MAX_FILE_PIXELS = 80_000_000
MAX_DATASET_BYTES = 4 * 2**30
MAX_SIDE, DEFAULT_MAX_SIDE = 512, 64

_STRAY_COLOUR = 2  # What lossy compression leaves in a grey image.

Size = tuple[int, int]
"""(height, width)"""

Source = str | os.PathLike[str] | Image.Image


def read(source: Source, size: Size, channels: int | None) -> np.ndarray:
    """Returns a file or a PIL image as a viewer shows it, at `size`: [H, W, C]. See `conform`."""
    with _opened(source) as image:
        return conform(ImageOps.exif_transpose(image), size, channels)


def read_cropped(source: Source, size: Size) -> np.ndarray:
    """As `read`, but scaled to cover `size` with its aspect ratio kept, and cut to the centre."""
    with _opened(source) as image:
        upright = _flat(ImageOps.exif_transpose(image))
        return np.array(ImageOps.fit(upright, size[::-1], Image.Resampling.BICUBIC))


def peek(path: str | os.PathLike[str]) -> tuple[Size, int]:
    """Returns the upright size and the most channels that the file can need, from its header."""
    with _opened(path) as image:
        # PNG's own getexif decodes the pixels; TIFF's size is upright already.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        turned = orientation in (5, 6, 7, 8) and image.format != "TIFF"
        size = (image.width, image.height) if turned else (image.height, image.width)
        return size, 1 if Image.getmodebase(image.mode) == "L" else 3


def conform(image: Image.Image, size: Size, channels: int | None) -> np.ndarray:
    """Flattens transparency onto white and stretches the image to `size`: [H, W, C] uint8.

    With `channels=None`, C is 1 if no pixel has colour, whatever the image's mode, and else 3.
    """
    image = _flat(image).resize(size[::-1], Image.Resampling.BILINEAR)
    if channels != 1 and np.ptp(np.array(image), axis=-1).max() > _STRAY_COLOUR:
        return np.array(image)
    return np.array(image.convert("L"))[..., None].repeat(channels or 1, axis=-1)


def _flat(image: Image.Image) -> Image.Image:
    """Eight-bit RGB, with any transparency flattened onto white."""
    if image.mode[0] in "IF":  # Pillow's own conversion would clip these at 255.
        pixels = np.asarray(image)
        white = white_level([pixels]) if image.mode == "F" else 65535
        image = Image.fromarray(to_uint8(pixels, white))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def white_level(arrays: Iterable[np.ndarray]) -> int:
    """Whether the arrays, taken together, run from 0 to 1, to 255 or to 65535."""
    arrays = list(arrays)
    if any(array.dtype.kind not in "buif" for array in arrays):
        raise ValueError("the pixels are not numbers. Save them as uint8")
    extremes = np.array([(array.min(), array.max()) for array in arrays], float)
    low, high = extremes.min(), extremes.max()
    if not np.isfinite(extremes).all():
        raise ValueError("some pixels are NaN or infinite. Replace them, or remove those images")
    whole = all(array.dtype.kind in "ui" for array in arrays)
    for white in (255, 65535) if whole else (1, 255):
        if low >= -white / 1000 and high <= white * 1.001:  # Resampled floats overshoot a little.
            return white
    raise ValueError(f"the pixels run from {low:g} to {high:g}. Scale them to 0-255 or to 0-1")


def to_uint8(pixels: np.ndarray, white: int) -> np.ndarray:
    return np.clip(np.round(pixels.astype(np.float32) * (255 / white)), 0, 255).astype(np.uint8)


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """Of [..., H, W, C] images, with `sigma` in pixels."""
    from scipy.ndimage import gaussian_filter  # Slow to import, and not needed to predict.

    return gaussian_filter(np.float32(image), sigma, axes=(-3, -2))


def working_size(requested: int | Size | None, sizes: Iterable[Size]) -> Size:
    """The requested size, or else the commonest one, shrunk to fit `DEFAULT_MAX_SIDE`."""
    if requested is None:
        counts = collections.Counter(sizes)
        height, width = max(counts, key=lambda size: (counts[size], size))
        scale = min(1, DEFAULT_MAX_SIDE / max(height, width))
        return max(1, round(height * scale)), max(1, round(width * scale))
    height, width = (requested, requested) if isinstance(requested, int) else requested
    if min(height, width) < 1 or max(height, width) > MAX_SIDE:
        raise ValueError(f"image_size must be 1 to {MAX_SIDE} a side, not {height}x{width}.")
    return height, width


def check_dataset_size(count: int, size: Size, channels: int) -> None:
    needed = count * math.prod(size) * channels
    if needed > MAX_DATASET_BYTES:
        raise ValueError(
            f"{count:,} images of {size[0]}x{size[1]}x{channels} take {needed / 2**30:.1f} GiB; "
            f"the limit is {MAX_DATASET_BYTES / 2**30:g}. Lower image_size, or use fewer images."
        )


@contextlib.contextmanager
def _opened(path: Source) -> Iterator[Image.Image]:
    if isinstance(path, Image.Image):
        yield path
        return
    too_large = f"it has more than {MAX_FILE_PIXELS // 10**6} megapixels. Scale it down"
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            with Image.open(file, formats=FORMATS) as image:
                if image.width * image.height > MAX_FILE_PIXELS:
                    raise Image.DecompressionBombError
                yield image
        except Image.DecompressionBombError:
            raise ValueError(f"Cannot use {path}: {too_large}.") from None
        except Image.UnidentifiedImageError:
            raise ValueError(
                f"Cannot use {path}: it is damaged, or not one of {', '.join(FORMATS)}. "
                "Convert or remove it."
            ) from None
        except (OSError, SyntaxError, EOFError) as error:
            raise ValueError(f"Cannot use {path}: {error}. Replace or remove it.") from None
        except ValueError as error:
            raise ValueError(f"Cannot use {path}: {error}.") from None
