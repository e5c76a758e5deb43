"""Splits by the order of the pixels. Every published record rests on it, so it never changes."""

import dataclasses

import numpy as np

from prob_psenn_tf.data.dataset import Split


def _contents(images: np.ndarray) -> np.ndarray:
    """Views each image as one value that can be sorted and compared: [n]."""
    rows = np.ascontiguousarray(images).reshape(len(images), -1)
    return rows.view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]


def in_canonical_order(split: Split) -> Split:
    """Orders by content, then shuffles with a fixed seed, so that any prefix is a fair sample."""
    order = np.argsort(_contents(split.images), kind="stable")
    order = order[np.argsort(split.labels[order], kind="stable")]
    # NumPy promises never to change RandomState's stream, unlike Generator's.
    order = order[np.random.RandomState(0).permutation(len(order))]
    return dataclasses.replace(split, labels=split.labels.astype(np.int32)).take(order)


def hold_out(split: Split, share: float) -> tuple[Split, Split]:
    """Sets aside the first `share` of each class, and at least one image of it."""
    boundaries = np.round(np.cumsum(np.bincount(split.labels)) * share).astype(int)
    held = np.zeros(len(split), bool)
    for label, quota in enumerate(np.diff(boundaries, prepend=0)):
        held[np.flatnonzero(split.labels == label)[: max(quota, 1)]] = True
    return split.take(~held), split.take(held)
