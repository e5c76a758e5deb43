"""Splits of a dataset for the studies on photographs."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.dataset import joined
from prob_psenn_tf.data.splits import by_groups

FOLDS = 3


def in_folds(data: Dataset, draw: int | None = None) -> Iterator[Dataset]:
    """Each fold, by group, is the test split in turn. Each `draw` deals the groups anew."""
    every = joined(data.splits.values())
    groups = every.groups if draw is None else np.char.add(every.groups.astype(str), f" {draw}")
    folds = by_groups.folds(every.labels, groups, FOLDS)
    for fold in range(FOLDS):
        yield of(data, every.take(folds != fold), every.take(folds == fold))


def of(data: Dataset, train: Split, test: Split) -> Dataset:
    """Its regions are then only those that the splits carry."""
    return dataclasses.replace(
        data, train=train, validation=train.take(slice(0)), test=test, masks={}
    )
