"""Makes the explanation of a model of one class, from how strange each patch is."""

from typing import TYPE_CHECKING

import numpy as np

from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.explain.part_explanation import Match
from prob_psenn_tf.explain.part_matches import MATCHES, crop, in_file
from prob_psenn_tf.explain.strange_place import StrangePlace
from prob_psenn_tf.extensions import patches
from prob_psenn_tf.fitted.state import ELSEWHERE, Fitted

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas

_ITSELF = 1e-3
"""Of the squared distance to the other kept patches: nearer than that, one is the input's own."""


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
        layout=_draw,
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


def _draw(canvas: "Canvas", explanation: StrangePlace) -> None:
    from prob_psenn_tf.explain import strange_picture  # matplotlib is slow to import.

    strange_picture.draw(canvas, explanation)
