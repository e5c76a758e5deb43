"""Keeps some training examples back, for a head that is trained once and so has no folds."""

import dataclasses
from typing import NamedTuple

import numpy as np

from prob_psenn_tf.data.dataset import Dataset, Uncorrected
from prob_psenn_tf.data.splits import by_groups


class HeldOut(NamedTuple):
    """Examples to calibrate on. Those marked `seen` are a class's last, and have to train too."""

    examples: Uncorrected
    seen: np.ndarray


def hold_out(data: Dataset, at_most: int) -> tuple[Dataset, HeldOut]:
    """Returns the data to train on, and what is kept back, which may include dropped examples."""
    examples = data.uncorrected("train")
    if not at_most:
        return data, HeldOut(examples.take(np.empty(0, int)), np.empty(0, bool))
    split, corrections = examples
    labels = np.where(corrections >= 0, corrections, split.labels)
    held, seen = by_groups.held_out(labels, split.groups if split.is_grouped else None, at_most)
    for label in np.setdiff1d(data.train.labels, corrections[~held]):  # Its first was dropped.
        is_last = np.isin(split.groups, split.groups[corrections == label][0])
        held, seen = held & ~is_last, seen | is_last
    kept = dataclasses.replace(data, train=examples.take(~held).corrected())
    return kept, HeldOut(examples.take(held | seen), seen[held | seen])
