"""Walks over arrays or a `tf.data.Dataset` a batch at a time."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

_VALUES_PER_BATCH = 256 * 28 * 28


def batches(images: Any, labels: Any = None) -> Iterator[tuple[Any, Any]]:
    """Yields (images, labels or None). A dataset is batched already, and may hold the labels."""
    if isinstance(images, tf.data.Dataset):
        pairs = (batch[:2] if isinstance(batch, tuple) else (batch, None) for batch in images)
    else:
        pairs = _slices(np.asarray(images), None if labels is None else np.asarray(labels))
    for x, y in pairs:
        if not np.isfinite(x).all():
            raise ValueError("The images hold NaN or infinite values. Replace or remove them.")
        yield x, y


def in_batches(function: Callable[[Any], Any], images: Any) -> np.ndarray:
    """Returns `function(images)`, computed a batch at a time."""

    def compute(batch: Any) -> Any:
        if len(batch):
            return function(batch)
        # oneDNN's convolutions give an empty batch the wrong shape, so a blank image stands in.
        return function(tf.zeros((1, *batch.shape[1:]), batch.dtype))[:0]

    return np.concatenate([compute(batch) for batch, _ in batches(images)])


def _slices(images: np.ndarray, labels: np.ndarray | None) -> Any:
    if labels is not None and len(labels) != len(images):
        raise ValueError(f"Expected {len(images)} labels, one per image. Received: {len(labels)}.")
    size = min(256, max(8, _VALUES_PER_BATCH // math.prod(images.shape[1:])))
    for start in range(0, max(len(images), 1), size):
        part = slice(start, start + size)
        yield images[part], None if labels is None else labels[part]
