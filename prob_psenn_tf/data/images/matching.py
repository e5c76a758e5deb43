"""Finds the very same pixels in another image: a tag, a watermark or a scanner's marker."""

import dataclasses
import functools

import numpy as np

_FINE, _COARSE = 0.6, 3.0
"""Detail between these widths, in pixels, survives compression and ignores what lies beneath."""

_FAINT = 2.0
"""Detail below this many grey levels is as good as none, so that two blank places do not match."""


@dataclasses.dataclass(frozen=True, eq=False)
class Detail:
    """The [H, W, C] fine detail of an image."""

    values: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray) -> "Detail":
        from scipy.ndimage import gaussian_filter  # Slow to import.

        fine, coarse = (
            gaussian_filter(np.float32(image), width, axes=(0, 1), truncate=2.5)
            for width in (_FINE, _COARSE)
        )
        return cls(fine - coarse)

    @functools.cached_property
    def spectrum(self) -> np.ndarray:
        from scipy import fft

        return fft.rfft2(np.moveaxis(self.values, -1, 0))

    @functools.cached_property
    def _running_energy(self) -> np.ndarray:
        energy = np.square(self.values).sum(axis=-1, dtype=np.float64)
        return np.pad(energy.cumsum(axis=0).cumsum(axis=1), (1, 0)).astype(np.float32)

    def energies(self, height: int, width: int) -> np.ndarray:
        """The sum of squares in each window of that size, by its top left corner."""
        rows = self._running_energy[height:] - self._running_energy[:-height]
        return rows[:, width:] - rows[:, :-width]


@dataclasses.dataclass(frozen=True)
class Match:
    """How alike a window is, up to 1 for the same pixels, and its top left corner."""

    likeness: float
    top: int
    left: int


class Template:
    """A window of one image's detail, to be looked for in others of the same size."""

    def __init__(self, detail: Detail, top: int, left: int, height: int, width: int) -> None:
        window = np.zeros_like(detail.values)
        window[:height, :width] = detail.values[top : top + height, left : left + width]
        self.size, self.conjugate = (height, width), np.conj(Detail(window).spectrum)
        self.energy = np.square(window).sum() + _FAINT**2 * height * width * window.shape[-1]

    def best_in(self, detail: Detail) -> Match:
        """Likeness is 2 a.b / (a.a + b.b). Unlike a correlation, it minds the contrast too."""
        from scipy import fft

        spectrum = np.einsum("cij,cij->ij", detail.spectrum, self.conjugate)
        products, energies = (
            fft.irfft2(spectrum, detail.values.shape[:2]),
            detail.energies(*self.size),
        )
        likeness = 2 * products[: len(energies), : energies.shape[1]] / (energies + self.energy)
        top, left = np.unravel_index(likeness.argmax(), likeness.shape)
        return Match(float(likeness[top, left]), int(top), int(left))
