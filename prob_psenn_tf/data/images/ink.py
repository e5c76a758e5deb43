"""Prepares a drawn or photographed mark as MNIST's digits were prepared."""

import numpy as np
from PIL import Image

_BOX = 20 / 28
"""The share of the frame that the mark's longer side fills."""

_STROKE = 0.1
"""The least width of a stroke, as a share of the mark's longer side."""

_WORKING_SIDE, _FAINT, _SPECK = 320, 0.3, 0.04


def prepare(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Makes the ink light on black, crops and scales it, and centres its mass in (H, W)."""
    from scipy import ndimage  # Slow to import, and rarely needed.

    image = image.reduce(max(1, max(image.size) // (2 * _WORKING_SIDE)))
    ink = _contrast(np.asarray(image, np.float32))
    if ink.max() < 16:
        return Image.new("RGB", size[::-1])
    ink /= np.quantile(ink[ink > ink.max() / 2], 0.9)
    parts, _ = ndimage.label(ink > _FAINT, np.ones((3, 3)))
    areas = np.bincount(parts.ravel()) * (np.arange(parts.max() + 1) > 0)
    kept = ndimage.binary_dilation((areas >= _SPECK * areas.max())[parts])
    ink = _cropped(np.clip((ink - 0.1) / 0.9, 0, 1) * kept)

    solid = np.pad(ink > 0.5, 1)
    stroke = 4 * ndimage.distance_transform_edt(solid)[solid].mean() - 2
    if (radius := round((_STROKE * max(ink.shape) - stroke) / 2)) > 0:
        disc = np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius
        ink = ndimage.grey_dilation(np.pad(ink, radius), footprint=disc)

    scale = _BOX * min(size[0] / ink.shape[0], size[1] / ink.shape[1])
    height, width = (max(1, round(scale * side)) for side in ink.shape)
    small = np.array(
        Image.fromarray(np.float32(ink)).resize((width, height), Image.Resampling.LANCZOS)
    )
    small = np.clip(small / small.max(), 0, 1)
    top, left = np.round(np.divide(size, 2) - ndimage.center_of_mass(small)).astype(int)
    frame = Image.new("RGB", size[::-1])
    frame.paste(Image.fromarray(np.uint8(255 * small)), (int(left), int(top)))
    return frame


def border(images: np.ndarray) -> np.ndarray:
    """The pixels on the edges of [..., H, W, C] images: [..., 2 H + 2 W, C]."""
    rows, columns = images[..., [0, -1], :, :], images[..., :, [0, -1], :]
    flat = (edge.reshape(*images.shape[:-3], -1, images.shape[-1]) for edge in (rows, columns))
    return np.concatenate(list(flat), axis=-2)


def _contrast(pixels: np.ndarray) -> np.ndarray:
    """How far each pixel is from the paper: a plane through the border, for uneven light."""
    places = np.dstack([*np.indices(pixels.shape[:2]), np.ones(pixels.shape[:2])])
    edge, colours = border(places), border(pixels)
    off = np.abs(colours - np.median(colours, axis=0)).max(axis=1)
    paper = off <= 3 * np.median(off) + 1  # Ink may touch the border.
    plane = np.linalg.lstsq(edge[paper], colours[paper])[0]
    return np.abs(pixels - places @ plane).max(axis=-1)


def _cropped(ink: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(ink > 0.1)
    return ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
