"""The panels of an explanation's picture (Figs. 5, 8, 12 and 16)."""

import dataclasses
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from scipy.special import softmax

from prob_psenn_tf.method import density
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import Canvas
from prob_psenn_tf.plots.sheet import MARGIN, WIDTH, Sheet
from prob_psenn_tf.text import printable

COLUMNS = 9
_PITCH = (WIDTH - 2 * MARGIN + 0.09) / COLUMNS

ValueRange = Sequence[float] | None


@dataclasses.dataclass(frozen=True, eq=False)
class Tile:
    """A picture and what it is called. Without an image, the name stands in its place."""

    image: np.ndarray | None
    caption: str = ""
    name: object = None


def draw_heading(canvas: Canvas, model: str, name: str, probability: float, note: str = "") -> None:
    canvas.heading(f"{model} predicts {style.short(name, 28)}, p = {probability:.2f}", note)


def draw_line(canvas: Sheet, text: str, bold: bool = False) -> None:
    for line in textwrap.wrap(text, 115 if bold else 130):
        canvas.text(MARGIN, 0, line, weight="bold" if bold else "normal", size=7)
        canvas.advance(0.15)


def draw_titled(
    canvas: Canvas, column: int, title: str, tile: Tile, value_range: ValueRange, side: float
) -> Axes:
    """One of a row of large pictures. It does not advance the canvas."""
    axes = _tile(canvas, MARGIN + column * (side + 0.08), 0.2, side, tile, value_range, None)
    axes.set_title(title)
    return axes


def overlay(axes: Axes, values: np.ndarray) -> None:
    """Greys a picture, and tints it blue where [H, W] values are positive and orange elsewhere."""
    tint = np.where(values[..., None] > 0, to_rgb(style.colour(0)), to_rgb(style.colour(1)))
    strength = np.abs(values) / max(np.abs(values).max(), 1e-12)
    under = np.atleast_3d(np.asarray(axes.images[0].get_array())).mean(axis=-1)
    axes.images[0].set_data(0.25 + 0.7 * under)
    axes.imshow(np.dstack([tint, 0.9 * strength]), extent=axes.images[0].get_extent())


def draw_strips(
    canvas: Canvas, strips: Sequence[tuple[str, int, int, Sequence[Tile]]], value_range: ValueRange
) -> None:
    """One row of strips, each a title, its class's rank, its first column and its tiles."""
    for title, rank, column, tiles in strips:
        for index, tile in enumerate(tiles):
            x = MARGIN + column * _PITCH + index * (_PITCH - 0.03)
            if index == 0:
                canvas.text(x, 0.11, title, va="baseline")
            _tile(canvas, x, 0.19, _PITCH - 0.09, tile, value_range, style.colour(rank))
    named = any(t.name is not None and t.image is not None for *_, tiles in strips for t in tiles)
    canvas.advance(_PITCH + (0.44 if named else 0.34))


def draw_statistics(
    canvas: Canvas, distances: np.ndarray, classes: Sequence[int], names: Sequence[str]
) -> None:
    """For some classes of [N, c] distances: their densities, and their probabilities' spread."""
    _densities(canvas.axes(MARGIN + 0.1, 0.2, 3.1, 0.75), distances[:, classes].T)
    probabilities = softmax(-distances, axis=1)[:, classes].T
    _spread(canvas.axes(5.0, 0.2, 1.85, 0.75), probabilities, names)
    canvas.advance(1.28)


def _tile(
    canvas: Canvas,
    x: float,
    y: float,
    side: float,
    tile: Tile,
    value_range: ValueRange,
    frame: str | None,
) -> Axes:
    lines, letters = [tile.caption], round(side * 19)
    if tile.image is None:
        axes = canvas.picture(x, y, side, np.ones((1, 1)), (0, 1), frame)
        text = textwrap.fill(
            style.short(str("" if tile.name is None else tile.name), 4 * letters), letters - 3
        )
        axes.text(0, 0, text, ha="center", va="center", size=6)
    else:
        axes = canvas.picture(x, y, side, tile.image, value_range, frame)
        if tile.name is not None:
            name = f"image {tile.name}" if isinstance(tile.name, int) else printable(tile.name)
            file = name.rpartition("/")[2]  # Files' names differ most at their ends.
            lines.insert(0, file if len(file) <= letters else f"…{file[1 - letters :]}")
    axes.set_xlabel("\n".join(filter(None, lines)), size=5.5 if len(lines) > 1 else 7)
    return axes


def _densities(axes: Axes, distances: np.ndarray) -> None:
    for rank, samples in enumerate(distances.astype(float)):
        h = density.bandwidth(samples)
        low, high = density.support(samples, h)
        grid = np.linspace(max(low[0], 0), high[0], 200)
        curve = density.kde(samples, h, grid).numpy()
        axes.plot(grid, curve, color=style.colour(rank), linestyle=style.LINES[rank])
        axes.fill_between(grid, curve, color=style.colour(rank), alpha=0.12, linewidth=0)
    axes.set(title="Density of distances", xlabel="Distance to a class's prototypes", yticks=[])
    axes.set_ylim(bottom=0)
    axes.spines["left"].set_visible(False)


def _spread(axes: Axes, probabilities: np.ndarray, names: Sequence[str]) -> None:
    """One box per class. The class names, with a stretch of line, are also the densities' key."""
    for rank, values in enumerate(probabilities):
        line: style.Options = {"color": style.colour(rank), "linewidth": 1}
        parts: style.Options = dict.fromkeys(
            ("boxprops", "whiskerprops", "capprops", "medianprops"), line
        )
        box: style.Options = {
            "positions": [rank],
            "widths": 0.6,
            "whis": (0, 100),
            "orientation": "horizontal",
        }
        axes.boxplot(values, **box, **parts)
        axes.plot(values.mean(), rank, "o", color=style.colour(rank), markersize=3)
        key: style.Options = {
            "color": style.colour(rank),
            "linestyle": style.LINES[rank],
            "clip_on": False,
        }
        axes.plot([-0.2, -0.04], [rank, rank], transform=axes.get_yaxis_transform(), **key)
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0, pad=30)
    axes.set(xlim=(-0.04, 1.04), ylim=(len(names) - 0.5, -0.5), xticks=[0, 0.5, 1])
    axes.set(title="Spread over the sets", xlabel="Probability (dot: mean)")
