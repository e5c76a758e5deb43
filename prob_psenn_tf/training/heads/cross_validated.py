"""What heads on frozen features share: they are tried out of fold, and then train on everything."""

import dataclasses
from typing import Any

import numpy as np

from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.dataset import joined
from prob_psenn_tf.data.images.overlays import pasted
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.fitted import whitening
from prob_psenn_tf.fitted.distances import Distances
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.fitted.novelty import Novelty
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.training import folds
from prob_psenn_tf.training.heads.job import check_classes
from prob_psenn_tf.training.heads.posterior import sizes

_WHITENED_ON, _AT_A_TIME = 20_000, 4096


def examples_of(data: Dataset, embed: Embedder | None) -> tuple[Split, Any]:
    """The training and validation examples as one split, and their features or patches."""
    check_classes(data)
    split = joined([data.train, data.validation])
    if not (data.train.is_grouped or data.validation.is_grouped):
        split = dataclasses.replace(split, groups=None)
    shown = pasted(split.images, split.labels, data.overlays)
    return split, embed(shown) if embed else shown


def set_gaussians(layer: GaussianPrototypes, means: np.ndarray, deviations: np.ndarray) -> None:
    layer.loc.assign(means)
    layer.raw_scale.assign(np.log(np.expm1(np.clip(deviations - layer.min_scale, 1e-9, 50))))


def reference(
    split: Split, features: np.ndarray, dealt: np.ndarray, d: np.ndarray
) -> tuple[Distances, Novelty, CalibrationSet]:
    """All that rests on the out-of-fold distances `d`, given each example's fold in `dealt`."""
    is_tried, labels, mean_distances = dealt >= 0, split.labels, d.mean(axis=1, dtype=np.float64)
    by_row = np.zeros((len(labels), d.shape[-1]))
    by_row[is_tried] = mean_distances

    def unscaled(among: np.ndarray) -> Novelty:
        rows = np.flatnonzero(among)[choose(labels[among], _WHITENED_ON)]
        return Novelty.unscaled(*whitening.fit(labels[rows], features[rows]))

    def terms(is_held: np.ndarray) -> np.ndarray:
        score, rows = unscaled(~is_held), np.flatnonzero(is_held)
        blocks = np.split(rows, range(_AT_A_TIME, len(rows), _AT_A_TIME))
        return np.concatenate([score.terms(features[at], by_row[at]) for at in blocks])

    raw = np.asarray(folds.out_of_fold(dealt, terms), np.float64)
    novelty = unscaled(np.ones(len(labels), bool)).scaled_to(raw)
    scores = ((raw - novelty.centre) / novelty.spread).sum(axis=1)
    tried = dataclasses.replace(split, images=np.empty(len(split))).take(is_tried)

    # With n examples a class, a distance is about 1 + 2 / n times its limit. A fold had fewer.
    count = np.median(sizes(labels, split.groups))
    nearer = (count + 2) / (count + 2 * folds.FOLDS / (folds.FOLDS - 1))
    calibration = CalibrationSet.of(tried, temperature.probabilities(d), scores, out_of_fold=True)
    return Distances.of_nearest(nearer * mean_distances), novelty, calibration
