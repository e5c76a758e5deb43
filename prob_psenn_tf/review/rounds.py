"""A review goes in rounds: mark, train again, and review the new model."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.dataset import SPLITS, Mark


@dataclasses.dataclass(frozen=True)
class NextRound:
    """The name of the download, and the commands that train with it and review the result."""

    file: str = "corrections.csv"
    train: str = "prob-psenn train --dataset=... --corrections=corrections.csv --workdir=new_run"
    review: str = "prob-psenn review --checkpoint=new_run"


class EarlierMark(NamedTuple):
    """A mark that the model trained with, its image as a split of one, and the label that had."""

    mark: Mark
    example: Split
    was: str

    @property
    def action(self) -> str:
        if self.mark.box:
            return "region" if self.mark.is_region else "ignore"
        return {None: "drop", self.was: "keep"}.get(self.mark.label, "relabel")


def earlier_marks(data: Dataset) -> Iterator[EarlierMark]:
    """Those whose files are still there."""
    for name in SPLITS if data.corrections else ():
        split = data.uncorrected(name).split
        rows = {str(file): row for row, file in enumerate(split.ids)}
        for mark in data.corrections:
            if mark.split == name and mark.file in rows:
                example = split.take(np.array([rows[mark.file]]))
                yield EarlierMark(mark, example, data.class_names[example.labels[0]])
