"""Pictures of a two-dimensional latent space (Figs. 4a and 6)."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes

from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import Canvas
from prob_psenn_tf.plots.sheet import WIDTH


def grid_around(codes: np.ndarray, points: int = 160) -> np.ndarray:
    """A square grid over all but the most outlying of [B, 2] codes: [points, points, 2]."""
    low, high = np.quantile(codes, [0.002, 0.998], axis=0)
    offsets = np.linspace(-0.58, 0.58, points) * (high - low).max()
    return np.stack(np.meshgrid(*(centre + offsets for centre in (low + high) / 2)), axis=-1)


def draw_space(
    canvas: Canvas,
    codes: np.ndarray,
    labels: np.ndarray,
    grid: np.ndarray,
    log_density: np.ndarray,
    class_names: Sequence[str],
) -> None:
    """Encoded images as dots, and each class's [G, G, c] log density as contours."""
    side = 4.6
    axes = canvas.axes((WIDTH - side) / 2, 0, side, side)
    for label in range(len(class_names)):
        colour, values = style.colour(label), log_density[..., label]
        x, y = codes[labels == label].T
        axes.scatter(x, y, s=3, color=colour, alpha=0.45, linewidths=0)
        levels = values.max() - np.array([3, 2, 1]) ** 2 / 2  # 3, 2 and 1 standard deviations
        line: style.Options = {
            "colors": colour,
            "linewidths": [0.5, 0.8, 1.1],
            "linestyles": "solid",
        }
        axes.contour(grid[..., 0], grid[..., 1], values, levels, **line)
    _name_classes(axes, grid, log_density, class_names, size=11)
    axes.set(xlabel="First latent dimension", ylabel="Second latent dimension")
    canvas.advance(side + 0.3)


def draw_maps(
    canvas: Canvas,
    maps: Mapping[str, np.ndarray],
    grid: np.ndarray,
    log_density: np.ndarray,
    class_names: Sequence[str],
) -> None:
    """Three [G, G] maps side by side: on a 0 to 1 scale, or -1 to 1 if one has negative values."""
    side = 2.0
    for index, (title, values) in enumerate(maps.items()):
        x = 0.35 + index * (side + 0.25)
        axes = canvas.axes(x, 0.2, side, side)
        scale: style.Options = (
            {"cmap": "PuOr_r", "vmin": -1} if values.min() < 0 else {"cmap": "cividis", "vmin": 0}
        )
        extent = (*grid[0, [0, -1], 0], *grid[[0, -1], 0, 1])
        image = axes.imshow(values, origin="lower", extent=extent, vmax=1, **scale)
        _name_classes(axes, grid, log_density, class_names, size=7)
        axes.set_title(title)
        axes.tick_params(labelleft=index == 0)
        bar = canvas.axes(x + 0.15, side + 0.45, side - 0.3, 0.08)
        canvas.figure.colorbar(image, cax=bar, orientation="horizontal")
    canvas.advance(side + 0.7)


def _name_classes(
    axes: Axes, grid: np.ndarray, log_density: np.ndarray, class_names: Sequence[str], size: int
) -> None:
    modes = grid.reshape(-1, 2)[log_density.reshape(-1, len(class_names)).argmax(axis=0)]
    halo = [patheffects.withStroke(linewidth=2, foreground="white")]
    text: style.Options = {
        "ha": "center",
        "va": "center",
        "weight": "bold",
        "size": size,
        "path_effects": halo,
    }
    for (x, y), name in zip(modes, class_names, strict=True):
        axes.text(x, y, style.short(name), **text)
    axes.set(xlim=grid[0, [0, -1], 0], ylim=grid[[0, -1], 0, 1])
