"""What every model's explanation starts with."""

import dataclasses
import os
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from prob_psenn_tf.text import printable

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas, Figure


@dataclasses.dataclass(frozen=True, eq=False)
class Prototype:
    """A prototype as it is shown.

    Attributes:
        image: Decoded, or else the thumbnail of the nearest training example, if there is one.
        label: Its class.
        distance: From the input to the prototype itself.
        index: Its place along axis 1 of `model.distances`.
        source: That example's id; `None` if there is none.
    """

    image: np.ndarray | None
    label: int
    distance: float
    index: int
    source: str | int | None = None


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Answer:
    """An input and what a model made of it. Images are in `value_range`."""

    image: np.ndarray
    reconstruction: np.ndarray | None
    probabilities: np.ndarray
    class_names: tuple[str, ...]
    value_range: tuple[float, ...] | None

    fits_a_sheet: ClassVar[bool] = False
    """Whether `draw` asks no more of its canvas than a `Sheet` has."""

    @property
    def label(self) -> int:
        return int(self.probabilities.argmax())

    @property
    def class_name(self) -> str:
        return self.class_names[self.label]

    @property
    def probability(self) -> float:
        return float(self.probabilities[self.label])

    def sentences(self) -> list[str]:
        return [f'Predicted "{self.class_name}" with probability {self.probability:.2f}.']

    def draw(self, canvas: "Canvas") -> None:
        raise NotImplementedError

    def plot(self) -> "Figure":
        """Returns the explanation as a matplotlib Figure."""
        from prob_psenn_tf.plots.canvas import stacked  # matplotlib is slow to import.

        return stacked(self.draw)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the picture as a .png, a .pdf or an .svg, in the quickest way."""
        if not os.fspath(path).lower().endswith(".png"):
            self.plot().savefig(path)
        elif not self.fits_a_sheet:
            self.plot().savefig(path, pil_kwargs={"compress_level": 1})
        else:
            from prob_psenn_tf.plots.sheet import Raster  # matplotlib is slow to import.

            raster: Any = Raster()
            self.draw(raster)
            raster.save(path)

    def _repr_png_(self) -> bytes:
        """The picture, in a notebook."""
        return self.plot()._repr_png_()

    def __repr__(self) -> str:
        return printable("\n".join(self.sentences()))
