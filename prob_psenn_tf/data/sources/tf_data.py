"""Turns `tf.data` datasets, as `tfds.load` and Keras return them, into an .npz file's arrays."""

import functools
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.data.images import photos
from prob_psenn_tf.data.images.formats import Stored
from prob_psenn_tf.data.request import Columns
from prob_psenn_tf.data.sources import arrays, split_names
from prob_psenn_tf.data.sources.tfds import UNLABELLED
from prob_psenn_tf.data.storage.spool import Spool
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

Key = str | int
"""Of a dict or a pair."""

_ENDLESS = -1


def is_meant(data: Any) -> bool:
    """Whether it is a dataset, or a dict or list of them, perhaps paired with TFDS's info."""
    data = data[0] if _has_info(data) else data
    if isinstance(data, Mapping):
        return _is_one_batch(data) or any(_is_dataset(x) or _is_one_batch(x) for x in data.values())
    return any(map(_is_dataset, data[:1] if isinstance(data, tuple | list) else [data]))


def named_arrays(data: Any, columns: Columns) -> dict[str, Any]:
    data, info = data if _has_info(data) else (data, None)
    named: dict[str, Any] = {}
    spool, class_names = Spool(), None
    for split, dataset in _splits(data).items():
        if not _is_dataset(dataset):
            dataset = sys.modules["tensorflow"].data.Dataset.from_tensors(dataset)
        image_key, label_key = _keys(dataset.element_spec, columns)
        examples = [
            (_item(x, f"example {index} of the {split} split", spool), y)
            for index, (x, y) in enumerate(_examples(dataset, image_key, label_key))
        ]
        if not examples:
            raise InputError(f"The `tf.data.Dataset` of the {split} split is empty. Fill it.")
        items, labels = [x for x, _ in examples], np.array([y for _, y in examples])
        if labels.dtype.kind == "i" and (labels == UNLABELLED).all():
            if split == "train":
                raise InputError("This `tf.data.Dataset` has no labels. Train on another split.")
            notices.warn(f"Left out the {split} split, which has no labels.")
            continue
        if folder_names := getattr(dataset, "class_names", None):
            labels = np.take(folder_names, arrays.flatten(labels))
        elif info and split == "train":
            class_names = _class_names(info, label_key, labels)
        named |= {f"x_{split}": items, f"y_{split}": labels}
    return named | ({"class_names": class_names} if class_names else {})


def _is_dataset(x: Any) -> bool:
    """Also after `tfds.as_numpy`."""
    return hasattr(x, "element_spec")


def _is_one_batch(x: Any) -> bool:
    """Whether it is a split as `batch_size=-1` gives it: a dict or a pair of tensors."""
    if isinstance(x, Mapping) and not any(arrays.is_input(str(key)) for key in x):
        x = tuple(x.values())
    tf = sys.modules.get("tensorflow")
    return bool(tf and isinstance(x, tuple) and any(map(tf.is_tensor, x)))


def _has_info(data: Any) -> bool:
    return isinstance(data, tuple) and len(data) == 2 and hasattr(data[1], "supervised_keys")


def _splits(data: Any) -> dict[str, Any]:
    """Of two datasets without names, the second is the test split."""
    if _is_dataset(data) or _is_one_batch(data):
        return {"train": data}
    if not isinstance(data, Mapping) and len(data) <= 2:
        data = dict(zip(("train", "test"), data, strict=False))
    names = list(data) if isinstance(data, Mapping) else []
    homes = dict.fromkeys(names, "train") if len(names) == 1 else split_names.homes(names)
    if "train" not in homes.values() or not all(
        _is_dataset(x) or _is_one_batch(x) for x in data.values()
    ):
        raise InputError(
            "Cannot tell which of these datasets is which split. Give a dict of a "
            '`tf.data.Dataset` for "train", and for "validation" and "test" if you have them.'
        )
    if others := [name for name in names if name not in homes]:
        notices.warn(f"Left out the split {some_of(others)}.")
    return {split: data[name] for name, split in homes.items()}


def _keys(spec: Any, columns: Columns) -> tuple[Key, Key]:
    """Where an element holds its image and its label."""
    if isinstance(spec, tuple) and len(spec) == 2 and all(hasattr(x, "dtype") for x in spec):
        return 0, 1
    if not isinstance(spec, Mapping):
        raise InputError("Expected a `tf.data.Dataset` of (input, label) pairs, or of dicts.")
    tensors = {key: one for key, one in spec.items() if hasattr(one, "dtype")}
    images = [key for key, one in tensors.items() if _rank(one) in (3, 4)]
    undecoded = [key for key in tensors if key == (columns.file_column or "image")]
    image = _one_of(images or undecoded, "image", columns.file_column, spec)
    batch_axes = int(_rank(tensors[image]) in (1, 4))
    scalars = [key for key, one in tensors.items() if _rank(one) == batch_axes and key != image]
    words_too = (columns.label_column, "label")
    labels = [key for key in scalars if _holds_integers(tensors[key]) or key in words_too]
    return image, _one_of(labels, "label", columns.label_column, spec)


def _rank(spec: Any) -> int | None:
    return len(spec.shape) if isinstance(spec.shape, tuple) else spec.shape.rank


def _holds_integers(spec: Any) -> bool:
    return "int" in spec.dtype.name


def _one_of(fitting: Sequence[str], role: str, chosen: str | None, spec: Mapping[str, Any]) -> str:
    if (chosen or role) in fitting:
        return chosen or role
    if len(fitting) == 1 and not chosen:
        return fitting[0]
    if not fitting:
        raise InputError(
            f"These are not images with one label each: their features are {some_of(list(spec))}. "
            "Map them to (input, label) pairs."
        )
    flag = "file_column" if role == "image" else "label_column"
    choices = " or ".join(f'`{flag}="{key}"`' for key in fitting)
    raise InputError(f"Say which feature is the {role}: {choices}.")


def _examples(dataset: Any, image_key: Key, label_key: Key) -> Iterator[tuple[Any, Any]]:
    if hasattr(dataset, "cardinality") and dataset.cardinality() == _ENDLESS:
        raise InputError("This `tf.data.Dataset` never ends. Leave out `repeat`.")
    for element in dataset:
        x, y = (_plain(element[key]) for key in (image_key, label_key))
        if _is_batch(np.shape(x), np.shape(y)):
            yield from zip(x, y, strict=True)
        else:
            yield x, y


def _plain(value: Any) -> Any:
    return value.numpy() if hasattr(value, "numpy") else value


def _is_batch(inputs: tuple[int, ...], labels: tuple[int, ...]) -> bool:
    """A row of labels may also be the one-hot label of one image, which has a channel axis."""
    is_one_image = len(inputs) == 3 and inputs[-1] in (1, 3)
    return bool(labels) and inputs[:1] == labels[:1] and not is_one_image


def _item(x: Any, name: str, spool: Spool) -> Any:
    """A photograph's pixels wait on disk. Text is a file's path, or else its content."""
    if isinstance(x, bytes):
        return arrays.of_bytes(x, name)
    if np.ndim(x) < 2 or max(x.shape[:2]) < photos.LARGE:
        return x
    return Stored(name, functools.partial(spool.get, spool.put(x)))


def _class_names(info: Any, label_key: Key, labels: np.ndarray) -> list[str] | None:
    """Those of the labels that occur."""
    key = label_key if isinstance(label_key, str) else (info.supervised_keys or (None, None))[1]
    names = getattr(info.features[key], "names", None) if key in info.features else None
    present = np.unique(arrays.flatten(labels))
    if not names or present.dtype.kind != "i" or not set(present) <= set(range(len(names))):
        return None
    return [names[label] for label in present]
