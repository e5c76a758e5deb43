"""This part looks like that part: why a model with parts answered as it did. It is ours."""

import dataclasses
import functools

import numpy as np
from PIL import Image

from prob_psenn_tf.decisions.abstention import IN_ONE_PLACE
from prob_psenn_tf.explain.answer import Answer
from prob_psenn_tf.explain.explanation import Explanation
from prob_psenn_tf.text import percent

Box = tuple[int, ...]
"""(left, top, right, bottom), in the pixels of the upright file."""


@dataclasses.dataclass(frozen=True, eq=False)
class Match:
    """A place in a training photograph, or in the input if it has no `source`.

    `image` is its crop, if the model keeps pictures.
    """

    source: str | int | None
    box: Box
    image: np.ndarray | None


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """One of a class's parts, as it was found in the input; or else the photo as a whole.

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
        closest: The place in the input that is most like it, even if it is missing.
        is_whole: Whether this is the term for the whole photo, and no part.
    """

    label: int
    index: int
    box: Box | None
    image: np.ndarray | None
    weight: float
    agreement: float
    typicality: float
    matches: tuple[Match, ...]
    closest: Match
    is_whole: bool = False

    @property
    def missing(self) -> bool:
        return self.box is None

    @property
    def verdict(self) -> str:
        """How sure the match is, in a few words."""
        if self.is_whole:
            return "the whole photo"
        if self.missing:
            return "not found"
        return closeness(self.typicality) + (", unsure where" if self.agreement < 0.8 else "")


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class PartExplanation(Explanation):
    """An `Explanation` that says where.

    Attributes:
        parts: The answer's, strongest first, then any that are missing, and last the whole photo
            if the model counts that.
        parts_against: The runner-up's.
        size: The input's own height and width.
        codes: What each class's parts found, [c, T (l + 1)].
        nearness: [c, rows, columns], how far within their limits a class's parts are at each patch.
        strangest: Around the patch that is least like any of the training photos'.
    """

    parts: tuple[Part, ...]
    parts_against: tuple[Part, ...]
    size: tuple[int, ...]
    codes: np.ndarray
    nearness: np.ndarray
    strangest: Box | None

    fits_a_sheet = True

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
        parts = [part for part in self.parts if not part.is_whole]
        p, found = self.probability, sum(not part.missing for part in parts)
        rival = self.class_names[self.rivals[0]]
        sure = "is sure" if p >= 0.95 else "is fairly sure" if p >= 0.75 else "is unsure"
        if self.decision and self.decision.abstain:
            sure = "sets this photo aside"
        count = f"it found {found or 'none'} of the {len(parts)} parts that it knows this class by"
        joint = ", but" if 2 * found < len(parts) and sure.endswith(" sure") else ":"
        text = f'The model {sure}{joint} {count}, and it gives "{rival}" '
        text += percent(self.probabilities[self.rivals[0]])
        is_odd = self.uncertainty.explanation_epistemic > 0.95
        return text + (", though the photo is unusual for any class." if is_odd else ".")

    def without_parts(self) -> str | None:
        """Why this is the answer, if none of its parts was found."""
        if any(not (part.missing or part.is_whole) for part in self.parts):
            return None
        rival, last = self.class_names[self.rivals[0]], self.parts[-1]
        whole = last.weight if last.is_whole else 0.0
        reasons = {
            f'the photo as a whole is more like those of "{self.class_name}"': whole,
            f'the parts of "{rival}" are even less to be seen': self.margin - whole,
            f'"{self.class_name}" is the commoner class': self.class_term,
        }
        helping = [x for x in sorted(reasons, key=lambda x: -reasons[x]) if reasons[x] > 0]
        return f'It leads "{rival}" because {", and ".join(helping)}.' if helping else None

    @property
    def is_strange(self) -> bool:
        """Whether it is set aside for its strangest place."""
        return bool(self.decision and self.decision.reason == IN_ONE_PLACE)

    def sentences(self) -> list[str]:
        def line(number: int, part: Part) -> str:
            like = ", ".join(str(match.source) for match in part.matches)
            start = f"Part {number}: {part.verdict}{_at(part.box)}"
            start = "The whole photo:" if part.is_whole else f"{start},"
            return f"{start} weight {part.weight:+z.1f}." + (
                f" {'It should look' if part.missing else 'It looks'} like {like}." if like else ""
            )

        return [
            *Answer.sentences(self),
            self.how_sure(),
            *filter(None, [self.without_parts()]),
            *(line(number, part) for number, part in enumerate(self.parts, 1)),
            *self.decided(),
            *[f"Its strangest place is{_at(self.strangest)}."] * self.is_strange,
            *filter(None, [self.missing_examples]),
        ]


def _at(box: Box | None) -> str:
    return f" at {' '.join(map(str, box))}" if box else ""


def closeness(typicality: float) -> str:
    return f"{'close' if typicality >= 0.5 else 'fair' if typicality >= 0.1 else 'weak'} match"
