"""The columns of a table of numbers: their names, and those that float32 cannot hold."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

_FAR = 1e4
"""A column is far from zero if its mean is this many times its standard deviation."""


@dataclasses.dataclass(frozen=True)
class VectorColumns:
    """How a table's rows become the vectors that a model computes on.

    Attributes:
        names: Of the columns that it trained on, if they had any.
        origin: What is subtracted from each column, in float64. Empty if all are near zero.
    """

    names: tuple[str, ...] = ()
    origin: tuple[float, ...] = ()

    @classmethod
    def of(cls, names: Sequence[str], vectors: np.ndarray) -> "VectorColumns":
        origin = origin_of(vectors)
        return cls(tuple(names), tuple(origin.tolist()) if origin.any() else ())

    def in_order(self, table: Any) -> Any:
        """Our columns of a pandas frame or row, by their names. Anything else passes unchanged."""
        theirs = names_of(table)
        if not (self.names and theirs):
            return table
        places = {name: place for place, name in enumerate(theirs)}
        if missing := [repr(name) for name in self.names if name not in places]:
            if _only_count(theirs) or _only_count(self.names):
                return table
            raise InputError(
                f"The table lacks the column {some_of(missing)}. Add it, or rename it."
            )
        return table.take([places[name] for name in self.names], axis=table.ndim - 1)

    def centred(self, vectors: np.ndarray) -> np.ndarray:
        return np.asarray(vectors - np.array(self.origin) if self.origin else vectors, np.float32)


def names_of(table: Any) -> tuple[str, ...]:
    """Of a pandas frame's columns, or a row's. Empty for anything else."""
    if not hasattr(table, "iloc"):
        return ()
    names = tuple(map(str, table.axes[-1]))
    for name, count in collections.Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}. Give each a name of its own.")
    return names


def _only_count(names: tuple[str, ...]) -> bool:
    """Whether they are the numbers that pandas gives to an array's columns."""
    return names == tuple(map(str, range(len(names))))


def origin_of(vectors: np.ndarray) -> np.ndarray:
    """The mean of each column that is far from zero, such as one of timestamps, and otherwise 0."""
    low, high = np.float64(vectors.min(axis=0)), np.float64(vectors.max(axis=0))
    size = np.maximum(-low, high)
    rounding = np.finfo(vectors.dtype if vectors.dtype.kind == "f" else float).eps * size
    # A column that crosses zero cannot be far from it, which spares most of them a closer look.
    doubtful = np.flatnonzero((high - low > 4 * rounding) & (high - low < size / 2))
    means, deviations = (f(vectors[:, doubtful], axis=0, dtype=float) for f in (np.mean, np.std))
    origin = np.zeros(vectors.shape[1])
    origin[doubtful] = np.where(np.abs(means) > _FAR * deviations, means, 0)
    return origin


def compact(vectors: np.ndarray) -> np.ndarray:
    """As float32, unless that would lose what a column holds."""
    is_exact = vectors.dtype == np.float32 or not origin_of(vectors).any()
    return vectors.astype(np.float32 if is_exact else np.float64, copy=False)
