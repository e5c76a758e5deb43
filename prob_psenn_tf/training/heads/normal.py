"""The head for one class: it learns what is normal, and how strange normal examples can be."""

import dataclasses
from typing import Any

import keras
import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs import Photos
from prob_psenn_tf.models.one_class import OneClass, calibration_of
from prob_psenn_tf.training.folds import FOLDS, Folds
from prob_psenn_tf.training.heads import cross_validated, k_means
from prob_psenn_tf.training.heads.familiar import Familiar
from prob_psenn_tf.training.heads.job import Job, KeptExamples

_OF_PATCHES, _OF_VECTORS = Familiar(512, 256, 1.0), Familiar(16, 256, 0.01)

_FEWEST_GROUPS = 3
_APART, _KIND = 4.0, 0.15
"""Two kinds of example: their means' distance, in their deviations along that line, and the least
share that each has."""


@dataclasses.dataclass(frozen=True)
class Normal:
    """The fields are a config's of the same names. It draws nothing that `seed` would change."""

    seed: int
    examples: KeptExamples
    folds: int | None = None

    held_out = 0

    def fit(self, job: Job) -> OneClass:
        data, examples = job.data, cross_validated.examples_of(job.data)
        folds = Folds.of(examples, self.folds or 2 * FOLDS)
        if (groups := folds.sizes(folds.is_kept)[0]) < _FEWEST_GROUPS:
            raise InputError(
                f"There are only {groups} normal example(s) or group(s). Add more: a rate of 5% of "
                "false alarms takes 19."
            )
        if data.overlays:
            raise InputError("A model of one class cannot ignore a mark. Remove those corrections.")
        embed = job.embed and dataclasses.replace(job.embed, patches=True)
        x = embed(examples.split.images) if embed else examples.split.images.astype(np.float32)
        _warn_if_mixed(x, folds)
        mixture, strangeness = (_OF_PATCHES if embed else _OF_VECTORS).fitted(x, folds)
        kept = strangeness[folds.is_kept]
        model = OneClass(
            keras.Sequential([keras.Input(x.shape[1:]), mixture], name="encoder"),
            usual=float(kept.mean()),
            spread=float(kept.std() + 1e-6),
            class_names=data.class_names[:1],
            backbone=embed and embed.backbone,
            value_range=(0, 255) if embed else None,
            reading=data.reading,
        )
        if embed:
            assert isinstance(model.kind, Photos)
            model.kind = dataclasses.replace(model.kind, embed=embed)
        novelty = (strangeness - model.usual) / model.spread
        model.reference.add(calibration_of(examples, novelty, out_of_fold=True))
        model.keep_examples(
            examples.corrected(),
            self.examples.exemplars,
            self.examples.thumbnails,
            inputs=x[folds.is_kept],
        )
        return model


def _warn_if_mixed(x: Any, folds: Folds) -> None:
    """Of examples that fall into two kinds, by a split that one half finds and the other checks."""
    rows = np.unique(folds.groups, return_index=True)[1][:1000]
    whole = np.array([x[row][-1] if len(x.shape) == 3 else x[row] for row in rows], np.float32)
    whole /= whole.std(axis=0) + 1e-9
    if len(rows) < 20:
        return
    first, second = k_means.of(whole[::2], 2).means
    along = (whole[1::2] - (first + second) / 2) @ (second - first)
    kinds = along[along < 0], along[along >= 0]
    if min(map(len, kinds)) < max(2, _KIND * len(along)):
        return
    if kinds[1].mean() - kinds[0].mean() > _APART * np.sqrt(np.mean([k.var() for k in kinds])):
        notices.warn(
            "These examples fall into clearly different kinds, and all of them will count as "
            "normal. If they are classes, give each its own folder or label."
        )
