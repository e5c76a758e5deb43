"""Chooses a preset for small images, by a quick measurement on some of the training examples.

Small photographs gain much from a pretrained backbone. Digits and drawings gain little, and only
the recommended preset can draw their prototypes.
"""

from collections.abc import Callable

import numpy as np

from prob_psenn_tf.data import Dataset, Split, resizing
from prob_psenn_tf.data.dataset import Uncorrected
from prob_psenn_tf.data.images.ink import border
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.training import presets
from prob_psenn_tf.training.folds import Folds
from prob_psenn_tf.training.heads import posterior
from prob_psenn_tf.training.presets import Choice

_CLASSES, _EXAMPLES = 10, 200
_CLEAR_LEAD, _STANDARD_ERRORS = 0.1, 2
_SIDE, _CELLS, _DIRECTIONS = 32, 4, 8


def chosen(data: Dataset, before_tensorflow: Callable[[], object] = lambda: None) -> Choice:
    if data.is_one_class:
        return Choice("photos", "what is normal is learnt from a backbone's patches")
    sample = _sample(data.train)
    if are_drawings(np.asarray(sample.images)):
        return Choice("recommended", "the images are marks on a plain ground, which it can draw")
    if len(np.unique(sample.labels)) < 2:
        return Choice("recommended", "the images are small")
    by_pixels = _right_out_of_fold(edges_and_colours(sample.images), sample)
    found = (
        f"in a trial on {len(sample)} images, edges and colours got {by_pixels.mean():.0%} right"
    )
    if by_pixels.mean() > 1 - _CLEAR_LEAD:
        return Choice("recommended", f"{found}, so these small images need no backbone")

    before_tensorflow()
    from prob_psenn_tf.training.features import embed

    photos = resizing.for_a_backbone(
        Dataset(sample, sample, sample, (), root=data.root, reading=data.reading), None
    )
    try:
        features = embed(photos.train.images, presets.PRESETS["photos"]["backbone"])
    except ConnectionError:
        return Choice("recommended", "the images are small, and no backbone can be downloaded")
    by_backbone = _right_out_of_fold(features, sample)
    gains = by_backbone - by_pixels
    is_clear = gains.mean() >= max(_CLEAR_LEAD, _STANDARD_ERRORS * gains.std() / len(gains) ** 0.5)
    why = f"{found} and a pretrained backbone {by_backbone.mean():.0%}"
    return (
        Choice("photos", why)
        if is_clear
        else Choice("recommended", f"{why}, which is no clear gain")
    )


def are_drawings(images: np.ndarray) -> bool:
    """Whether most of [n, H, W, C] images have a flat border, and ink or no colour within it."""
    x = images.astype(np.float32)
    ground = np.median(border(x), axis=1)[:, None, None]
    contrast = np.abs(x - ground).max(axis=-1, keepdims=True)
    strongest = contrast.max(axis=(1, 2, 3), keepdims=True)
    is_ground, is_ink = contrast <= 0.2 * strongest, contrast >= np.maximum(0.5 * strongest, 48)
    has_flat_border = border(is_ground).mean(axis=(1, 2)) >= 0.7
    has_ink = is_ink.mean(axis=(1, 2, 3)) >= 0.02
    is_grey = np.ptp(x - ground, axis=-1).max(axis=(1, 2)) <= 0.15 * strongest.ravel()
    is_sparse = is_ground.mean(axis=(1, 2, 3)) >= 0.65
    is_two_tone = (is_ground | is_ink).mean(axis=(1, 2, 3)) >= 0.9
    return bool(np.mean(has_flat_border & has_ink & (is_grey | (is_sparse & is_two_tone))) >= 0.6)


def edges_and_colours(images: np.ndarray) -> np.ndarray:
    """Histograms of oriented gradients (Dalal and Triggs, 2005), and mean colours, in 16 cells.

    They stand in for what a small network can learn from few examples.
    """
    x = resizing.resize(np.asarray(images), (_SIDE, _SIDE), 3) / 255
    down, right = np.gradient(x.mean(axis=-1), axis=(1, 2))
    directions = (np.arctan2(down, right) / np.pi * _DIRECTIONS).round().astype(int) % _DIRECTIONS
    edges = np.eye(_DIRECTIONS)[directions] * np.hypot(down, right)[..., None]
    cells = (len(x), _CELLS, _SIDE // _CELLS, _CELLS, _SIDE // _CELLS, -1)
    return np.sqrt(np.concatenate([edges, x], -1).reshape(cells).mean(axis=(2, 4))).reshape(
        len(x), -1
    )


def _sample(train: Split) -> Split:
    """An even sample of the largest classes, numbered anew."""
    largest = np.argsort(-np.bincount(train.labels), kind="stable")[:_CLASSES]
    rows = np.flatnonzero(np.isin(train.labels, largest))
    sample = train.take(rows[choose(train.labels[rows], _EXAMPLES)])
    return Split(
        sample.images, np.unique(sample.labels, return_inverse=True)[1], sample.ids, sample.groups
    )


def _right_out_of_fold(features: np.ndarray, sample: Split) -> np.ndarray:
    folds = Folds.of(Uncorrected(sample, sample.labels))
    shares = ClassShares.of("equal", list(map(str, np.unique(sample.labels))), sample.labels)
    result = posterior.fit(features, folds, shares, 2, 0).out_of_fold
    if result is None:  # Each class is one group, so there is nothing to go by.
        return np.zeros(len(sample))
    return 1.0 * (result.probabilities.argmax(axis=1) == sample.labels)
