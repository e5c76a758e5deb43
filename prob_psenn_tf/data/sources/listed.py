"""Every example of a source, before any is read. Folders, tables and arrays all come to this."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from prob_psenn_tf.data.account import Account


@dataclasses.dataclass(frozen=True, eq=False)
class Listed:
    """The arrays have a row for each example.

    Attributes:
        items: Paths, PIL or stored images, arrays of pixels, or an [n, F] array of vectors.
        labels: Indices into `class_names`.
        splits: "train", "validation" or "test", as the source has them.
        groups: As the source has them, if it does.
        root: The folder that the ids are paths in, if they are.
        column_names: Of vectors that came with them.
        account: What became of each of the source's files. The first entry is of the examples.
        masks: For the id of each image that has any, its masks, as paths from `root`.
    """

    items: Any
    labels: np.ndarray
    class_names: tuple[str, ...]
    ids: np.ndarray
    splits: np.ndarray
    groups: np.ndarray | None = None
    root: Path | None = None
    column_names: tuple[str, ...] = ()
    account: Account = ()
    masks: Mapping[str, tuple[str, ...]] = dataclasses.field(default_factory=dict)

    @property
    def holds_vectors(self) -> bool:
        return isinstance(self.items, np.ndarray) and self.items.ndim == 2

    def take(self, is_kept: np.ndarray) -> "Listed":
        rows = np.flatnonzero(is_kept)
        ids = self.ids[rows]
        return dataclasses.replace(
            self,
            items=self.items[rows] if self.holds_vectors else [self.items[row] for row in rows],
            labels=self.labels[rows],
            ids=ids,
            splits=self.splits[rows],
            groups=None if self.groups is None else self.groups[rows],
            masks={name: self.masks[name] for name in ids.tolist() if name in self.masks},
        )
