"""This part looks like that part: why a model with parts answered as it did. It is ours."""

import dataclasses
import functools

import numpy as np
from PIL import Image

from prob_psenn_tf.explain.answer import Answer
from prob_psenn_tf.explain.explanation import Explanation
from prob_psenn_tf.text import percent

Box = tuple[int, ...]
"""(left, top, right, bottom), in the pixels of the upright file."""


@dataclasses.dataclass(frozen=True, eq=False)
class Match:
    """A part in a training photograph. `image` is its crop, if the model keeps pictures."""

    source: str | int
    box: Box
    image: np.ndarray | None


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """One of a class's parts, as it was found in the input.

    Attributes:
        label: Its class.
        index: Which of that class's K parts it is.
        box: Where it is, or `None` if it is missing.
        image: That crop of the input, or `None`.
        weight: Its share of its class's lead. The answer's weights add up to the margin, and the
            runner-up's to minus that.
        agreement: The share of the sampled prototypes that put it within a patch of that place.
        typicality: The share of its class's training photographs in which it is farther.
        matches: The training crops that are most like it, or the clearest if it is missing.
    """

    label: int
    index: int
    box: Box | None
    image: np.ndarray | None
    weight: float
    agreement: float
    typicality: float
    matches: tuple[Match, ...]

    @property
    def missing(self) -> bool:
        return self.box is None

    @property
    def verdict(self) -> str:
        """How sure the match is, in a few words."""
        if self.missing:
            return "not found"
        return closeness(self.typicality) + (", unsure where" if self.agreement < 0.8 else "")


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class PartExplanation(Explanation):
    """An `Explanation` that says where.

    Attributes:
        parts: The answer's, strongest first, and any that are missing last.
        parts_against: The runner-up's.
        size: The input's own height and width.
        codes: What each class's parts found, [c, K (l + 1)].
        nearness: [c, rows, columns], how far within their limits a class's parts are at each patch.
    """

    parts: tuple[Part, ...]
    parts_against: tuple[Part, ...]
    size: tuple[int, ...]
    codes: np.ndarray
    nearness: np.ndarray

    @property
    def margin(self) -> float:
        """The runner-up's mean distance less the answer's."""
        mean = self.distances.mean(axis=0)
        return float(mean[self.rivals[0]] - mean[self.label])

    def code_for(self, label: int) -> np.ndarray:
        return self.codes[label]

    @functools.cached_property
    def heat_map(self) -> np.ndarray:
        """[H, W]: positive near the answer's parts, and negative near the runner-up's."""
        heat = Image.fromarray(
            np.float32(self.nearness[self.label] - self.nearness[self.rivals[0]])
        )
        return np.array(heat.resize(self.image.shape[1::-1], Image.Resampling.BILINEAR))

    def how_sure(self) -> str:
        p, found = self.probability, sum(not part.missing for part in self.parts)
        rival = self.class_names[self.rivals[0]]
        sure = "is sure" if p >= 0.95 else "is fairly sure" if p >= 0.75 else "is unsure"
        if self.decision and self.decision.abstain:
            sure = "sets this photo aside"
        parts = (
            f"it found {found or 'none'} of the {len(self.parts)} parts that it knows this class by"
        )
        joint = ", but" if 2 * found < len(self.parts) and sure.endswith(" sure") else ":"
        text = f'The model {sure}{joint} {parts}, and it gives "{rival}" '
        text += percent(self.probabilities[self.rivals[0]])
        is_odd = self.uncertainty.explanation_epistemic > 0.95
        return text + (", though the photo is unusual for any class." if is_odd else ".")

    def sentences(self) -> list[str]:
        def line(number: int, part: Part) -> str:
            place = f" at {' '.join(map(str, part.box))}" if part.box else ""
            like = ", ".join(str(match.source) for match in part.matches)
            return f"Part {number}: {part.verdict}{place}, weight {part.weight:+z.1f}." + (
                f" {'It should look' if part.missing else 'It looks'} like {like}." if like else ""
            )

        return [
            *Answer.sentences(self),
            self.how_sure(),
            *(line(number, part) for number, part in enumerate(self.parts, 1)),
            *self.decided(),
            *filter(None, [self.missing_examples]),
        ]


def closeness(typicality: float) -> str:
    return f"{'close' if typicality >= 0.5 else 'fair' if typicality >= 0.1 else 'weak'} match"
