"""The few things that a page of photographs is drawn with, and a quick way to draw them as a PNG.

`Canvas` draws the same as a matplotlib Figure, which can be edited and saved as vectors, but takes
several times as long. Places are in inches, and each `y` counts from the top of the current panel.
"""

import functools
import os
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from prob_psenn_tf import files
from prob_psenn_tf.plots import style

WIDTH, MARGIN = 7.0, 0.1

Place = tuple[float, float, float, float]
"""x, y, width and height."""

_DPI, _POINT = 160, 1 / 72


class Sheet(Protocol):
    def text(self, x: float, y: float, text: str, **options: Any) -> None:
        """The options are matplotlib's `size`, `weight`, `color` and `ha`."""

    def image(self, place: Place, pixels: np.ndarray) -> None:
        """Stretches RGB bytes over a place."""

    def rectangle(self, place: Place, colour: str, line: float | None) -> None:
        """`line` is its edge's width in points. Without one it is filled."""

    def advance(self, height: float) -> None:
        """Ends a panel of this height."""


class Raster:
    """A `Sheet` that keeps its steps until its height is known."""

    def __init__(self) -> None:
        self.top = MARGIN
        self.steps: list[Callable[[Image.Image], object]] = []

    def text(self, x: float, y: float, text: str, **options: Any) -> None:
        font = _font(text, options.get("weight", "normal"), options.get("size", style.FONT_SIZE))
        anchor = {"left": "la", "center": "ma", "right": "ra"}[options.get("ha", "left")]
        corner = _DPI * x, _DPI * (self.top + y) - font.size / 6  # Pillow counts from the ascender.
        colour = options.get("color", style.INK)
        self.steps.append(
            lambda page: ImageDraw.Draw(page).text(corner, text, colour, font, anchor)
        )

    def image(self, place: Place, pixels: np.ndarray) -> None:
        left, top, right, bottom = self._corners(place)
        size = max(right - left, 1), max(bottom - top, 1)
        picture = Image.fromarray(np.uint8(pixels)).resize(size, Image.Resampling.BICUBIC)
        self.steps.append(lambda page: page.paste(picture, (left, top)))

    def rectangle(self, place: Place, colour: str, line: float | None) -> None:
        width = max(1, round(_DPI * _POINT * (line or 0)))
        corners = np.add(self._corners(place), width // 2 * np.array([-1, -1, 1, 1])).tolist()
        fill = None if line else colour
        self.steps.append(lambda page: ImageDraw.Draw(page).rectangle(corners, fill, colour, width))

    def advance(self, height: float) -> None:
        self.top += height

    def save(self, path: str | os.PathLike[str]) -> None:
        page = Image.new("RGB", (round(_DPI * WIDTH), round(_DPI * (self.top + MARGIN))), "white")
        for step in self.steps:
            step(page)
        with files.replacing(path) as new:
            page.save(new, "PNG", compress_level=1, dpi=(_DPI, _DPI))

    def _corners(self, place: Place) -> list[int]:
        x, y, width, height = place
        return [round(_DPI * side) for side in (x, self.top + y, x + width, self.top + y + height)]


def _font(text: str, weight: str, size: float) -> ImageFont.FreeTypeFont:
    """The first of our fonts that has the most of its letters."""
    paths = [_path(family, weight) for family in style.fonts()]
    return _opened(max(paths, key=lambda path: len(set(map(ord, text)) & _letters(path))), size)


@functools.cache
def _path(family: str, weight: str) -> str:
    return font_manager.findfont(font_manager.FontProperties(family=[family], weight=weight))


@functools.cache
def _letters(path: str) -> set[int]:
    return set(font_manager.get_font(path).get_charmap())


@functools.cache
def _opened(path: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, _DPI * _POINT * size)
