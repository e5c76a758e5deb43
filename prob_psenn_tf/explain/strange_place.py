"""This should look like that: why a model of one class flagged an input, or passed it."""

import dataclasses
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from prob_psenn_tf.decisions.abstention import Decision
from prob_psenn_tf.explain.answer import Answer
from prob_psenn_tf.explain.part_explanation import Box, Match

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas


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
        layout: Draws it.
    """

    decision: Decision
    box: Box | None
    crop: np.ndarray | None
    matches: tuple[Match, ...]
    scores: np.ndarray | None
    size: tuple[int, ...]
    missing_examples: str | None
    layout: Callable[["Canvas", Any], None]

    fits_a_sheet = True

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
        self.layout(canvas, self)
