"""A page as wide as a paper's text, on which things are placed in inches from the top left."""

import contextlib
import io
import os
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import BboxImage
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox, ScaledTranslation, TransformedBbox

from prob_psenn_tf import files
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.sheet import MARGIN, WIDTH, Place


class Figure(matplotlib.figure.Figure):
    """A matplotlib Figure that saves in our style and shows in a notebook without pyplot."""

    def savefig(self, fname: Any, **kwargs: Any) -> None:
        with style.context(), contextlib.ExitStack() as stack:
            if isinstance(fname, str | os.PathLike):
                if not (kwargs.get("format") or os.path.splitext(fname)[1]):
                    fname = f"{os.fspath(fname)}.{self.canvas.get_default_filetype()}"
                fname = stack.enter_context(files.replacing(fname))
            super().savefig(fname, **kwargs)

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=140)
        return buffer.getvalue()


class Canvas:
    """Each `y` counts from the top of the current panel. The page grows with `advance`."""

    def __init__(self) -> None:
        self.figure = Figure(figsize=(WIDTH, 1), dpi=200)
        page: Any = self.figure.transFigure
        self._corner = self.figure.dpi_scale_trans + ScaledTranslation(0, 1, page)
        self._top = MARGIN
        self._placed: list[tuple[Axes, tuple[float, float, float, float]]] = []

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._placed.append((axes, (x, self._top + y, width, height)))
        return axes

    def text(self, x: float, y: float, text: str, **options: Any) -> None:
        options = {"va": "top", "transform": self._corner, **options}
        self.figure.text(x, -self._top - y, text, **options)

    def heading(self, text: str, note: str = "") -> None:
        self.text(MARGIN, 0, text, weight="bold", size=9)
        self.text(WIDTH - MARGIN, 0.01, note, ha="right", color=style.MUTED)
        self.advance(0.22)

    def picture(
        self,
        x: float,
        y: float,
        side: float,
        image: np.ndarray,
        value_range: Sequence[float] | None = (0, 255),
        frame: str | None = None,
    ) -> Axes:
        """Shows an [H, W] or [H, W, C] image within a square."""
        axes = self.axes(x, y, side, side)
        show(axes, image, value_range)
        for spine in axes.spines.values():
            spine.set(visible=True, **_edge(frame))
        return axes

    def image(self, place: Place, pixels: np.ndarray) -> None:
        box = TransformedBbox(Bbox.from_bounds(*self._from_below(place)), self._corner)
        self.figure.add_artist(BboxImage(box, data=np.uint8(pixels), interpolation="bicubic"))

    def rectangle(self, place: Place, colour: str, line: float | None) -> None:
        left, bottom, width, height = self._from_below(place)
        look: dict[str, Any] = {"color": colour, "fill": line is None, "linewidth": line or 0}
        self.figure.add_artist(
            Rectangle((left, bottom), width, height, transform=self._corner, **look)
        )

    def _from_below(self, place: Place) -> Place:
        x, y, width, height = place
        return x, -self._top - y - height, width, height

    def advance(self, height: float) -> None:
        """Ends a panel of this height."""
        self._top += height

    def finish(self) -> Figure:
        total = self._top + MARGIN
        self.figure.set_size_inches(WIDTH, total)
        for axes, (x, y, width, height) in self._placed:
            axes.set_position((x / WIDTH, 1 - (y + height) / total, width / WIDTH, height / total))
        return self.figure


def stacked(*panels: Callable[[Canvas], object]) -> Figure:
    """Draws the panels one below the other."""
    with style.context():
        canvas = Canvas()
        for index, draw in enumerate(panels):
            canvas.advance(0.2 if index else 0)
            draw(canvas)
        return canvas.finish()


def _edge(frame: str | None) -> dict[str, Any]:
    return {"edgecolor": frame or style.MUTED, "linewidth": 1.6 if frame else 0.4}


def show(axes: Axes, image: np.ndarray, value_range: Sequence[float] | None) -> None:
    black, white = value_range or (-1, 1)
    pixels = np.atleast_3d(np.clip((image.astype(float) - black) / (white - black), 0, 1))
    pixels = pixels if pixels.shape[-1] == 3 else pixels.mean(axis=-1)
    axes.imshow(pixels, cmap="gray", vmin=0, vmax=1)
    axes.set(xticks=[], yticks=[])
