"""All that a Prob-PSENN's explanations are made from, and what its training examples add."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.decisions.scaling import Scaling
from prob_psenn_tf.fitted.examples import Examples
from prob_psenn_tf.fitted.fidelity import Fidelity
from prob_psenn_tf.fitted.state import ELSEWHERE, Fitted
from prob_psenn_tf.inputs import Kind
from prob_psenn_tf.inputs.batching import in_batches
from prob_psenn_tf.method import head
from prob_psenn_tf.method.distances import Distance

NEIGHBOURS = 4
"""Of the answer's class, and again of the runner-up's."""


@dataclasses.dataclass(frozen=True, eq=False)
class Example:
    """A training example, by its id. `image` is `None` if the model keeps no pictures."""

    image: np.ndarray | None
    label: int
    distance: float
    source: str | int


@dataclasses.dataclass(frozen=True, eq=False)
class Explainer:
    """`model.explainer()` returns one, which holds until the model's weights change.

    Attributes:
        sets: [N, c, l], the prototypes behind every prediction.
        decoder: From [..., l] codes to inputs, if the model has one.
        assess: The model's.
        slopes: Given a batch and [c] weights, the gradient of that sum of each input's logits.
    """

    class_names: tuple[str, ...]
    kind: Kind
    sets: np.ndarray
    phi: Distance
    scaling: Scaling
    fitted: Fitted
    decoder: Callable[[Any], np.ndarray] | None
    assess: Callable[[Any], Assessment]
    slopes: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def decode(self, codes: Any) -> np.ndarray:
        assert self.decoder
        return self.decoder(codes)

    def distances(self, codes: np.ndarray) -> np.ndarray:
        """[B, l] -> [B, N, c]"""
        return in_batches(lambda z: self.phi(z, self.sets), codes)

    def labels(self, codes: np.ndarray, sets: np.ndarray | None = None) -> np.ndarray:
        """The answers to [B, l] codes, from our prototypes or from other `sets`."""
        r = self.sets if sets is None else sets
        p = in_batches(lambda z: head.prediction(self.scaling.shifted(self.phi(z, r))), codes)
        return p.argmax(axis=1)

    @functools.cached_property
    def stand_ins(self) -> np.ndarray | None:
        """[N, c]: the kept example that shows each prototype, where none can be drawn."""
        examples = self.fitted.examples
        if self.kind.is_drawn or not examples:
            return None
        return np.hstack([examples.nearest(self.sets[:, i], i) for i in range(self.sets.shape[1])])

    def agreement(self, codes: np.ndarray) -> float | None:
        """How often [B, l] codes keep their answer when those examples replace the prototypes."""
        if self.stand_ins is None or not self.fitted.examples:
            return None
        real = self.fitted.examples.codes[self.stand_ins]
        return float(np.mean(self.labels(codes) == self.labels(codes, real)))

    def nearest(self, code: np.ndarray, label: int, count: int) -> dict[int, float]:
        """The distances from an [l] code to a class's nearest kept examples, by their indices."""
        if not (examples := self.fitted.examples):
            return {}
        (nearest,) = examples.nearest(code[None], label, count)
        (distances,) = np.asarray(self.phi(0 * code[None], examples.codes[nearest] - code))
        return dict(zip(nearest.tolist(), distances.tolist(), strict=True))

    def example(self, index: int, distance: float) -> Example:
        examples = self.fitted.examples
        assert examples
        picture = examples.picture(index)
        image = None if picture is None else self.kind.from_pixels(picture)
        return Example(image, int(examples.labels[index]), distance, examples.sources[index])

    def neighbours(self, code: np.ndarray, label: int) -> list[Example]:
        return [self.example(*pair) for pair in self.nearest(code, label, NEIGHBOURS).items()]

    @property
    def warning(self) -> str | None:
        """Why the decoded pictures are not to be believed, if they are not."""
        if Fidelity in self.fitted.outdated:
            return "Whether to rely on the decoded pictures has not been measured since training."
        return self.fitted.fidelity.warning if self.fitted.fidelity else None

    @property
    def missing_examples(self) -> str | None:
        """Where the training examples are, if they should be shown and are not at hand."""
        if self.fitted.lacks_pictures:
            return ELSEWHERE
        if Examples in self.fitted.outdated or not (self.kind.is_drawn or self.fitted.examples):
            return "The model keeps no training examples to show. Call `keep_examples(data.train)`."
        return None
