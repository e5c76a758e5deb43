"""What goes into a `Classifier`: arrays, files and labels, with checks on each."""

import dataclasses
import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from PIL import Image

from prob_psenn_tf.data import images as image_files
from prob_psenn_tf.data.ink import border
from prob_psenn_tf.data.lazy import LazyImages
from prob_psenn_tf.data.photos import Photos
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.batching import NOT_FINITE
from prob_psenn_tf.models.protocols import HasPrototypes

_LOOKED_AT = 256


def inputs_from(model: Any, images: Any) -> Any:
    """Turns paths and PIL images, alone or in a list, into a batch. Arrays pass unchanged."""
    if model.embed and isinstance(images, Photos) and images.image_shape == model.image_shape:
        return model.embed(images)
    files = str | os.PathLike | Image.Image
    if isinstance(images, files):
        images = [images]
    if isinstance(images, list | tuple) and any(isinstance(one, files) for one in images):
        return LazyImages(images, model.one_input, tuple(model.example_shape))
    if isinstance(images, np.ndarray | list | tuple | tf.Tensor):
        check_scale(model, images)
    return images


def one_input(model: Any, image: Any) -> np.ndarray:
    """An array, a path or a PIL image, as an array of the shape that the model takes."""
    is_file = isinstance(image, str | os.PathLike | Image.Image)
    pixels = model.read_image(image) if is_file else np.array(image)
    if pixels.squeeze().shape != np.empty(model.example_shape).squeeze().shape:
        raise InputError(
            f"Expected one input of shape {tuple(model.example_shape)}, or the path of an "
            f"image. Received shape {pixels.shape}."
        )
    return pixels.reshape(model.example_shape)


def shaped(model: Any, x: Any) -> Any:
    """Checks a batch's shape, and adds or drops a lone channel axis."""
    if not model.built:
        model.build(tuple(x.shape))
    expected = tuple(model.example_shape)
    if model.backbone is not None and len(x.shape) == 2:
        expected = tuple(model.encoder.input_shape[1:])
    shapes = (expected, (*expected, 1), expected[:-1] if expected[-1] == 1 else expected)
    if not any(tf.TensorShape(x.shape[1:]).is_compatible_with(shape) for shape in shapes):
        raise InputError(
            f"Expected a batch of inputs of shape {expected}. Received shape {tuple(x.shape)}."
        )
    return (np.reshape if isinstance(x, np.ndarray) else tf.reshape)(x, (-1, *expected))


def from_pixels(model: Any, pixels: np.ndarray) -> np.ndarray:
    """Maps values from 0-255, as `load_dataset` gives them, to `value_range`."""
    target = tuple(model.value_range or model.network_range)
    if len(model.example_shape) == 1 and pixels.dtype.kind == "f":  # Embeddings have no scale.
        return pixels
    return pixels if target == (0, 255) else rescale(np.float32(pixels), (0, 255), target)


def to_pixels(model: Any, images: np.ndarray) -> np.ndarray:
    """Undoes `from_pixels`."""
    source = tuple(model.value_range or model.network_range)
    return images if source == (0, 255) else rescale(np.float32(images), source, (0, 255))


def read_image(
    model: Any, path: str | os.PathLike[str] | Image.Image, ink: bool | None = None
) -> np.ndarray:
    """Loads a file as training did, at this model's size, channels and value range.

    With `ink=True`, a drawn or photographed mark is prepared as MNIST's digits were.
    """
    height, width, channels = model.image_shape
    reading = model.reading if ink is None else dataclasses.replace(model.reading, ink=ink)
    if model.backbone is not None:
        return image_files.read_cropped(path, (height, width), reading)
    pixels = image_files.read(path, (height, width), channels, reading)
    _check_background(model, pixels)
    return from_pixels(model, pixels)


def check_scale(model: Any, images: Any) -> None:
    """Warns of an array that seems to be on another scale than `value_range`."""
    if model.value_range is None or (model.backbone is not None and np.ndim(images) == 2):
        return
    sample, (black, white) = np.asarray(images[:_LOOKED_AT]), model.value_range
    if sample.dtype.kind not in "buif" or not sample.size:
        return
    low, high, span = float(sample.min()), float(sample.max()), white - black
    faint = low < high <= black + span / (32 if sample.dtype.kind == "f" else 255)
    if faint or low < black - span / 2 or high > white + span / 2:
        warnings.warn(
            f"The inputs run from {low:g} to {high:g}, but this model's `value_range` is {black:g} "
            f"to {white:g}. Scale them, or build the model with theirs (`None` for embeddings).",
            stacklevel=4,
        )


def checked(model: Any, x: Any, y: Any = None) -> tuple[Any, Any]:
    """Inputs and labels for Keras's `fit`, `evaluate` and `predict`, which would check neither."""
    if isinstance(x, tf.data.Dataset):
        return _checked_dataset(model, x), y
    x = inputs_from(model, x)
    if isinstance(x, np.ndarray | tf.Tensor | LazyImages | list):
        x = np.asarray(x)
        if x.dtype.kind == "f" and not np.isfinite(x).all():
            raise InputError(NOT_FINITE)
    return x, None if y is None else labels_from(model.class_names, y)


def labels_from(names: Sequence[str], labels: Any) -> np.ndarray:
    """Class names become indices. Indices and one-hot rows are checked, and pass unchanged."""
    labels, count = np.asarray(labels), len(names)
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


def _checked_dataset(model: Any, dataset: tf.data.Dataset) -> tf.data.Dataset:
    """The checks run in the input pipeline, since XLA drops those within a step."""
    x_spec, *_ = tf.nest.flatten(dataset.element_spec)
    if x_spec.dtype != tf.uint8:
        for batch in dataset.take(1):
            check_scale(model, tf.nest.flatten(batch)[0])

    def check(x: tf.Tensor, *rest: tf.Tensor) -> Any:
        if x.dtype.is_floating:
            x = tf.debugging.check_numerics(x, NOT_FINITE)
        if rest and rest[0].dtype.is_integer:
            valid = tf.reduce_all((rest[0] >= 0) & (rest[0] < model.num_classes))
            message = f"Expected labels from 0 to {model.num_classes - 1}."
            with tf.control_dependencies([tf.debugging.Assert(valid, [message])]):
                x = tf.identity(x)
        return (x, *rest) if rest else x

    return dataset.map(check)


def _check_background(model: Any, pixels: np.ndarray) -> None:
    def background() -> float | None:
        """The training images', 0 to 255, if the prototypes show that they all had the same."""
        if not isinstance(model, HasPrototypes):
            return None
        drawn = to_pixels(model, model.decoded_prototypes()[0]).reshape(-1, *pixels.shape)
        low, high = np.quantile(border(drawn), [0.1, 0.8])
        return float(low + high) / 2 if high - low < 32 else None

    usual, own = model.graphs.once(background), np.median(border(pixels))
    if usual is not None and abs(own - usual) > 128:
        fix = "For a drawn or photographed mark, use `ink`." if own > usual else "Invert it."
        warnings.warn(
            f"An input has a {'light' if own > usual else 'dark'} background, and the training "
            f"images had the opposite. {fix}",
            stacklevel=1,
        )


def rescale(x: tf.Tensor, source: Sequence[float], target: Sequence[float]) -> tf.Tensor:
    scale = (target[1] - target[0]) / (source[1] - source[0])
    return x * scale + (target[0] - source[0] * scale)
