"""From a mask or a box to how much it covers of each cell of its image, and of each patch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from prob_psenn_tf.data.images import decode, formats
from prob_psenn_tf.data.images.decode import Size
from prob_psenn_tf.errors import InputError

SIDE = 64

_MOST_KINDS = 16
"""A mask with more values than this has soft edges, and no numbered kinds of region."""

_SLACK = 0.03
"""The share of a side by which a box may overshoot its image, or a mask's proportions differ."""


class EmptyRegionError(LookupError):
    """It marks nothing, as the mask of a sound part does."""


class MisfitError(LookupError):
    """The box cannot lie in its image."""


def of_box(corners: Sequence[float] | np.ndarray, size: Size) -> np.ndarray:
    """`corners` are left, top, right and bottom, in the pixels of an image of `size`."""
    shares = np.divide(corners, np.tile(size[::-1], 2))
    if shares.min() < -_SLACK or shares.max() > 1 + _SLACK:
        raise MisfitError(f"it reaches outside its image of {size[1]}x{size[0]}")
    left, top, right, bottom = SIDE * shares
    if right < left or bottom < top:
        raise MisfitError("its corners are not left, top, right and bottom")
    starts = np.arange(SIDE)
    rows, columns = (
        np.clip(np.minimum(starts + 1, high) - np.maximum(starts, low), 0, 1)
        for low, high in ((top, bottom), (left, right))
    )
    return _as_bytes(np.outer(rows, columns))


def of_mask(path: Path, image: Any) -> np.ndarray:
    """A mask may be smaller or larger than its image, if it has the same proportions."""
    try:
        marked, is_soft = _marked(path)
    except InputError as error:
        raise LookupError(f"it cannot be read ({str(error).rstrip('.')})") from None
    (height, width), size = marked.shape, decode.peek(image).size
    if marked.any() and abs(np.log(height * size[1] / (width * size[0]))) > _SLACK:
        raise LookupError(
            f"it is {width}x{height}, which has other proportions than its image's "
            f"{size[1]}x{size[0]}"
        )
    if is_soft and _is_painted_copy(path, image):
        raise LookupError("it shows the photo itself, where a mask has a plain background")
    return _as_bytes(_resampled(marked, (SIDE, SIDE)))


def _is_painted_copy(path: Path, image: Any) -> bool:
    """Whether most of the photo's shades between black and white are in the mask too."""
    try:
        mask, photo = (np.int16(decode.read(x, (SIDE, SIDE), 1)) for x in (path, image))
    except InputError:  # Deep images need their dataset's scale, and nobody paints on them.
        return False
    is_grey = (photo > 30) & (photo < 225)
    return 2 * np.sum(is_grey & (np.abs(mask - photo) <= 6)) > is_grey.sum() > 0.1 * SIDE**2


def of_patches(regions: np.ndarray, grid: Sequence[int]) -> np.ndarray:
    """The share of each patch that a split's regions cover: [n, P]."""
    shares = [_resampled(cells / 255, grid).ravel() for cells in regions]
    return np.reshape(shares, (len(regions), grid[0] * grid[1]))


def _marked(path: Path) -> tuple[np.ndarray, bool]:
    """[H, W] booleans, and whether it has many shades. What is not background is marked."""
    with formats.opened(path) as picture:
        image, is_lossy = picture.image, getattr(picture.image, "format", "") == "JPEG"
        if isinstance(image, Image.Image) and image.mode != "P":
            paint = np.asarray(image.convert("RGBA"))
            image = paint[..., 3] if np.ptp(paint[..., 3]) else paint[..., :3]
        values = np.atleast_3d(np.asarray(image)).max(axis=-1).astype(np.float32)
        values = np.asarray(picture.upright(Image.fromarray(values)))
    if is_soft := is_lossy or len(np.unique(values)) > _MOST_KINDS:
        values = values > max(values.max() / 2, 16 * is_lossy)
    border = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
    if not np.ptp(values.astype(np.float32)) or np.mean(border == 0) > 0.1:
        return values != 0, is_soft
    kinds, counts = np.unique(border, return_counts=True)  # As with black on white.
    return values != kinds[counts.argmax()], is_soft


def _resampled(shares: np.ndarray, size: Sequence[int]) -> np.ndarray:
    image = Image.fromarray(shares.astype(np.float32))
    return np.asarray(image.resize((size[1], size[0]), Image.Resampling.BOX))


def _as_bytes(shares: np.ndarray) -> np.ndarray:
    """Rounded up, so that the smallest region still counts."""
    if not shares.any():
        raise EmptyRegionError
    return np.ceil(255 * np.clip(shares, 0, 1)).astype(np.uint8)
