"""Reads every TIFF through tifffile: Pillow drops bits, and takes a thumbnail for the image."""

import struct
from collections.abc import Callable
from typing import BinaryIO

import numpy as np
from PIL import Image

from prob_psenn_tf.errors import InputError

MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_ZERO_IS_WHITE, _GREY, _RGB, _PALETTE, _CMYK, _YCBCR = 0, 1, 2, 3, 5, 6
_PREMULTIPLIED, _ALPHA = 1, 2
_JPEG, _PROFILE = (6, 7), 34675


def read(
    stream: BinaryIO, check_size: Callable[[int, int], None]
) -> tuple[Image.Image | np.ndarray, int, bytes | None]:
    """The largest image in the file, its orientation and its colour profile.

    It is an array if its values are not bytes, and the file does not say which of them is white.
    """
    import tifffile

    try:
        with tifffile.TiffFile(stream) as file:
            series = max(
                file.series, key=lambda one: one.keyframe.imagewidth * one.keyframe.imagelength
            )
            page, sizes = series.keyframe, dict(zip(series.axes, series.shape, strict=True))
            check_size(page.imagewidth, page.imagelength)
            bands = [axis for axis, size in sizes.items() if axis not in "YX" and size > 1]
            if len(bands) > 1 or set(bands) - {"S", "C"}:
                raise InputError("it is a stack of images. Save the one that you mean by itself")
            pixels = np.moveaxis(
                series.asarray(), [series.axes.index(axis) for axis in "YX"], [0, 1]
            )
            pixels = pixels.reshape(page.imagelength, page.imagewidth, -1)
            image: Image.Image | np.ndarray
            if page.photometric == _PALETTE and page.colormap is not None:
                shift = 8 if page.colormap.max() > 255 else 0
                image = Image.fromarray(np.uint8(page.colormap.T[pixels[..., 0]] >> shift))
            else:
                is_decoded = page.photometric == _YCBCR and page.compression in _JPEG
                kind = _RGB if is_decoded else page.photometric
                image = _picture(pixels, kind, page.bitspersample, page.extrasamples)
            return image, page.tags.valueof("Orientation", 1), page.tags.valueof(_PROFILE)
    except InputError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        struct.error,
        RuntimeError,
        ZeroDivisionError,
    ) as error:
        raise InputError(f"it is damaged ({error}). Replace or remove it") from None


def _picture(
    pixels: np.ndarray, kind: int, bits: int, extras: tuple[int, ...]
) -> Image.Image | np.ndarray:
    if kind not in (_ZERO_IS_WHITE, _GREY, _RGB, _CMYK):
        raise InputError("its colours are neither grey, RGB nor CMYK. Convert it")
    has_alpha = bool(extras) and extras[-1] in (_PREMULTIPLIED, _ALPHA)
    colours, alpha = (
        (pixels[..., :-1], pixels[..., -1:]) if has_alpha else (pixels, pixels[..., :0])
    )
    if colours.shape[-1] not in ((4,) if kind == _CMYK else (1, 3)):
        raise InputError(f"it has {colours.shape[-1]} bands. Save the one or three that you mean")
    is_unsigned = pixels.dtype.kind in "bu"
    white = 2**bits - 1 if is_unsigned else 1
    if kind == _ZERO_IS_WHITE:
        if not is_unsigned:
            raise InputError("zero is white, and no value is stated for black. Invert it")
        colours = (white - colours.astype(np.int64)).astype(np.uint16 if bits <= 16 else np.int64)
    is_opaque = bool((alpha >= white).all())
    if (bits in (16, 32, 64) or not is_unsigned) and kind != _CMYK and is_opaque:
        return colours
    values = np.round(np.dstack([colours, *[alpha] * (not is_opaque)]) * np.float32(255 / white))
    mode = "CMYK" if kind == _CMYK else "RGB" if colours.shape[-1] == 3 else "L"
    if not is_opaque and kind != _CMYK:
        mode += "a" if extras[-1] == _PREMULTIPLIED else "A"
    content = values[..., : len(mode)].clip(0, 255).astype(np.uint8).tobytes()
    return Image.frombytes(mode, pixels.shape[1::-1], content).convert(mode.upper())
