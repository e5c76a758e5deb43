"""Real training examples that a model keeps, to show beside or in place of decoded prototypes."""

import dataclasses
import functools
import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

from prob_psenn_tf import progress
from prob_psenn_tf.data.images import as_pil

NEIGHBOURS = 4
"""Of the answer's class, and again of the runner-up's."""

THUMBNAIL_SIDE, _LOSSLESS_SIDE = 128, 64


@dataclasses.dataclass(frozen=True, eq=False)
class Example:
    """A training example, by its id. `image` is `None` if the model keeps no pictures."""

    image: np.ndarray | None
    label: int
    distance: float
    source: str | int


@dataclasses.dataclass(frozen=True, eq=False)
class Exemplars:
    """[n, l] codes, [n] labels, the ids as JSON, and any thumbnails' files, cut at `bounds`."""

    codes: np.ndarray
    labels: np.ndarray
    ids: np.ndarray
    files: np.ndarray
    bounds: np.ndarray

    @classmethod
    def stored_in(cls, arrays: Mapping[str, np.ndarray]) -> "Exemplars | None":
        names = [f"exemplar_{field.name}" for field in dataclasses.fields(cls)]
        return cls(*(arrays[name] for name in names)) if names[0] in arrays else None

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"exemplar_{f.name}": getattr(self, f.name) for f in dataclasses.fields(self)}

    @functools.cached_property
    def sources(self) -> list[str | int]:
        return json.loads(self.ids.tobytes())

    def picture(self, index: int) -> np.ndarray | None:
        """[H, W, C], 0 to 255."""
        if not len(self.files):
            return None
        content = self.files[self.bounds[index] : self.bounds[index + 1]]
        return np.atleast_3d(np.asarray(Image.open(io.BytesIO(content.tobytes()))))

    def nearest(self, codes: np.ndarray, label: int, count: int = 1) -> np.ndarray:
        """The indices of a class's examples that are nearest to [P, l] points: [P, count]."""
        members = np.flatnonzero(self.labels == label)
        own = self.codes[members]
        return members[np.argsort(np.square(own).sum(axis=1) - 2 * codes @ own.T)[:, :count]]

    def stand_ins(self, sets: np.ndarray) -> np.ndarray:
        """For [N, c, l] prototypes, the nearest example of each one's class: [N, c]."""
        return np.hstack([self.nearest(sets[:, i], i) for i in range(sets.shape[1])])


def choose(labels: np.ndarray, at_most: int) -> np.ndarray:
    """Indices that take the classes in turn, so that rare ones are kept whole, and none is lost."""
    order = np.argsort(labels, kind="stable")
    turn = np.empty(len(labels), int)
    turn[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(np.argsort(turn, kind="stable")[: max(at_most, len(np.unique(labels)))])


def keep(codes: np.ndarray, labels: np.ndarray, ids: np.ndarray, pictures: Any) -> Exemplars:
    """`pictures` are 0-255 images, one for each code, or none."""
    files = []
    with progress.bar(len(pictures), "Making thumbnails") as bar:
        for index in range(len(pictures)):
            files.append(thumbnail(pictures[index]))
            bar.update()
    names = np.frombuffer(json.dumps(ids.tolist()).encode(), np.uint8)
    content = np.frombuffer(b"".join(files), np.uint8)
    return Exemplars(codes, labels, names, content, np.cumsum([0, *map(len, files)]))


def thumbnail(pixels: np.ndarray, side: int = THUMBNAIL_SIDE) -> bytes:
    """A PNG of a small 0-255 image, or a JPEG of a large one, shrunk to `side`."""
    image = as_pil(pixels)
    small = max(image.size) <= _LOSSLESS_SIDE
    image.thumbnail((side, side))
    image.save(buffer := io.BytesIO(), "PNG" if small else "JPEG", quality=80)
    return buffer.getvalue()


def neighbours(model: Any, code: np.ndarray, label: int) -> list[Example]:
    """A class's kept examples that are nearest to an [l] code."""
    return [
        Example(shown(model, index), label, distance, model.exemplars.sources[index])
        for index, distance in nearest_to(model, code, label, NEIGHBOURS).items()
    ]


def nearest_to(model: Any, code: np.ndarray, label: int, count: int) -> dict[int, float]:
    """The distances of a class's nearest kept examples, by their indices."""
    (nearest,) = model.exemplars.nearest(code[None], label, count)
    squared = np.square(model.exemplars.codes[nearest] - code).sum(axis=1)
    distances = squared if model.distance == "squared" else np.sqrt(squared)
    return dict(zip(nearest.tolist(), distances.tolist(), strict=True))


def shown(model: Any, index: int) -> np.ndarray | None:
    """An example's picture, in the model's `value_range`."""
    picture = model.exemplars.picture(index)
    return None if picture is None else model.from_pixels(picture)


def agreement(model: Any, codes: np.ndarray) -> float:
    """How often [B, l] codes keep their answer when the stand-ins replace the prototypes."""
    sets = model.inference_sets()
    real = model.exemplars.codes[model.exemplars.stand_ins(sets)]
    answers = [np.argmax(model.latent_probabilities(codes, sets=r), axis=1) for r in (sets, real)]
    return float(np.mean(answers[0] == answers[1]))
