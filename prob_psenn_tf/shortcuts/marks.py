"""Tells whether what a part finds is a mark: the same pixels, or the same place at an edge.

A mark may be on only some of a class's photos, so both cues look at those that match it best.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from prob_psenn_tf.data.images.matching import Detail, Template
from prob_psenn_tf.data.images.overlays import Overlay, WholeMark
from prob_psenn_tf.extensions import patches
from prob_psenn_tf.fitted.shortcuts import SAME_PIXELS, SAME_PLACE, Finding
from prob_psenn_tf.shortcuts.photos import Photos, Sought

_FEWEST, _MOST = 4, 8
"""How many of its best photos a part's pixels are compared in."""

_SIDES = (1 / 14, 1 / 7)
"""Of the windows that are compared, as shares of the image's side: for dots, and for text."""

_SAME, _EXACT = 0.75, 0.92
"""The likeness that most of them must reach, and that one must. Petals stay below the second."""

_UNLIKE = 2.5
"""How many times as far from 1 the other classes' photos must be. An edge is alike everywhere."""

_EDGE, _THERE, _BY_CHANCE, _DOUBT = 0.16, 0.8, 0.15, 1e-4
"""The share of a side that is its edge, the share of matches that must be in one place, a generous
chance that one is, and the most probability that so many are by chance."""


_COMPARED, _VISIBLE, _ABOVE_NOISE = 16, 1.5, 2.5
"""Crops of a place to compare, the grey levels by which they must differ, and by how many times."""

_BOLD = 6.0
"""The grey levels that a blurred mark must have."""


class _Mark(NamedTuple):
    """The photo that shows it, and the window there: top, left, height and width."""

    kind: str
    row: int
    window: tuple[int, int, int, int]


def of_class(
    photos: Photos, label: int, parts: Sequence[Sought], extra: Sought | None
) -> list[Finding]:
    """At most one finding, since the parts of a class that has a mark mostly share it."""
    detail = functools.cache(lambda row: Detail.of(photos.images[row]))
    marks = [
        _same_pixels(photos, label, part, detail) or _same_place(photos, label, part, detail)
        for part in parts
    ]
    is_on_mark, found = np.array(list(map(bool, marks))), list(filter(None, marks))
    if extra and not found:
        found = list(filter(None, [_same_pixels(photos, label, extra, detail)]))
    if not found:
        return []
    kind, row, (top, left, height, width) = min(found, key=lambda x: x.kind != SAME_PIXELS)
    overlay = Overlay(photos.images[row][top : top + height, left : left + width], top, left, label)
    whole = WholeMark.of(overlay, photos.images, photos.labels)
    top, left, height, width = whole.window
    box = np.array([left, top, left + width, top + height])
    return [Finding(label, kind, is_on_mark, whole.share, photos.kept[row], box)]


def _same_pixels(
    photos: Photos, label: int, sought: Sought, detail: Callable[[int], Detail]
) -> _Mark | None:
    own = photos.ranked(photos.labels == label, sought.gaps)
    if len(own) < _FEWEST:
        return None
    own = own[: np.clip(len(own) // 5, _FEWEST, _MOST)]
    others = photos.ranked(photos.labels != label, sought.gaps)[:_MOST]
    for row in own[:2]:
        for side in _SIDES:
            window = _busiest_window(detail(row), photos.grid, sought.places[row], side)
            template = Template(detail(row), *window)
            likenesses = [template.best_in(detail(x)).likeness for x in own if x != row]
            if (inside := np.median(likenesses)) >= _SAME and max(likenesses) >= _EXACT:
                outside = np.quantile([template.best_in(detail(x)).likeness for x in others], 0.75)
                if 1 - outside >= _UNLIKE * (1 - inside) and inside - outside > 0.1:
                    return _Mark(SAME_PIXELS, row, window)
    return None


def _busiest_window(
    detail: Detail, grid: Sequence[int], place: int, share: float
) -> tuple[int, int, int, int]:
    """Of those with that share of each side and their middle near a patch, the most detailed."""
    shape = np.array(detail.values.shape[:2])
    patch, size = shape / grid, np.maximum(np.round(share * shape), 4).astype(int)
    energies = detail.energies(*size)
    middle = (patches.spots(grid)[place] + 0.5) * patch - size / 2
    low, high = (
        np.clip(middle + reach, 0, np.subtract(energies.shape, 1)).astype(int)
        for reach in (-patch, patch)
    )
    near = energies[low[0] : high[0] + 1, low[1] : high[1] + 1]
    top, left = low + np.unravel_index(near.argmax(), near.shape)
    return top, left, size[0], size[1]


def _same_place(
    photos: Photos, label: int, part: Sought, detail: Callable[[int], Detail]
) -> _Mark | None:
    """Only the photos count in which the part is nearer than in almost any of another class."""
    from scipy.stats import binom  # Slow to import.

    own = photos.ranked(photos.labels == label, part.gaps)
    telling = own[part.gaps[own] < np.quantile(part.gaps[photos.labels != label], 0.02)]
    if len(telling) < max(_FEWEST, len(own) // 5):
        return None
    rows = telling[: max(3 * _FEWEST, len(own) // 4)]
    spots = patches.spots(photos.grid)[part.places[rows]]
    counts = (np.abs(spots[:, None] - spots).max(axis=-1) <= 1).sum(axis=1)
    shares = (spots[best := counts.argmax()] + 0.5) / photos.grid
    is_at_edge = np.minimum(shares, 1 - shares).min() <= _EDGE
    chance = max(_BY_CHANCE, 9 / np.prod(photos.grid))
    is_no_chance = binom.sf(counts[best] - 2, len(rows) - 1, chance) < _DOUBT
    if not (is_at_edge and is_no_chance and counts[best] >= _THERE * len(rows)):
        return None
    boxes = patches.boxes(photos.grid, photos.images.shape[1:])
    left, top, right, bottom = boxes[part.places[rows[best]]].astype(int)
    others = photos.ranked(photos.labels != label, -part.gaps)
    ours, theirs = (some[:: -(-len(some) // _COMPARED)] for some in (rows, others))

    def crops(image: Callable[[int], np.ndarray]) -> list[np.ndarray]:
        return [np.stack([image(x)[top:bottom, left:right] for x in own]) for own in (ours, theirs)]

    is_visible = _differ(*crops(lambda row: detail(row).values)) or _share_a_shape(
        *crops(lambda row: photos.images[row].astype(float))
    )
    window = top, left, bottom - top, right - left
    return _Mark(SAME_PLACE, rows[best], window) if is_visible else None


def _differ(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether two sets of crops' mean details differ visibly, and by more than their noise.

    A patch knows the whole photo, so a part can settle in a corner in which there is nothing.
    """
    difference = np.square(ours.mean(axis=0) - theirs.mean(axis=0)).mean()
    noise = sum(crops.var(axis=0).mean() / len(crops) for crops in (ours, theirs))
    return bool(difference > max(_VISIBLE**2, _ABOVE_NOISE * noise))


def _share_a_shape(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """For a blurred mark, such as a finger on the lens, which has no fine detail."""
    ours, theirs = (
        (crops - crops.mean(axis=(1, 2), keepdims=True)).reshape(len(crops), -1)
        for crops in (ours, theirs)
    )

    def likeness(crops: np.ndarray, shapes: np.ndarray) -> float:
        lengths = np.linalg.norm(crops, axis=-1) * np.linalg.norm(shapes, axis=-1)
        return float(np.median((crops * shapes).sum(axis=-1) / (lengths + 1e-6)))

    shape = ours.mean(axis=0)
    inside, outside = likeness(ours, ours.sum(axis=0) - ours), likeness(theirs, shape)
    return bool(shape.std() > _BOLD and inside > _SAME and outside < _SAME / 2)
