"""What heads on frozen features share: they are tried out of fold, and then train on everything."""

import dataclasses
from typing import Any

import numpy as np

from prob_psenn_tf.data import Dataset
from prob_psenn_tf.data.dataset import Uncorrected, joined
from prob_psenn_tf.data.images.overlays import Pasted
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.fitted.distances import Distances
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.fitted.novelty import EVEN, Emphasis, Novelty
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.training.folds import FOLDS
from prob_psenn_tf.training.heads.job import check_classes
from prob_psenn_tf.training.heads.out_of_fold import OutOfFold

_WHITENED_ON, _AT_A_TIME = 20_000, 4096


def examples_of(data: Dataset) -> Uncorrected:
    """The training and validation examples together."""
    if not data.is_one_class:
        check_classes(data)
    splits, corrections = zip(*map(data.uncorrected, ("train", "validation")), strict=True)
    split = joined(splits)
    if not (data.train.is_grouped or data.validation.is_grouped):
        split = dataclasses.replace(split, groups=None)
    return Uncorrected(split, np.concatenate(corrections))


def features_of(examples: Uncorrected, data: Dataset, embed: Embedder | None) -> tuple[Any, Any]:
    """The features or patches to answer, and those to train on, which have any overlays pasted."""
    images = examples.split.images
    real = embed(images) if embed else images
    if not (embed and data.overlays):
        return real, real
    return real, embed(Pasted.of(images, examples.split.labels, data.overlays).images)


def set_gaussians(layer: GaussianPrototypes, means: np.ndarray, deviations: np.ndarray) -> None:
    layer.loc.assign(means)
    layer.raw_scale.assign(np.log(np.expm1(np.clip(deviations - layer.min_scale, 1e-9, 50))))


def reference(
    examples: Uncorrected,
    features: np.ndarray,
    result: OutOfFold,
    strangest: np.ndarray | None = None,
    emphasis: Emphasis = EVEN,
) -> tuple[Distances, Novelty, CalibrationSet]:
    """All that rests on the out-of-fold answers.

    `strangest` is novelty's third term for each tried example.
    """
    folds = result.folds

    def unscaled(among: np.ndarray) -> Novelty:
        rows = np.flatnonzero(among)[choose(folds.labels[among], _WHITENED_ON)]
        return Novelty.unscaled(folds.labels[rows], features[rows])

    def terms(trains: np.ndarray, is_held: np.ndarray) -> np.ndarray:
        score, rows = unscaled(trains), np.flatnonzero(is_held)
        blocks = np.split(rows, range(_AT_A_TIME, len(rows), _AT_A_TIME))
        return np.concatenate([score.raw(features[x], result.mean_distances[x]) for x in blocks])

    raw = np.asarray(folds.answered(terms), np.float64)
    raw = raw if strangest is None else np.column_stack([raw, strangest])
    novelty = unscaled(folds.is_kept).scaled_to(raw, emphasis)
    scores = np.zeros(len(features))
    scores[folds.is_tried] = np.maximum((raw - novelty.centre) / novelty.spread, novelty.least).sum(
        1
    )
    calibration = CalibrationSet.of(
        examples.split,
        result.probabilities,
        scores,
        result.final,
        examples.corrections,
        ~folds.is_tried,
        result.unspread,
    )

    # With n examples a class, a distance is about 1 + 2 / n times its limit. A fold had fewer.
    count = np.median(folds.sizes(folds.is_kept))
    nearer = (count + 2) / (count + 2 * FOLDS / (FOLDS - 1))
    distances = Distances.of_nearest(nearer * result.mean_distances[folds.is_tried])
    return distances, novelty, calibration
