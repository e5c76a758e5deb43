"""Reads a table of boxes."""

import re
from collections.abc import Iterator, Sequence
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

_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE]-?\d+)?")


class Row(NamedTuple):
    """`numbers` are in pixels, or else, if `are_shares`, in shares of the image's sides."""

    line: int
    file: str
    split: str
    numbers: Sequence[float]
    layout: str
    are_shares: bool

    def corners(self, size: tuple[int, int]) -> np.ndarray:
        """Left, top, right and bottom, in the pixels of an image of `size`."""
        if len(self.numbers) != 4:
            raise LookupError("its box is not four numbers")
        first, second = np.reshape(self.numbers, (2, 2)) * (size[::-1] if self.are_shares else 1)
        if self.layout == _CENTRE_AND_SIZE:
            first = first - second / 2
        return np.concatenate([first, second if self.layout == _CORNERS else first + second])


def read(path: Path) -> list[Row]:
    """A row without numbers has no box. Of a corrections file, only the regions count."""
    for sheet in sheets.read(path, str(path)):
        own = sheet.under(sheet.first_row(_is_header)) if sheet.lacks_header else sheet
        if _is_header(own.titles):
            rows = list(_rows(own))
            are_shares = all(abs(number) <= 1 for row in rows for number in row.numbers)
            return [row._replace(are_shares=are_shares) for row in rows]
    raise InputError(
        f"{path} is no table of boxes. Give it a column `file`, and either `box` or the four "
        "columns left, top, right and bottom."
    )


def _rows(sheet: sheets.Sheet) -> Iterator[Row]:
    def column(title: str, otherwise: str) -> list[str]:
        found = titles.named(sheet.titles, title)
        return sheet.words(found) if found else [otherwise] * len(sheet.frame)

    layout, box_titles = _box_titles(sheet.titles)
    files, cells = sheet.words(_file_titles(sheet.titles)[0]), list(map(sheet.words, box_titles))
    others = column("split", ""), column("action", "region")
    for line, file, split, action, *box in zip(
        sheet.frame.index, files, *others, *cells, strict=True
    ):
        text = box[0] if len(box) == 1 else " ".join(box).replace(",", ".")
        if text.strip() and action.lower() == "region":
            yield Row(line, file, split, list(map(float, _NUMBER.findall(text))), layout, False)


def _is_header(cells: Sequence[str]) -> bool:
    return bool(_file_titles(cells) and _box_titles(cells)[1])


def _file_titles(cells: Sequence[str]) -> list[str]:
    return titles.usual(cells, titles.FILE) or titles.usual(cells, titles.ID)


def _box_titles(cells: Sequence[str]) -> tuple[str, list[str]]:
    """How the box is laid out, and its columns. A title such as bbox_x is preferred to x."""
    if box := titles.named(cells, "box"):
        return _CORNERS, [box]
    plain = {titles.plain(cell): cell for cell in cells}
    for prefix in ("b?box", ""):
        for layout, patterns in _LAYOUTS:
            found = [
                [cell for name, cell in plain.items() if re.fullmatch(f"{prefix}({pattern})", name)]
                for pattern in patterns
            ]
            if all(found):
                return layout, [options[0] for options in found]
    return _CORNERS, []
