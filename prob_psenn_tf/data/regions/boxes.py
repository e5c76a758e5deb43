"""Reads a table of boxes."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from prob_psenn_tf.data.sources import sheets, titles
from prob_psenn_tf.errors import InputError

_CORNERS, _CORNER_AND_SIZE, _CENTRE_AND_SIZE = "corners", "corner and size", "centre and size"

_SIZE = "w|width", "h|height"
_LAYOUTS = (
    (_CORNERS, ("left|xmin|xtl", "top|ymin|ytl", "right|xmax|xbr", "bottom|ymax|ybr")),
    (_CORNERS, ("x1", "y1", "x2", "y2")),
    (_CORNERS, ("x0", "y0", "x1", "y1")),
    (_CENTRE_AND_SIZE, ("xc|cx|xcent..|cent..x", "yc|cy|ycent..|cent..y", *_SIZE)),
    (_CORNER_AND_SIZE, ("x|left|xmin|x1|x0", "y|top|ymin|y1|y0", *_SIZE)),
)
"""Corners come first, since beside them a width and a height are the image's."""

_FRAME = "(image|img|original)?width", "(image|img|original)?height"

_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE]-?\d+)?")


class Row(NamedTuple):
    """`frame` is the width and the height that `numbers` count in, if that is not the image's."""

    line: int
    file: str
    split: str
    numbers: Sequence[float]
    layout: str
    frame: Sequence[float]

    def corners(self, size: tuple[int, int]) -> np.ndarray:
        """Left, top, right and bottom, in the pixels of an image of `size`."""
        if len(self.numbers) != 4:
            raise LookupError("its box is not four numbers")
        scale = np.divide(size[::-1], self.frame or size[::-1])
        first, second = np.reshape(self.numbers, (2, 2)) * scale
        if self.layout == _CENTRE_AND_SIZE:
            first = first - second / 2
        return np.concatenate([first, second if self.layout == _CORNERS else first + second])


def read(path: Path, is_image: Callable[[str], bool]) -> list[Row]:
    """A row without numbers has no box. Of a corrections file, only the regions count."""
    for sheet in sheets.read(path, str(path)) if path.suffix.lower() != ".json" else ():
        own = sheet.under(sheet.first_row(_is_header)) if sheet.lacks_header else sheet
        if _is_header(own.titles):
            rows = list(_rows(own, is_image))
            unit = _unit(np.array([number for row in rows for number in row.numbers]))
            return [row._replace(frame=(unit, unit)) for row in rows] if unit else rows
    raise InputError(
        f"{path} is no table of boxes. Save a CSV with a row for each box, and with the columns "
        "file, left, top, right and bottom, or file, x, y, width and height."
    )


def _unit(numbers: np.ndarray) -> int | None:
    """1 for shares of an image's sides, and 100 for percentages, which are hardly ever whole."""
    if np.abs(numbers).max(initial=0) <= 1:
        return 1
    return 100 if numbers.max() <= 100 and np.mean(2 * numbers % 1 != 0) > 0.5 else None


def _rows(sheet: sheets.Sheet, is_image: Callable[[str], bool]) -> Iterator[Row]:
    def column(title: str, otherwise: str) -> list[str]:
        found = titles.named(sheet.titles, title)
        return sheet.words(found) if found else [otherwise] * len(sheet.frame)

    def numbers(own: Sequence[str]) -> Iterator[list[float]]:
        for _, *cells in zip(sheet.frame.index, *map(sheet.words, own), strict=True):
            text = cells[0] if len(cells) == 1 else " ".join(cells).replace(",", ".")
            yield list(map(float, _NUMBER.findall(text)))

    layout, box_titles = _box_titles(sheet.titles)
    others = [title for title in sheet.titles if title not in box_titles]
    usual = titles.usual(others, titles.FILE | titles.ID)
    file_title = max([*usual, *others], key=lambda title: sum(map(is_image, sheet.words(title))))
    for line, file, split, action, box, frame in zip(
        sheet.frame.index,
        sheet.words(file_title),
        column("split", ""),
        column("action", "region"),
        numbers(box_titles),
        numbers(_titled(others, _FRAME)),
        strict=True,
    ):
        if box and action.lower() == "region":
            yield Row(
                line, file, split, box, layout, frame if len(frame) == 2 and all(frame) else ()
            )


def _is_header(cells: Sequence[str]) -> bool:
    return 0 < len(_box_titles(cells)[1]) < len(cells)


def _box_titles(cells: Sequence[str]) -> tuple[str, list[str]]:
    """How the box is laid out, and its columns. A title such as bbox_x is preferred to x."""
    if box := titles.named(cells, "box"):
        return _CORNERS, [box]
    for prefix in ("b?box", ""):
        for layout, patterns in _LAYOUTS:
            if found := _titled(cells, [f"{prefix}({pattern})" for pattern in patterns]):
                return layout, found
    return _CORNERS, []


def _titled(cells: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The shortest title that fits each pattern, or none. Beside w, a width is the image's."""
    found = [[x for x in cells if re.fullmatch(pattern, titles.plain(x))] for pattern in patterns]
    return [min(options, key=len) for options in found] if all(found) else []
