"""Lists an .npz file laid out as by Keras (x_train, ...) or MedMNIST (train_images, ...)."""

import itertools
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from prob_psenn_tf import notices
from prob_psenn_tf.data import columns
from prob_psenn_tf.data.images import decode
from prob_psenn_tf.data.images.formats import Source, Stored
from prob_psenn_tf.data.sources.labels import SEVERAL, classes_of, word
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.errors import InputError

_WORDS = {"train": ("train",), "validation": ("val", "valid", "validation"), "test": ("test",)}
_SPELLINGS = (("x_{}", "y_{}"), ("{}_images", "{}_labels"), ("{}_x", "{}_y"))
_KEYS = {
    split: [(x.format(word), y.format(word)) for word in words for x, y in _SPELLINGS]
    for split, words in _WORDS.items()
}
_BESIDE = {
    kind: {
        s: [k for w in words for k in (f"{kind}_{w}", f"{w}_{kind}")] for s, words in _WORDS.items()
    }
    for kind in ("ids", "groups")
}
_WANTED = {"class_names", *(key for pairs in _KEYS.values() for pair in pairs for key in pair)}
_WANTED |= {key for splits in _BESIDE.values() for keys in splits.values() for key in keys}

_SOURCES = (str, os.PathLike, Image.Image, Stored)


def of_npz(path: Path, natural_order: bool) -> Listed:
    return listed(_read(path), str(path), natural_order)


def keys_by_split(named: Mapping[str, Any]) -> list[list[str]]:
    """The keys whose arrays have a row for each example of the same split."""
    beside = {split: [key for kind in _BESIDE.values() for key in kind[split]] for split in _KEYS}
    own = [{*itertools.chain(*_KEYS[split]), *beside[split]} for split in _KEYS]
    return [[key for key in named if key.lower() in keys] for keys in own]


def is_input(key: str) -> bool:
    return any(key.lower() == x_key for pairs in _KEYS.values() for x_key, _ in pairs)


def listed(
    named: Mapping[str, Any], origin: str = "the arrays", natural_order: bool = True
) -> Listed:
    """From arrays with an .npz file's keys. [n, F] numbers are vectors, and stay as they are."""
    arrays = {key.lower(): _items(x) if is_input(key) else _array(x) for key, x in named.items()}
    pairs = _pairs(arrays)
    if unknown := sorted(arrays.keys() - _WANTED):
        _refuse_or_skip(unknown, origin, has_all=len(pairs) == len(_WORDS))
    inputs, counts = [x for x, _ in pairs.values()], {s: len(x) for s, (x, _) in pairs.items()}
    splits = np.repeat(list(counts), list(counts.values()))
    labels = np.concatenate([flatten(y) for _, y in pairs.values()])
    names, labels = _classes(labels, splits, arrays.get("class_names"), natural_order)
    items = (
        _vectors(inputs) if any(map(_are_vectors, inputs)) else [one for x in inputs for one in x]
    )
    ids, groups = (_beside(arrays, kind, counts) for kind in _BESIDE)
    if any(own is None for own in groups) != all(own is None for own in groups):
        raise InputError("only some splits have groups. Save them for all")
    root = None
    if all(isinstance(item, Path) for item in items) and all(own is None for own in ids):
        ids, root = [np.array(list(map(str, items)))], Path.cwd()
        items = [root / item for item in items]
    ids = [
        np.arange(n) if own is None else own for own, n in zip(ids, counts.values(), strict=False)
    ]
    named_groups = None if groups[0] is None else np.concatenate(groups)
    return Listed(items, labels, names, np.concatenate(ids), splits, named_groups, root)


def example_shape(path: Path) -> tuple[int, ...]:
    """Of an .npz file's training examples, from its header. Empty if that cannot be read."""
    try:
        with zipfile.ZipFile(path) as archive:
            keys = {f"{x_key}.npy" for x_key, _ in _KEYS["train"]}
            with archive.open(next(n for n in archive.namelist() if n.lower() in keys)) as file:
                np.lib.format.read_magic(file)
                return np.lib.format.read_array_header_1_0(file)[0][1:]
    except (OSError, ValueError, StopIteration, zipfile.BadZipFile, zlib.error):
        return ()  # Loading it says what is wrong.


def of_bytes(value: bytes, name: str) -> Source:
    """A file's content, or its path, which can hold no zero byte."""
    return Stored(name, value.__bytes__) if b"\0" in value else os.fsdecode(value)


def _array(x: Any) -> np.ndarray:
    """NumPy would turn a NaN in a list of words into "nan", and refuse lists of unlike sizes."""
    is_list = isinstance(x, list | tuple)
    lengths = {len(one) if isinstance(one, list | tuple) else 0 for one in x} if is_list else set()
    if len(lengths) > 1 or (is_list and any(isinstance(one, str) for one in x)):
        return np.fromiter(x, object, len(x))
    return np.asarray(x)


def _items(x: Any) -> Any:
    """An array of numbers, or else a list of paths, PIL images and arrays of unlike sizes."""
    if not isinstance(x, list | tuple):
        return np.asarray(x)
    if any(isinstance(one, _SOURCES) for one in x) or len(set(map(np.shape, x))) > 1:
        for one in x:
            if not isinstance(one, _SOURCES) and np.ndim(one) not in (2, 3):
                raise InputError(f"{one!r:.40} is neither a path nor an image. Remove it")
        return [Path(one).expanduser() if isinstance(one, str | os.PathLike) else one for one in x]
    return np.asarray(x)


def _are_vectors(x: Any) -> bool:
    return isinstance(x, np.ndarray) and x.ndim == 2


def _vectors(inputs: list[np.ndarray]) -> np.ndarray:
    if len({np.shape(x)[1:] for x in inputs}) > 1:
        raise InputError("the splits' embeddings differ in length. Make them all alike")
    vectors = np.concatenate(inputs) if inputs[1:] else inputs[0]
    if not np.abs([float(vectors.min()), float(vectors.max())]).max() <= np.finfo(np.float32).max:
        row, column = np.argwhere(~(np.abs(vectors) <= np.finfo(np.float32).max))[0]
        raise InputError(
            f"some embeddings are NaN or infinite, first in row {row}, column {column}, counting "
            "from 0. Remove them"
        )
    return columns.compact(vectors)


def _refuse_or_skip(keys: list[str], origin: str, has_all: bool) -> None:
    meant = [key for key in keys if re.search(r"(?<![a-z])[xy]?(test|val(?!ue))", key)]
    if len(meant) > 1 and not has_all:
        raise InputError(
            f"{', '.join(meant)} would be left out. Name a split's arrays "
            "x_test and y_test, or x_val and y_val."
        )
    notices.warn(f"Skipped {', '.join(keys)} in {origin}.")


def _beside(arrays: dict[str, Any], kind: str, counts: dict[str, int]) -> list[Any]:
    """Each split's ids, or its groups, where it has any."""
    found = []
    for split, count in counts.items():
        key = next((key for key in _BESIDE[kind][split] if key in arrays), None)
        if key and arrays[key].shape != (count,):
            raise InputError(
                f"{key} has shape {arrays[key].shape}. Give it one for each of {count}"
            )
        found.append(arrays[key].astype(str) if key else None)
    return found


def _read(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= decode.MAX_DATASET_BYTES:
            with np.load(path, allow_pickle=False) as file:
                return {key: file[key] if key.lower() in _WANTED else np.empty(0) for key in file}
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError):
        raise InputError("it is not a whole .npz file. Write it with numpy.savez") from None
    except ValueError as error:
        raise InputError(f"{error} Save plain arrays of numbers or strings") from None
    raise InputError(
        f"it unpacks to {unpacked / 2**30:.1f} GiB, and the limit is "
        f"{decode.MAX_DATASET_BYTES / 2**30:g}. Save smaller images, as uint8"
    )


def _pairs(arrays: dict[str, Any]) -> dict[str, tuple[Any, np.ndarray]]:
    """The inputs and the labels of each split that the file has."""
    pairs = {}
    for split, spellings in _KEYS.items():
        for x_key, y_key in spellings:
            if (x_key in arrays) != (y_key in arrays):
                raise InputError(f"it has only one of {x_key} and {y_key}. Save both")
            if x_key not in arrays:
                continue
            x, y = arrays[x_key], arrays[y_key]
            if isinstance(x, np.ndarray):
                _check_inputs(x_key, x)
            if y.shape[:1] != (len(x),):
                raise InputError(f"{x_key} has {len(x)} images, but {y_key} has shape {y.shape}")
            pairs[split] = x, y
    if "train" not in pairs:
        raise InputError("it has neither x_train and y_train, nor train_images and train_labels")
    return pairs


def _check_inputs(key: str, x: np.ndarray) -> None:
    is_images = x.ndim == 3 or (x.ndim == 4 and x.shape[-1] in (1, 3, 4))
    if not (is_images or x.ndim == 2) or not x.size or x.dtype.kind not in "buif":
        raise InputError(
            f"{key} has shape {x.shape}. Save it as numbers, (images, height, width) or (images, "
            "height, width, channels) with 1, 3 or 4 channels; vectors as (examples, features)"
        )
    if x.shape[1:].count(1) == x.ndim - 2 > 0 and (x.ndim == 3 or x.shape[1] > 1):
        raise InputError(
            f"{key} has shape {x.shape}, which looks like vectors with a spare axis. Drop it with "
            "`numpy.squeeze`. If they are images one pixel thin, make it (images, 1, width, 1)"
        )
    if x.shape[3:] == (4,) and np.isin(x[..., 3], (0, x[..., 3].max())).mean() < 0.5:
        raise InputError(
            f"the fourth channel of {key} does not look like transparency, and a model takes at "
            "most three. Save the one or three that you mean"
        )


def _classes(
    labels: np.ndarray, splits: np.ndarray, class_names: np.ndarray | None, natural_order: bool
) -> tuple[tuple[str, ...], np.ndarray]:
    """The class names, and the labels as indices into them."""
    values = np.unique(labels[splits == "train"])
    if len(values) == 1:  # It is what is normal, and any others are only tested.
        values = np.unique(labels)
    for place in np.flatnonzero(~np.isin(labels, values)):
        raise InputError(f"class {labels[place]} has {splits[place]} images but no training images")
    words, indices = tuple(values.astype(str).tolist()), np.searchsorted(values, labels)
    if natural_order and values.dtype.kind == "U":
        words, indices = classes_of(labels)
    names = words if class_names is None else tuple(class_names.ravel().astype(str).tolist())
    if values.dtype.kind == "U" and {unicodedata.normalize("NFC", name) for name in names} == set(
        words
    ):
        names = words  # The labels are the names, in whatever order those are listed.
    if len(names) != len(words):
        raise InputError(f"it has {len(words)} classes but {len(names)} class_names")
    if values.dtype.kind == "U" and names != words and not all(map(str.isdigit, words)):
        raise InputError("its labels are words, and class_names has others. Leave class_names out")
    return names, indices


def flatten(y: np.ndarray) -> np.ndarray:
    """Labels as [n] whole numbers or words."""
    if y.dtype.kind in "OT":
        cells = y.ravel().tolist()
        _check_none_is_missing(np.array([not word(cell) for cell in cells]).reshape(y.shape))
        if len({len(c) if isinstance(c, list | tuple | np.ndarray) else 0 for c in cells}) > 1:
            raise InputError(f"{SEVERAL}, and some of these are lists. Give each image one")
        y = np.array(y.tolist())
    elif y.dtype.kind in "fU":
        _check_none_is_missing(np.isnan(y) if y.dtype.kind == "f" else y == "")
    if y.ndim == 2 and y.shape[1] > 1 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        return y.argmax(axis=1)
    if y.size != len(y):
        raise InputError(f"labels of shape {y.shape} are not one-hot. {SEVERAL}: give each one")
    if y.dtype.kind == "f" and not (np.isfinite(y) & (y == np.round(y))).all():
        raise InputError("some labels are not whole numbers. Give each image one class")
    return y.ravel().astype(str if y.dtype.kind in "SU" else int)


def _check_none_is_missing(is_missing: np.ndarray) -> None:
    if is_missing.any():
        first = np.argwhere(is_missing)[0][0]
        raise InputError(
            f"some labels are missing, first at position {first}. Leave those examples out"
        )
