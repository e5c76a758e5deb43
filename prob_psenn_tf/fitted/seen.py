"""Digests of the examples that made a model, so that no figure on new data counts them."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np

from prob_psenn_tf.data import Split
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.splits import copies, grouping
from prob_psenn_tf.data.storage import cache

_NONE = np.empty(0, np.uint64)


@dataclasses.dataclass(frozen=True, eq=False)
class Seen:
    """Of examples' content, and of their groups' names.

    Attributes:
        digests: Those of the training, held-out and validation examples.
        calibrated: Those of the examples that `calibrate` was given later.
    """

    digests: np.ndarray
    calibrated: np.ndarray

    @classmethod
    def of(cls, *splits: Split) -> "Seen":
        each = [digests for split in splits if len(split) for _, digests in _digests(split)]
        return cls(np.unique(np.concatenate([_NONE, *each])), _NONE)

    def joined(self, other: "Seen | None") -> "Seen":
        if not other:
            return self
        return Seen(
            np.union1d(self.digests, other.digests), np.union1d(self.calibrated, other.calibrated)
        )

    def among(self, split: Split, calibrated_too: bool = True) -> np.ndarray:
        """Marks the examples that were seen, and the others of their groups."""
        known = np.append(self.digests, self.calibrated) if calibrated_too else self.digests
        marks = np.zeros(len(split), bool)
        for rows, digests in _digests(split) if len(split) else ():
            marks[rows[np.isin(digests, known)]] = True
        return np.isin(split.groups, split.groups[marks])


def _digests(split: Split) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each way to know an example again: the rows that it applies to, and their digests."""
    rows = np.arange(len(split))
    result = [(rows, _of_content(split.images))]
    if split.keys is not None:
        result.append((rows, split.keys))
    if split.groups.dtype == np.uint64:  # A group of copies is named by the key of one of them.
        result.append((rows, split.groups))
    elif split.groups.dtype.kind == "U":
        names = [group.split(grouping.JOINT) for group in split.groups.tolist()]
        texts = (name.encode(errors="surrogateescape") for own in names for name in own)
        digests = copies.digests([np.frombuffer(text, np.uint8) for text in texts])
        result.append((rows.repeat(list(map(len, names))), digests))
    return result


def _of_content(images: Any) -> np.ndarray:
    """What is the same whether examples come from a dataset, from their files or as an array."""
    if len(images.shape) == 2:
        return grouping.keys_of_vectors(images)
    if not isinstance(images, LazyImages):
        return _of_pixels(images)
    if not all(isinstance(source, str | os.PathLike) for source in images.sources):
        return _of_pixels(images)
    return np.frombuffer(b"".join(cache.digest(Path(x))[:8] for x in images.sources), "<u8")


def _of_pixels(images: Any) -> np.ndarray:
    rows = range(len(images))
    return copies.digests(LazyImages(rows, lambda row: np.asarray(images[row], np.float32), ()))
