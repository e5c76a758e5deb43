"""Which examples belong together: those of a group that the user has named, and copies."""

import hashlib
import re

import numpy as np

from prob_psenn_tf.data.splits import copies, near_vectors

JOINT = " \x1f "
"""Between the names of groups that are one, since they share a copy."""

_AUGMENTED = re.compile(r"(.*)\.rf\.[0-9a-f]{32}\.\w+")
"""Roboflow's name for an augmented copy, which may be cropped or turned by any angle."""

_CHANCE_TWINS = 0.01


def keys_of_vectors(vectors: np.ndarray) -> np.ndarray:
    """A digest of each row, which only a copy of it has.

    Where chance alone would make rows equal, as with a few yes-or-no columns, an equal row is
    another example. Then each row has its own key, and has it only in this very table.
    """
    keys = copies.digests(vectors)
    if not are_equal_by_chance(vectors):
        return keys if vectors.dtype == np.float32 else _in_float32(vectors, keys)
    order = np.argsort(keys, kind="stable")
    table = hashlib.sha256(keys[order].tobytes()).digest()[:8]
    places = np.argsort(order).astype(np.uint64)
    return copies.digests(
        np.column_stack([places, np.repeat(np.frombuffer(table, "<u8"), len(keys))])
    )


def _in_float32(vectors: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """So that a row is known at either precision, unless rounding would make two of them one."""
    rounded = copies.digests(vectors.astype(np.float32))
    return rounded if len(np.unique(rounded)) == len(np.unique(keys)) else keys


def are_equal_by_chance(vectors: np.ndarray) -> bool:
    """Whether any two rows are likely to be equal, if the columns are independent."""
    rows = vectors[:: max(1, len(vectors) // 5000)]
    expected_twins = len(vectors) ** 2 / 2
    for column in rows.T:
        counts = np.unique(column, return_counts=True)[1]
        expected_twins *= np.sum(counts * (counts - 1)) / max(len(rows) * (len(rows) - 1), 1)
        if expected_twins < _CHANCE_TWINS:
            return False
    return True


def originals_of(sketches: np.ndarray | None, keys: np.ndarray, order: np.ndarray) -> np.ndarray:
    """For each example, a number that it shares with its copies."""
    if sketches is None:
        return copies.firsts(keys)
    return copies.of_sketches(sketches[order])[np.argsort(order)]


def with_near_copies(originals: np.ndarray, vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Joins rows that are nearly the same, unless their values are so few that chance does that."""
    if are_equal_by_chance(vectors) or not len(pairs := near_vectors.pairs(vectors, labels)):
        return originals
    return copies.linked(copies.firsts(originals), pairs)


def of_copies(originals: np.ndarray, ids: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each example's group of copies, which is named by the least key in it."""
    originals = copies.firsts(originals)
    if ids.dtype.kind == "U":
        matches = enumerate(map(_AUGMENTED.fullmatch, ids))
        by_name = copies.firsts(np.array([f"of {m[1]}" if m else str(i) for i, m in matches]))
        originals = copies.linked(originals, np.column_stack([np.arange(len(ids)), by_name]))
    least = np.full(len(keys), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(least, originals, keys)
    return least[originals]


def joined(named: np.ndarray, of_copies: np.ndarray) -> np.ndarray:
    """The `named` groups, with any that share a copy made one."""
    pairs = np.column_stack([np.arange(len(named)), copies.firsts(of_copies)])
    firsts = copies.linked(copies.firsts(named), pairs).tolist()
    members: dict[int, set[str]] = {}
    for first, name in zip(firsts, named.tolist(), strict=True):
        members.setdefault(first, set()).add(name)
    names = {first: JOINT.join(sorted(own)) for first, own in members.items()}
    return np.array([names[first] for first in firsts])
