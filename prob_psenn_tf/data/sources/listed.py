"""Every example of a source, before any is read. Folders, tables and arrays all come to this."""

import dataclasses
import re
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from prob_psenn_tf.data.account import Account
from prob_psenn_tf.errors import InputError


@dataclasses.dataclass(frozen=True, eq=False)
class Listed:
    """The arrays have a row for each example.

    Attributes:
        items: Paths, PIL images, arrays of pixels, or an [n, F] array of vectors.
        labels: Indices into `class_names`.
        splits: "train", "validation" or "test", as the source has them.
        groups: As the source has them, if it does.
        root: The folder that the ids are paths in, if they are.
        column_names: Of vectors that came with them.
        account: What became of each of the source's files.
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

    @property
    def holds_vectors(self) -> bool:
        return isinstance(self.items, np.ndarray) and self.items.ndim == 2


def classes_of(labels: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """The class names of labels in words, in natural order, and each label's index."""
    words, places = np.unique(labels.astype(str), return_inverse=True)
    forms = [unicodedata.normalize("NFC", word) for word in words.tolist()]
    names = sorted(set(forms), key=lambda name: (natural_order(name), name))
    if all(re.fullmatch(r"-?[0-9]+", name) for name in names):
        names.sort(key=int)
    if "-1" in names and len(names) > 2:
        raise InputError(
            "some labels are -1, which often means that there is none. Leave those examples out, "
            "or give that class a name"
        )
    return tuple(names), np.array([names.index(form) for form in forms], int)[places]


def natural_order(name: str) -> list[str | int]:
    """Puts "2" before "10"."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))]
