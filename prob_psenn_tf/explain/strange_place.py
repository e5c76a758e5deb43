"""This should look like that: why a model of one class flagged an input, or passed it."""

import dataclasses
import functools
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.decisions.abstention import Decision
from prob_psenn_tf.explain.answer import Answer
from prob_psenn_tf.explain.part_explanation import Box, Match
from prob_psenn_tf.explain.part_matches import MATCHES, crop, in_file
from prob_psenn_tf.extensions import patches
from prob_psenn_tf.fitted.state import ELSEWHERE, Fitted

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas

_ITSELF = 1e-3
"""Of the squared distance to the other kept patches: nearer than that, one is the input's own."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class StrangePlace(Answer):
    """An input's strangest place, beside the normal ones that are most like it.

    A vector has no places, so its `box`, `crop` and `scores` are `None`.

    Attributes:
        decision: Whether it is flagged, with its novelty and the threshold.
        box: Around the strangest place, in the file's own pixels.
        crop: What is there.
        matches: The normal crops, or vectors, that are most like it. No two share a photo.
        scores: [rows, columns], each patch's squared distance from what is normal.
        size: The input's own height and width.
        missing_examples: Where the normal crops are, if they are not at hand.
    """

    decision: Decision
    box: Box | None
    crop: np.ndarray | None
    matches: tuple[Match, ...]
    scores: np.ndarray | None
    size: tuple[int, ...]
    missing_examples: str | None

    @property
    def novelty(self) -> float:
        return float(self.decision.novelty)

    @functools.cached_property
    def heat_map(self) -> np.ndarray | None:
        """[H, W]: the `scores`, at the size of `image`."""
        if self.scores is None:
            return None
        heat = Image.fromarray(np.float32(self.scores))
        return np.array(heat.resize(self.image.shape[1::-1], Image.Resampling.BILINEAR))

    @property
    def verdict(self) -> str:
        return (
            f'{"Flagged: not like" if self.decision.abstain else "Passes as"} "{self.class_name}"'
        )

    def why(self) -> str:
        decision = self.decision
        return (
            f"Its novelty, {decision.novelty:.2f}, is {'' if decision.abstain else 'not '}above "
            f"{decision.threshold:.2f}, the threshold for {100 * decision.rate:.3g}% false alarms."
        )

    def sentences(self) -> list[str]:
        place = [f"Its strangest place is at {' '.join(map(str, self.box))}."] if self.box else []
        like = ", ".join(str(match.source) for match in self.matches)
        words = "It should look like" if self.decision.abstain else "It looks like"
        return [
            f"{self.verdict}. {self.why()}",
            *place,
            *([f"{words} {like}."] if like else []),
            *filter(None, [self.missing_examples]),
        ]

    def draw(self, canvas: "Canvas") -> None:
        from prob_psenn_tf.explain import strange_picture  # matplotlib is slow to import.

        strange_picture.draw(canvas, self)


def explain(
    image: np.ndarray,
    size: np.ndarray,
    grid: tuple[int, int] | None,
    assessment: Assessment,
    to_examples: np.ndarray,
    fitted: Fitted,
) -> StrangePlace:
    """`to_examples` are the squared distances from its strangest patch to each kept one."""
    assert assessment.decision
    box = cropped = scores = None
    if grid:
        scores = assessment.answers.strange_patches[0].reshape(grid)
        around = patches.boxes(grid, image.shape)[scores.argmax()]
        box, cropped = in_file(around, image.shape, size), crop(image, around, image.shape)
    return StrangePlace(
        image,
        None,
        assessment.probabilities[0],
        tuple(assessment.class_names),
        (0, 255) if grid else None,
        decision=assessment.decision.only(),
        box=box,
        crop=cropped,
        matches=tuple(_match(fitted, index, image.shape) for index in likest(fitted, to_examples)),
        scores=scores,
        size=tuple(map(int, size)),
        missing_examples=ELSEWHERE if fitted.lacks_pictures else None,
    )


def likest(fitted: Fitted, gaps: np.ndarray) -> list[int]:
    """The nearest kept examples, each from another photo, and none from the input itself."""
    if not fitted.examples:
        return []
    sources, order = fitted.examples.sources, np.argsort(gaps).tolist()
    is_itself = gaps[order[0]] < _ITSELF * np.median(gaps)
    firsts: dict[str | int, int] = {}
    for index in order:
        firsts.setdefault(sources[index], index)
        if len(firsts) == MATCHES + is_itself:
            break
    return list(firsts.values())[int(is_itself) :]


def _match(fitted: Fitted, index: int, shape: tuple[int, ...]) -> Match:
    examples, locations = fitted.examples, fitted.part_locations
    assert examples
    box = in_file(locations.boxes[index, 0], shape, locations.sizes[index]) if locations else ()
    return Match(examples.sources[index], box, examples.picture(index))
