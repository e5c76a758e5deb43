"""Photographs, boxes on them and rows of crops, for the pictures of parts and strange places."""

from collections.abc import Sequence

import numpy as np

from prob_psenn_tf.explain.part_explanation import Match
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.sheet import Place, Sheet
from prob_psenn_tf.text import printable

CROP = 0.8

_STEP, _LETTERS = 0.92, 17
_BLANK = np.full((1, 1, 3), 240, np.uint8)


def photo(
    sheet: Sheet, x: float, y: float, side: float, pixels: np.ndarray, size: Sequence[int]
) -> Place:
    """At the top of a square, in the proportions of its file's own height and width."""
    height, width = side * np.divide(size, max(size))
    sheet.image(place := (x + (side - width) / 2, y, width, height), pixels)
    sheet.rectangle(place, style.MUTED, 0.4)
    return place


def box(
    sheet: Sheet, on: Place, size: Sequence[int], corners: Sequence[int], label: str, colour: str
) -> None:
    """`corners` are in the pixels of a photo of `size`, which is drawn `on` that place."""
    left, top, right, bottom = np.multiply(corners, on[2] / size[1]) + np.tile(on[:2], 2)
    for edge, line in (("white", 2.8), (colour, 1.5)):
        sheet.rectangle((left, top, right - left, bottom - top), edge, line)
    if label:
        sheet.rectangle((left, top, 0.05 + 0.07 * len(label), 0.14), colour, None)
        sheet.text(left + 0.02, top + 0.02, label, color="white", weight="bold")


def crop(sheet: Sheet, x: float, y: float, pixels: np.ndarray, frame: str | None = None) -> None:
    height, width = CROP * np.divide(pixels.shape[:2], max(pixels.shape[:2]))
    sheet.image(place := (x + (CROP - width) / 2, y + (CROP - height) / 2, width, height), pixels)
    sheet.rectangle(place, frame or style.MUTED, 1.6 if frame else 0.4)


def caption(sheet: Sheet, x: float, y: float, text: str, colour: str = style.INK) -> None:
    """Under the crop at that corner."""
    sheet.text(x + CROP / 2, y + CROP + 0.04, text, ha="center", size=5.4, color=colour)


def matches(sheet: Sheet, left: float, y: float, every: Sequence[Match]) -> None:
    """Training crops in a row, each with the end of its file's name."""
    for column, match in enumerate(every):
        name, x = printable(match.source).rpartition("/")[2], left + column * _STEP
        crop(sheet, x, y, _BLANK if match.image is None else match.image)
        caption(sheet, x, y, name if len(name) <= _LETTERS else f"…{name[1 - _LETTERS :]}")
