"""Walks over inputs a batch at a time."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.readers import NOT_FINITE
from prob_psenn_tf.data.sources.in_memory import INPUTS
from prob_psenn_tf.errors import InputError

_VALUES_PER_BATCH = 256 * 28 * 28


def batches(images: Any, labels: Any = None, at_most: int = 256) -> Iterator[tuple[Any, Any]]:
    """Yields (images, labels or None). A dataset is batched already, and may hold the labels."""
    if isinstance(images, tf.data.Dataset):
        pairs = (batch[:2] if isinstance(batch, tuple) else (batch, None) for batch in images)
    else:
        kind = type(images).__name__
        images = images if isinstance(images, LazyImages) else np.asarray(images)
        if isinstance(images, np.ndarray) and (images.dtype.kind not in "buif" or not images.ndim):
            raise InputError(f"Cannot use a {kind} as inputs. Give {INPUTS}, or a DataFrame.")
        pairs = _slices(images, None if labels is None else np.asarray(labels), at_most)
    for x, y in pairs:
        if (x := np.asarray(x)).dtype.kind == "f" and not np.isfinite(x).all():
            raise InputError(NOT_FINITE)
        yield x, y


def in_batches(function: Callable[[Any], Any], images: Any, at_most: int = 256) -> Any:
    """Returns `function(images)`, which may be nested, computed a batch at a time."""

    def compute(batch: np.ndarray) -> Any:
        if len(batch):
            return each_array(copied, function(batch))
        # oneDNN's convolutions give an empty batch the wrong shape, so a blank image stands in.
        blank = function(np.zeros((1, *batch.shape[1:]), batch.dtype))
        return each_array(lambda result: result[:0], blank)

    return joined([compute(batch) for batch, _ in batches(images, at_most=at_most)])


def never_alone(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Doubles a batch of one, which oneDNN convolves a hundred times slower on AVX2."""

    def run(batch: Any) -> Any:
        if len(batch) != 1:
            return function(batch)
        both = function(np.repeat(batch, 2, axis=0))
        return each_array(lambda x: np.asarray(x)[:1], both)

    return run


def copied(result: Any) -> np.ndarray:
    """Kept in its tensor, each small result would pin a gap of megabytes in the heap."""
    return np.asarray(result).copy()


def each_array(function: Callable[..., Any], *results: Any) -> Any:
    """Maps over the arrays in nested results. `None` stays `None`."""
    return tf.nest.map_structure(lambda *x: None if x[0] is None else function(*x), *results)


def joined(results: list[Any]) -> Any:
    """Concatenates the batches' results, array by array."""
    return each_array(lambda *arrays: np.concatenate(arrays), *results)


def _slices(images: Any, labels: np.ndarray | None, at_most: int) -> Any:
    if labels is not None and len(labels) != len(images):
        raise InputError(f"Expected {len(images)} labels, one per image. Received: {len(labels)}.")
    size = min(at_most, max(8, _VALUES_PER_BATCH // math.prod(images.shape[1:])))
    for start in range(0, max(len(images), 1), size):
        rows = slice(start, start + size)
        yield images[rows], None if labels is None else labels[rows]
