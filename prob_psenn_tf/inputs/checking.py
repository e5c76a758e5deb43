"""Checks inputs and labels for Keras's `fit`, `evaluate` and `predict`, which check neither."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.readers import NOT_FINITE
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.kind import Kind


def checked(kind: Kind, names: Sequence[str], x: Any, y: Any = None) -> tuple[Any, Any]:
    """Also reads files, and turns class names into indices."""
    if isinstance(x, tf.data.Dataset):
        return _checked_dataset(kind, len(names), in_our_order(names, x)), y
    x = kind.batch(x)
    if isinstance(x, np.ndarray | tf.Tensor | LazyImages | list):
        x = np.asarray(x)
        if x.dtype.kind == "f" and x.size and not np.isfinite([x.min(), x.max()]).all():
            raise InputError(NOT_FINITE)
    return x, None if y is None else labels_from(names, y)


def in_our_order(names: Sequence[str], data: Any) -> Any:
    """Renumbers a dataset from `image_dataset_from_directory`, which sorts names as text."""
    theirs = list(getattr(data, "class_names", None) or names)
    if (
        not isinstance(data, tf.data.Dataset)
        or theirs == list(names)
        or not set(theirs) <= set(names)
    ):
        return data
    places = [list(names).index(name) for name in theirs]

    def renumbered(x: tf.Tensor, y: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        is_one_hot = y.shape.rank == 2 and y.shape[1] != 1
        own = tf.gather(places, class_indices(y))
        return x, tf.one_hot(own, len(names)) if is_one_hot else own

    return data.map(renumbered)


def class_indices(labels: Any) -> tf.Tensor:
    """Returns [B] class indices for labels of shape [B], [B, 1] or one-hot [B, c]."""
    labels = tf.convert_to_tensor(labels)
    if labels.shape.rank == 2 and labels.shape[1] != 1:
        labels = tf.argmax(labels, axis=1)
    return tf.cast(tf.reshape(labels, [-1]), tf.int32)


def labels_from(names: Sequence[str], labels: Any) -> np.ndarray:
    """Class names become indices. Indices and one-hot rows are checked, and pass unchanged."""
    labels, count = np.asarray(labels), len(names)
    labels = np.array(labels.tolist()) if labels.dtype.kind in "OT" else labels
    if labels.dtype.kind in "OSU":
        words, indices = np.unique(labels.astype(str), return_inverse=True)
        for word in (word for word in words.tolist() if word not in names):
            raise InputError(
                f"The label {word!r} is not among `class_names`. Build the model with it."
            )
        return np.array([list(names).index(word) for word in words])[indices]
    if labels.ndim == 2 and labels.shape[1] > 1:
        if labels.shape[1] != count:
            raise InputError(
                f"Expected one-hot labels of {count} classes. Received: {labels.shape}."
            )
    elif not np.isin(labels, range(count)).all():
        hint = " Subtract 1." if (labels.min(), labels.max()) == (1, count) else ""
        raise InputError(
            f"Expected labels from 0 to {count - 1}. "
            f"Received: {labels.min()} to {labels.max()}.{hint}"
        )
    return labels


def _checked_dataset(kind: Kind, count: int, dataset: tf.data.Dataset) -> tf.data.Dataset:
    """The checks run in the input pipeline, since XLA drops those within a step."""
    x_spec, *_ = tf.nest.flatten(dataset.element_spec)
    if x_spec.dtype != tf.uint8:
        for batch in dataset.take(1):
            kind.check_scale(tf.nest.flatten(batch)[0])

    def check(x: tf.Tensor, *rest: tf.Tensor) -> Any:
        if x.dtype.is_floating:
            x = tf.debugging.check_numerics(x, NOT_FINITE)
        if rest and rest[0].dtype.is_integer:
            valid = tf.reduce_all((rest[0] >= 0) & (rest[0] < count))
            message = f"Expected labels from 0 to {count - 1}."
            with tf.control_dependencies([tf.debugging.Assert(valid, [message])]):
                x = tf.identity(x)
        return (x, *rest) if rest else x

    return dataset.map(check)
