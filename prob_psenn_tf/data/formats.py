"""Opens image files of any format and depth, and says in a line what is wrong with a bad one."""

import contextlib
import functools
import os
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from prob_psenn_tf.errors import InputError

FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "PPM", "AVIF", "HEIF")
EXTENSIONS = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff", ".webp", ".gif"}
EXTENSIONS |= {".ppm", ".pgm", ".avif", ".heic", ".heif"}

MAX_FILE_PIXELS = 80_000_000

Source = str | os.PathLike[str] | Image.Image

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def is_image(path: Path) -> bool:
    """By its suffix, or else by its content."""
    if path.suffix.lower() in EXTENSIONS:
        return True
    if not path.is_file():
        return False
    try:
        with opened(path):
            return True
    except (ValueError, OSError):
        return False


@contextlib.contextmanager
def opened(source: Source) -> Iterator[Image.Image | np.ndarray]:
    """Yields an image whose pixels are not decoded yet, or a TIFF's of more than 8 bits.

    An error in the block is reported with the file's name.
    """
    if isinstance(source, Image.Image):
        yield source
        return
    _register_heif()
    too_large = f"it has more than {MAX_FILE_PIXELS // 10**6} megapixels. Scale it down"
    with open(source, "rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            if file.read(4) in _TIFF_MARKS and (pixels := _deep_tiff(source)) is not None:
                yield pixels
                return
            with Image.open(file, formats=FORMATS) as image:
                if image.width * image.height > MAX_FILE_PIXELS:
                    raise Image.DecompressionBombError
                yield _deep_png(image, source) if image.format == "PNG" else image
        except Image.DecompressionBombError:
            raise InputError(f"Cannot use {source}: {too_large}.") from None
        except Image.UnidentifiedImageError:
            raise InputError(
                f"Cannot use {source}: it is damaged, or not one of {', '.join(FORMATS)}. "
                "Convert or remove it."
            ) from None
        except (OSError, SyntaxError, EOFError, RuntimeError) as error:
            raise InputError(f"Cannot use {source}: {error}. Replace or remove it.") from None
        except ValueError as error:
            raise InputError(f"Cannot use {source}: {error}.") from None


def is_deep(image: Image.Image | np.ndarray) -> bool:
    """Whether its values are not bytes, so that black and white have to be settled."""
    return isinstance(image, np.ndarray) or image.mode[0] in "IF"


def upright(image: Image.Image | np.ndarray) -> Image.Image | np.ndarray:
    """Applies the EXIF rotation. A deep image becomes an array."""
    if isinstance(image, np.ndarray):
        return image
    turned = ImageOps.exif_transpose(image)
    return np.asarray(turned) if is_deep(image) else turned


def _deep_png(image: Image.Image, path: str | os.PathLike[str]) -> Image.Image | np.ndarray:
    """Pillow reads 16-bit colour as 8 bits, which will do only for a picture with transparency."""
    import imagecodecs

    if not any(str(tile.args).endswith(("RGB;16B", "A;16B")) for tile in image.tile):
        return image
    pixels = imagecodecs.png_decode(Path(path).read_bytes())
    has_alpha = pixels.shape[-1] != 3
    if image.mode == "RGBA" and pixels[..., -1].min() < 65535:
        return image
    colours = pixels[..., :-1] if has_alpha else pixels
    return _turned(colours, image.getexif().get(ExifTags.Base.Orientation, 1))


def _turned(pixels: np.ndarray, orientation: int) -> np.ndarray:
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    return pixels[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]


def _deep_tiff(path: str | os.PathLike[str]) -> np.ndarray | None:
    """Pillow cannot read 64-bit floats, drops bits of colour, and ignores "zero is white"."""
    import tifffile

    try:
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            if page.bitspersample <= 8 or page.photometric not in (0, 1, 2):
                return None
            if page.imagewidth * page.imagelength > MAX_FILE_PIXELS:
                raise Image.DecompressionBombError
            orientation = page.tags.valueof("Orientation", 1)
            if page.compression in tifffile.TIFF.DECOMPRESSORS:
                pixels = page.asarray()
                pixels = np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels
            else:  # Such as LZW, which Pillow has and tifffile lacks.
                with Image.open(path) as image:
                    pixels, orientation = np.asarray(ImageOps.exif_transpose(image)), 1
    except (tifffile.TiffFileError, IndexError, struct.error):
        return None  # Pillow will say that it is damaged.
    if page.photometric == 0:
        if pixels.dtype.kind != "u":
            raise InputError("zero is white, and no value is stated for black. Invert it")
        pixels = (2**page.bitspersample - 1) - pixels
    if pixels.ndim == 3:
        pixels = pixels[..., :3] if page.photometric == 2 else pixels[..., 0]
    return _turned(pixels, orientation)


@functools.cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()
