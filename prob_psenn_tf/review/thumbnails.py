"""The page's pictures: each once, and as large as the page's size allows."""

import base64
import io
from collections.abc import Callable, Hashable

import numpy as np

from prob_psenn_tf import progress
from prob_psenn_tf.data.images.decode import as_pil

_SIDES = (176, 144, 112, 96, 80, 64, 56, 48, 40, 32, 24, 16)
_LOSSLESS_SIDE, _QUALITY, _SAMPLE = 64, 65, 100

Source = Callable[[], np.ndarray | None]
"""Returns 0-255 pixels, or `None` where there is only a name to show."""


class Thumbnails:
    """Pictures are read only when the page is written."""

    def __init__(self) -> None:
        self.places: dict[Hashable, int] = {}
        self.sources: list[Source] = []
        self.names: list[str] = []

    def add(self, key: Hashable, source: Source, name: str = "") -> int:
        """Returns the picture's place, which is the same for the same key."""
        if key not in self.places:
            self.places[key] = len(self.sources)
            self.sources.append(source)
            self.names.append(name)
        return self.places[key]

    def encoded(self, budget: int) -> list[str]:
        """Each as a WebP file in base 64, in about `budget` characters together."""
        places = np.linspace(0, len(self.sources) - 1, _SAMPLE).astype(int)
        sample = [self.sources[place]() for place in places]
        for style in ((_SIDES[0], True), *((side, False) for side in _SIDES)):
            if np.mean([len(_webp(x, *style)) for x in sample]) * len(self.sources) <= budget:
                break
        files = []
        with progress.bar(len(self.sources), "Making thumbnails") as bar:
            for source in self.sources:
                files.append(_webp(source(), *style))
                bar.update()
        return files


def _webp(pixels: np.ndarray | None, side: int, exact_if_small: bool) -> str:
    if pixels is None or pixels.ndim < 2:
        return ""
    image = as_pil(pixels)
    image.thumbnail((side, side))
    exact = exact_if_small and max(image.size) <= _LOSSLESS_SIDE
    image.save(buffer := io.BytesIO(), "WEBP", lossless=exact, quality=_QUALITY, method=2)
    return base64.b64encode(buffer.getvalue()).decode()
