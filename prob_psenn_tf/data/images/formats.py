"""Opens image files of any format and depth, and says in a line what is wrong with a bad one."""

import contextlib
import dataclasses
import functools
import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageFile

from prob_psenn_tf.data.images import tiff
from prob_psenn_tf.errors import InputError

FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "PPM", "AVIF", "HEIF")
EXTENSIONS = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff", ".webp", ".gif"}
EXTENSIONS |= {".ppm", ".pgm", ".avif", ".heic", ".heif"}

MAX_FILE_PIXELS, MAX_FILE_SIDE = 80_000_000, 65_535
"""Resampling takes memory for each pixel of a side, however thin the image is."""

_TOO_LARGE = (
    f"it has more than {MAX_FILE_PIXELS // 10**6} megapixels, or a side of more than "
    f"{MAX_FILE_SIDE:,}. Scale it down"
)


@dataclasses.dataclass(frozen=True)
class Stored:
    """An image that has no file of its own. `load` returns a file's content, or pixels."""

    name: str
    load: Callable[[], bytes | np.ndarray]

    def __str__(self) -> str:
        return self.name


Source = str | os.PathLike[str] | Image.Image | Stored

_TURNS = dict(zip(range(2, 9), map(Image.Transpose, (0, 3, 1, 5, 4, 6, 2)), strict=True))
"""What makes an image of each EXIF orientation upright."""


class Picture(NamedTuple):
    """An image as its file stores it: an array if its black and white have yet to be settled."""

    image: Image.Image | np.ndarray
    orientation: int = 1
    profile: bytes | None = None

    @property
    def size(self) -> tuple[int, int]:
        """(height, width), when it is upright."""
        image = self.image
        height, width = image.shape[:2] if isinstance(image, np.ndarray) else image.size[::-1]
        return (width, height) if self.orientation in (5, 6, 7, 8) else (height, width)

    def upright(self, image: Image.Image) -> Image.Image:
        return image.transpose(_TURNS[self.orientation]) if self.orientation in _TURNS else image


def is_image(path: Path) -> bool:
    """By its suffix, or else by its content."""
    if path.suffix.lower() in EXTENSIONS:
        return True
    if not path.is_file():
        return False
    try:
        with opened(path):
            return True
    except (InputError, OSError):
        return False


def is_dicom(path: Path) -> bool:
    """By its content, as scanners often give their files no suffix."""
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


@contextlib.contextmanager
def opened(source: Source | np.ndarray) -> Iterator[Picture]:
    """Yields a picture, whose pixels are decoded only if they must be to tell their kind.

    An error in the block is reported with the file's name.
    """
    content = source.load() if isinstance(source, Stored) else source
    if isinstance(content, Image.Image | np.ndarray):
        yield Picture(content) if isinstance(content, np.ndarray) else _of(_loaded(content))
        return
    _register_heif()
    with io.BytesIO(content) if isinstance(content, bytes) else open(content, "rb") as file:
        try:
            if file.read(4) in tiff.MARKS:
                file.seek(0)
                yield Picture(*tiff.read(file, _check_size))
                return
            with Image.open(file, formats=FORMATS) as image:
                _check_size(*image.size)
                yield _deep_png(image, file) or _of(image)
        except Image.DecompressionBombError:
            raise InputError(f"Cannot use {source}: {_TOO_LARGE}.") from None
        except MemoryError:
            raise InputError(f"Cannot use {source}: it fills the memory. Scale it down.") from None
        except Image.UnidentifiedImageError:
            if isinstance(content, str | os.PathLike) and is_dicom(Path(content)):
                raise InputError(f"Cannot use {source}: it is DICOM. Convert it to PNG.") from None
            raise InputError(
                f"Cannot use {source}: it is damaged, or not one of {', '.join(FORMATS)}. "
                "Convert or remove it."
            ) from None
        except InputError as error:
            raise InputError(f"Cannot use {source}: {error}.") from None
        except (OSError, SyntaxError, EOFError, RuntimeError, ValueError) as error:  # A decoder's.
            raise InputError(f"Cannot use {source}: {error}. Replace or remove it.") from None


def _loaded(image: Image.Image) -> Image.Image:
    """Pillow reads a file only when its pixels are needed."""
    try:
        image.load()
    except (OSError, SyntaxError, ValueError, AssertionError, AttributeError) as error:
        name = getattr(image, "filename", "") or "a PIL image"
        cause = "it is closed" if isinstance(error, AssertionError | AttributeError) else error
        raise InputError(f"Cannot use {name}: {cause}. Pass its path, or replace it.") from None
    return image


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_FILE_PIXELS or max(width, height) > MAX_FILE_SIDE:
        raise InputError(_TOO_LARGE)


def _of(image: Image.Image) -> Picture:
    if image.format == "TIFF":  # Pillow turns one upright as it decodes it.
        image.load()
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    pixels = np.atleast_3d(np.asarray(image)) if image.mode[0] in "IF" else image
    return Picture(pixels, orientation, image.info.get("icc_profile"))


def _deep_png(image: ImageFile.ImageFile, file: BinaryIO) -> Picture | None:
    """Pillow reads 16-bit colour as 8 bits, which will do only for a picture with transparency."""
    if image.format != "PNG" or not str(image.tile[0].args).endswith(("RGB;16B", "A;16B")):
        return None
    import imagecodecs

    file.seek(0)
    pixels = imagecodecs.png_decode(file.read())
    if image.mode == "RGBA" and pixels[..., -1].min() < 65535:
        return None
    return _of(image)._replace(image=pixels if pixels.shape[-1] == 3 else pixels[..., :-1])


@functools.cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()
