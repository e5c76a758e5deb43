"""Digests of the examples that made a model, so that no figure on new data counts them."""

import dataclasses

import numpy as np

from prob_psenn_tf.data import Split
from prob_psenn_tf.data.splits import copies


@dataclasses.dataclass(frozen=True, eq=False)
class Seen:
    """Of the training, held-out and validation examples: their content, and their groups' names."""

    digests: np.ndarray

    @classmethod
    def of(cls, *splits: Split) -> "Seen":
        return cls(np.unique(np.hstack(list(map(_digests, splits)))))

    def among(self, split: Split) -> np.ndarray:
        """Marks the examples that were seen, and the others of their groups."""
        marks = np.isin(_digests(split), self.digests).any(axis=0)
        return np.isin(split.groups, split.groups[marks])


def _digests(split: Split) -> np.ndarray:
    """[2, n]: of each example's content, and of its group's name."""
    keys = copies.digests(split.images) if split.keys is None else split.keys
    if split.groups.dtype.kind != "U":  # A group of copies is named by the digest of one of them.
        return np.stack([keys, split.groups if split.groups.dtype == np.uint64 else keys])
    names = [
        np.frombuffer(name.encode(errors="surrogateescape"), np.uint8)
        for name in split.groups.tolist()
    ]
    return np.stack([keys, copies.digests(names)])
