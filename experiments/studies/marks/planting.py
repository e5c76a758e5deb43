"""Puts a mark on one class's training photos, and on the other classes' test photos."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from prob_psenn_tf.data import Dataset, Split


def _tag(draw: ImageDraw.ImageDraw) -> None:
    """A yellow square with a red cross."""
    draw.rectangle((0, 0, 21, 21), "gold")
    draw.rectangle((0, 8, 21, 13), "darkred")
    draw.rectangle((8, 0, 13, 21), "darkred")


def _text(draw: ImageDraw.ImageDraw) -> None:
    """Half transparent, as a watermark is."""
    draw.text(
        (1, 0),
        "LAB 7 (c)",
        (255, 255, 255, 190),
        font_size=14,
        stroke_width=1,
        stroke_fill=(0, 0, 0, 130),
    )


def _ruler(draw: ImageDraw.ImageDraw) -> None:
    draw.rectangle((0, 0, 89, 11), "ivory")
    for tick in range(2, 90, 5):
        draw.line((tick, 0, tick, 8 if tick % 25 == 2 else 4), "black")


def _dot(draw: ImageDraw.ImageDraw) -> None:
    draw.ellipse((0, 0, 8, 8), "deepskyblue")


KINDS: dict[str, tuple[Callable[[ImageDraw.ImageDraw], None], tuple[float, float]]] = {
    "tag": (_tag, (0.07, 0.07)),
    "text": (_text, (0.5, 0.9)),
    "ruler": (_ruler, (0.15, 1.0)),
    "dot": (_dot, (0.97, 0.03)),
}
"""How each is drawn, and where it lies if it is fixed, in shares of the room that it has."""


@dataclasses.dataclass(frozen=True)
class Mark:
    """`share` is that of its class's training photos which get it."""

    kind: str
    moves: bool
    share: float

    def on(self, pixels: np.ndarray, random: np.random.Generator) -> Image.Image:
        draw, place = KINDS[self.kind]
        image, layer = Image.fromarray(pixels), Image.new("RGBA", pixels.shape[1::-1])
        draw(ImageDraw.Draw(layer))
        layer = layer.crop(layer.getbbox())
        room = np.subtract(image.size, layer.size)
        left, top = map(int, room * (random.random(2) if self.moves else place))
        image.paste(layer, (left, top), layer)
        return image


@contextlib.contextmanager
def planted(data: Dataset, label: int, mark: Mark, seed: int) -> Iterator[Dataset]:
    """The marked photos are JPEG files in a temporary folder."""
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:

        def marked(name: str, split: Split) -> Split:
            own = (split.labels == label) & (random.random(len(split)) < mark.share)
            files = list(split.images.sources)
            for index in np.flatnonzero(split.labels != label if name == "test" else own):
                files[index] = Path(folder, f"{name}{index}.jpg")
                mark.on(split.images[index], random).save(files[index], quality=90)
            images = dataclasses.replace(split.images, sources=files)
            return dataclasses.replace(split, images=images)

        train, validation, test = (marked(*pair) for pair in data.splits.items())
        yield dataclasses.replace(data, train=train, validation=validation, test=test)
