"""Grids of images, by class (Figs. 4b, 9, 10, 13, 14 and 17)."""

import math
from collections.abc import Sequence

import numpy as np

from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import Canvas, show
from prob_psenn_tf.plots.sheet import MARGIN, WIDTH

_ROWS_IN_ONE_BLOCK = 16


def draw(
    canvas: Canvas,
    rows: Sequence[np.ndarray],
    class_names: Sequence[str],
    value_range: Sequence[float] | None = (0, 255),
) -> None:
    """One row of [n, H, W, C] images for each class. Many classes go in three blocks abreast."""
    blocks = 1 if len(rows) <= _ROWS_IN_ONE_BLOCK else 3
    per_block, longest = math.ceil(len(rows) / blocks), max(map(len, rows))
    names = [style.short(name, 16 if blocks == 1 else 10) for name in class_names]
    gutter = 0.15 + 0.062 * max(map(len, names))
    pitch = (WIDTH - 2 * MARGIN) / blocks
    height, width = np.atleast_3d(next(row[0] for row in rows if len(row))).shape[:2]
    inches = min((pitch - gutter) / (longest * width), 0.6 / height)  # Per pixel.
    white = (value_range or (-1, 1))[1]

    for block, start in enumerate(range(0, len(rows), per_block)):
        part = slice(start, start + per_block)
        sheet = mosaic(rows[part], white, (longest, height, width))
        x = MARGIN + block * pitch + gutter
        axes = canvas.axes(x, 0, sheet.shape[1] * inches, sheet.shape[0] * inches)
        show(axes, sheet, value_range)
        axes.set_yticks((np.arange(len(names[part])) + 0.5) * height - 0.5, names[part])
        axes.tick_params(length=0, labelsize=8)
        axes.spines[:].set_visible(False)
        grid: style.Options = {"colors": "white", "linewidths": 1}
        axes.hlines(np.arange(height, sheet.shape[0], height) - 0.5, *axes.get_xlim(), **grid)
        axes.vlines(np.arange(width, sheet.shape[1], width) - 0.5, *axes.get_ylim(), **grid)
    canvas.advance(per_block * height * inches)


def mosaic(
    rows: Sequence[np.ndarray], white: float, shape: tuple[int, ...] | None = None
) -> np.ndarray:
    """Short rows are filled with white, to a `shape` of (n, H, W): [rows * H, n * W, C]."""
    length, height, width = shape or max(row.shape[:3] for row in rows)
    channels = max(math.prod(row.shape[3:]) for row in rows)
    cells = np.full((len(rows), length, height, width, channels), white, float)
    for cell, row in zip(cells, rows, strict=True):
        cell[: len(row)] = row.reshape(len(row), height, width, channels)
    return cells.transpose(0, 2, 1, 3, 4).reshape(len(rows) * height, length * width, channels)
