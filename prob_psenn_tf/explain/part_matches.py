"""Each part's weight in an answer, and the training crops that it looks like."""

import numpy as np

from prob_psenn_tf.data.readers import in_own_pixels
from prob_psenn_tf.explain.part_explanation import Box, Match
from prob_psenn_tf.fitted.state import Fitted

MATCHES = 3

_SAME = 1e-3
"""The squared distance between two codes of one photo that rounding can explain."""


def weights(terms: np.ndarray, strengths: np.ndarray, label: int, other: int) -> np.ndarray:
    """The margin over `other`, shared among a class's parts by their strengths, from [c, K] each.

    What the strengths leave of it is owed to the other class's parts, and is shared equally.
    """
    margin = terms[other].sum() - terms[label].sum()
    return strengths[label] + (margin - strengths[label].sum()) / terms.shape[1]


def whole_weight(whole: np.ndarray, label: int, other: int) -> float:
    """The whole photo's share of the margin, from its [c] terms."""
    return float(whole[other] - whole[label])


def itself(fitted: Fitted, label: int, code: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Marks the kept examples that are the input, by what a class's parts find, and where."""
    examples, locations = fitted.examples, fitted.part_locations
    if not (examples and locations):
        return np.zeros(0, bool)
    is_same = (examples.labels == label) & (locations.boxes == boxes).all(axis=(1, 2))
    is_same[is_same] = np.square(examples.codes[is_same] - code).sum(axis=1) < _SAME
    return is_same


def found_parts(fitted: Fitted, gaps: np.ndarray) -> np.ndarray:
    """Whether each part is there, given [..., c, K] gaps."""
    assert fitted.part_statistics
    return gaps <= fitted.part_statistics.limits


def likest(
    fitted: Fitted,
    label: int,
    k: int,
    code: np.ndarray | None,
    count: int | None = MATCHES,
    left_out: np.ndarray | bool = False,
) -> list[int]:
    """The kept examples that show a term most like `code`, or else show a part most clearly."""
    examples, locations, statistics = fitted.examples, fitted.part_locations, fitted.part_statistics
    if not (examples and locations and statistics):
        return []
    is_shown = (examples.labels == label) & np.logical_not(left_out)
    if k < locations.gaps.shape[1]:  # It is a part, and not the whole photo.
        is_shown &= locations.gaps[:, k] <= statistics.limits[label, k]
    own = np.flatnonzero(is_shown)
    if code is None:
        gaps = locations.gaps[own, k]
    else:
        gaps = np.square(examples.codes[own, k * len(code) : (k + 1) * len(code)] - code).sum(1)
    return own[np.argsort(gaps, kind="stable")[:count]].tolist()


def match(fitted: Fitted, index: int, k: int, shape: tuple[int, ...]) -> Match:
    """A kept example's part `k`. Past the last part, that is all of it."""
    assert fitted.examples
    assert fitted.part_locations
    boxes, picture = fitted.part_locations.boxes[index], fitted.examples.picture(index)
    box = boxes[k] if k < len(boxes) else whole_box(shape)
    return Match(
        fitted.examples.sources[index],
        in_file(box, shape, fitted.part_locations.sizes[index]),
        None if picture is None else crop(picture, box, shape),
    )


def whole_box(shape: tuple[int, ...]) -> np.ndarray:
    return np.array([0, 0, shape[1], shape[0]], np.float32)


def crop(picture: np.ndarray, box: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`box` is in the pixels of an image of `shape`, which `picture` may be smaller than."""
    left, top, right, bottom = in_file(box, shape, np.array(picture.shape[:2]))
    return picture[top : max(bottom, top + 1), left : max(right, left + 1)]


def in_file(box: np.ndarray, shape: tuple[int, ...], size: np.ndarray) -> Box:
    return tuple(map(int, in_own_pixels(box, shape, size)))
