"""Each part's weight in an answer, and the training crops that it looks like."""

import numpy as np

from prob_psenn_tf.explain.part_explanation import Box, Match
from prob_psenn_tf.fitted.state import Fitted
from prob_psenn_tf.inputs.kind import in_own_pixels

MATCHES = 3


def weights(terms: np.ndarray, strengths: np.ndarray, label: int, other: int) -> np.ndarray:
    """The margin over `other`, shared among a class's parts by their strengths, from [c, K] each.

    What the strengths leave of it is owed to the other class's parts, and is shared equally.
    """
    margin = terms[other].sum() - terms[label].sum()
    return strengths[label] + (margin - strengths[label].sum()) / terms.shape[1]


def found_parts(fitted: Fitted, gaps: np.ndarray) -> np.ndarray:
    """Whether each part is there, given [..., c, K] gaps."""
    assert fitted.part_statistics
    return gaps <= fitted.part_statistics.limits


def likest(
    fitted: Fitted, label: int, k: int, code: np.ndarray | None, count: int | None = MATCHES
) -> list[int]:
    """The kept examples that show a part most like `code`, or else most clearly."""
    examples, part_locations, part_statistics = (
        fitted.examples,
        fitted.part_locations,
        fitted.part_statistics,
    )
    if not (examples and part_locations and part_statistics):
        return []
    own = np.flatnonzero(
        (examples.labels == label) & (part_locations.gaps[:, k] <= part_statistics.limits[label, k])
    )
    gaps = part_locations.gaps[own, k]
    if code is not None:
        gaps = np.square(examples.codes[own, k * len(code) : (k + 1) * len(code)] - code).sum(1)
    return own[np.argsort(gaps, kind="stable")[:count]].tolist()


def match(fitted: Fitted, index: int, k: int, shape: tuple[int, ...]) -> Match:
    assert fitted.examples
    assert fitted.part_locations
    box, picture = fitted.part_locations.boxes[index, k], fitted.examples.picture(index)
    return Match(
        fitted.examples.sources[index],
        in_file(box, shape, fitted.part_locations.sizes[index]),
        None if picture is None else crop(picture, box, shape),
    )


def crop(picture: np.ndarray, box: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`box` is in the pixels of an image of `shape`, which `picture` may be smaller than."""
    left, top, right, bottom = in_file(box, shape, np.array(picture.shape[:2]))
    return picture[top : max(bottom, top + 1), left : max(right, left + 1)]


def in_file(box: np.ndarray, shape: tuple[int, ...], size: np.ndarray) -> Box:
    return tuple(map(int, in_own_pixels(box, shape, size)))
