"""Loads an .npz file laid out as by Keras (x_train, ...) or MedMNIST (train_images, ...)."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from prob_psenn_tf.data import images, scale
from prob_psenn_tf.data.dataset import Dataset, Split, assemble, unsplit
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.data.scale import Reading
from prob_psenn_tf.errors import InputError

_WORDS = {"train": ("train",), "validation": ("val", "valid", "validation"), "test": ("test",)}
_SPELLINGS = (("x_{}", "y_{}"), ("{}_images", "{}_labels"), ("{}_x", "{}_y"))
_KEYS = {
    split: [(x.format(word), y.format(word)) for word in words for x, y in _SPELLINGS]
    for split, words in _WORDS.items()
}
_ID_KEYS = {s: [k for w in words for k in (f"ids_{w}", f"{w}_ids")] for s, words in _WORDS.items()}
_WANTED = {"class_names", *(key for pairs in _KEYS.values() for pair in pairs for key in pair)}
_WANTED |= {key for keys in _ID_KEYS.values() for key in keys}


def load_npz(path: Path, request: Request) -> Dataset:
    try:
        arrays = _read(path)
    except InputError as error:
        raise InputError(f"Cannot use {path}: {error}.") from None
    return from_arrays(arrays, request, str(path))


def from_arrays(named: Mapping[str, Any], request: Request, origin: str = "the arrays") -> Dataset:
    """From arrays with an .npz file's keys. [n, F] floats are embeddings, and stay as they are."""
    arrays = {key.lower(): np.asarray(array) for key, array in named.items()}
    try:
        pairs = _pairs(arrays)
        if unknown := sorted(arrays.keys() - _WANTED):
            _refuse_or_skip(unknown, origin, has_all=len(pairs) == len(_WORDS))
        names, labels = _classes({s: y for s, (_, y) in pairs.items()}, arrays.get("class_names"))
        splits = {s: Split(x, labels[s], _ids(arrays, s, len(x))) for s, (x, _) in pairs.items()}
        if splits["train"].images.ndim == 2:
            vectors = _vectors({name: split.images for name, split in splits.items()})
            return _split(names, splits, vectors, request)
        return _images(names, splits, request)
    except InputError as error:
        raise InputError(f"Cannot use {origin}: {str(error).rstrip('.')}.") from None


def holds_vectors(path: str) -> bool:
    """Whether `path` is an .npz file of embeddings, from its header."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            keys = {f"{x_key}.npy" for x_key, _ in _KEYS["train"]}
            with archive.open(next(n for n in archive.namelist() if n.lower() in keys)) as file:
                np.lib.format.read_magic(file)
                return len(np.lib.format.read_array_header_1_0(file)[0]) == 2
    except (OSError, ValueError, StopIteration, zipfile.BadZipFile, zlib.error):
        return False  # Loading it says what is wrong.


def _vectors(inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if len({x.shape[1:] for x in inputs.values()}) > 1:
        raise InputError("the splits' embeddings differ in length. Make them all alike")
    if not all(np.isfinite(x).all() for x in inputs.values()):
        raise InputError("some embeddings are NaN or infinite. Remove them")
    return {split: x.astype(np.float32) for split, x in inputs.items()}


def _images(names: list[str], splits: dict[str, Split], request: Request) -> Dataset:
    raw = [split.images for split in splits.values()]
    kinds = ((scale.kind_of(x), scale.extremes_of(x)) for x in raw)
    reading = scale.decide(kinds, request.pixel_range, request.reading)
    depth = 1 if all((x[..., :3] == x[..., :1]).all() for x in raw) else 3
    usual = images.working_size(None, [raw[0].shape[1:3]]), depth
    if request.crop:  # As large as allowed, with the aspect ratio kept.
        wanted = images.working_size(None, [raw[0].shape[1:3]], images.MAX_SIDE), depth
    else:
        wanted = images.working_size(request.image_size or usual[0], []), request.channels or depth
    images.check_dataset_size(sum(map(len, raw)), *wanted)

    def at(size: images.Size, channels: int) -> dict[str, np.ndarray]:
        return {name: resize(s.images, size, channels, reading) for name, s in splits.items()}

    first = usual if request.splitting == "usual" else wanted
    # Until the splits are made, an image's id is its place among all of them.
    starts = np.cumsum([0, *map(len, raw)])
    numbered = {
        name: Split(s.images, s.labels, start + np.arange(len(s)))
        for (name, s), start in zip(splits.items(), starts, strict=False)
    }
    data = _split(names, numbered, at(*first), request)
    if first != wanted:
        pixels = np.concatenate(list(at(*wanted).values()))
        data = data.with_images(lambda split: pixels[split.ids])
    ids = np.concatenate([split.ids for split in splits.values()])
    three = (
        Split(s.images, s.labels, ids[s.ids]) for s in (data.train, data.validation, data.test)
    )
    return Dataset(next(three), next(three), next(three), data.class_names, reading=reading)


def _split(
    names: list[str], splits: dict[str, Split], inputs: dict[str, np.ndarray], request: Request
) -> Dataset:
    given = {name: Split(inputs[name], split.labels, split.ids) for name, split in splits.items()}
    return (
        unsplit(names, given.values()) if request.splitting == "none" else assemble(names, **given)
    )


def _refuse_or_skip(keys: list[str], origin: str, has_all: bool) -> None:
    meant = [key for key in keys if re.search(r"(?<![a-z])[xy]?(test|val(?!ue))", key)]
    if len(meant) > 1 and not has_all:
        raise InputError(
            f"{', '.join(meant)} would be left out. Name a split's arrays "
            "x_test and y_test, or x_val and y_val."
        )
    warnings.warn(f"Skipped {', '.join(keys)} in {origin}.", stacklevel=1)


def _ids(arrays: dict[str, np.ndarray], split: str, count: int) -> np.ndarray:
    key = next((key for key in _ID_KEYS[split] if key in arrays), None)
    if key and arrays[key].shape != (count,):
        raise InputError(f"{key} has shape {arrays[key].shape}. Give it one id for each of {count}")
    return arrays[key].astype(str) if key else np.arange(count)


def resize(
    x: np.ndarray, size: images.Size, channels: int, reading: Reading = Reading()
) -> np.ndarray:
    """Treats each of [n, H, W, C] images as a file of it would be treated."""
    if x.shape[1:] == (*size, channels) and x.dtype == np.uint8 and reading == Reading():
        return x
    result = np.empty((len(x), *size, channels), np.uint8)
    for index, pixels in enumerate(x):
        result[index] = images.conform(pixels, size, channels, reading)
    return result


def _read(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= images.MAX_DATASET_BYTES:
            with np.load(path, allow_pickle=False) as file:
                return {key: file[key] if key.lower() in _WANTED else np.empty(0) for key in file}
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError):
        raise InputError("it is not a whole .npz file. Write it with numpy.savez") from None
    except ValueError as error:
        raise InputError(f"{error} Save plain arrays of numbers or strings") from None
    raise InputError(
        f"it unpacks to {unpacked / 2**30:.1f} GiB, and the limit is "
        f"{images.MAX_DATASET_BYTES / 2**30:g}. Save smaller images, as uint8"
    )


def _pairs(arrays: dict[str, np.ndarray]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The [n, H, W, C] images and the labels of each split that the file has."""
    pairs = {}
    for split, spellings in _KEYS.items():
        for x_key, y_key in spellings:
            if (x_key in arrays) != (y_key in arrays):
                raise InputError(f"it has only one of {x_key} and {y_key}. Save both")
            if x_key not in arrays:
                continue
            x, y = arrays[x_key], arrays[y_key]
            x = x[..., None] if x.ndim == 3 else x
            is_vectors = x.ndim == 2 and x.dtype.kind == "f"
            if not (is_vectors or (x.ndim == 4 and x.shape[-1] in (1, 3, 4))) or not x.size:
                raise InputError(
                    f"{x_key} has shape {arrays[x_key].shape}. Save it as (images, height, width) "
                    "or (images, height, width, channels), with 1, 3 or 4 channels; embeddings "
                    "as (examples, features) floats"
                )
            if y.shape[:1] != x.shape[:1]:
                raise InputError(f"{x_key} has {len(x)} images, but {y_key} has shape {y.shape}")
            pairs[split] = x, y
    if "train" not in pairs:
        raise InputError("it has neither x_train and y_train, nor train_images and train_labels")
    return pairs


def _classes(
    labels: dict[str, np.ndarray], given_names: np.ndarray | None
) -> tuple[list[str], dict[str, np.ndarray]]:
    """The class names, and each split's labels as indices into them."""
    flat = {split: _flatten(y) for split, y in labels.items()}
    values = np.unique(flat["train"])
    if len(values) < 2:
        raise InputError(f"all training images are of class {values[0]}. Add another class")
    for split, y in flat.items():
        for unknown in y[~np.isin(y, values)]:
            raise InputError(f"class {unknown} has {split} images but no training images")
    names: np.ndarray = values if given_names is None else given_names.ravel()
    if set(names.astype(str)) == set(values.astype(str)) and values.dtype.kind == "U":
        names = values  # The labels are the names, in whatever order those are listed.
    if len(names) != len(values):
        raise InputError(f"it has {len(values)} classes but {len(names)} class_names")
    if values.dtype.kind == "U" and names is not values and not all(map(str.isdigit, values)):
        raise InputError("its labels are words, and class_names has others. Leave class_names out")
    return list(names.astype(str)), {s: np.searchsorted(values, y) for s, y in flat.items()}


def _flatten(y: np.ndarray) -> np.ndarray:
    if y.ndim == 2 and y.shape[1] > 1 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        return y.argmax(axis=1)
    if y.size != len(y):
        raise InputError(f"labels of shape {y.shape} are not one-hot. Give each image one class")
    if y.dtype.kind == "f" and not (np.isfinite(y) & (y == np.round(y))).all():
        raise InputError("some labels are not whole numbers. Give each image one class")
    return y.ravel().astype(str if y.dtype.kind in "SU" else int)
