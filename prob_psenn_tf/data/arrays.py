"""Loads an .npz file laid out as by Keras (x_train, ...) or MedMNIST (train_images, ...)."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from prob_psenn_tf.data import images
from prob_psenn_tf.data.dataset import Dataset, Split, assemble

_WORDS = {"train": ("train",), "validation": ("val", "valid", "validation"), "test": ("test",)}
_KEYS = {
    split: [pair for w in words for pair in ((f"x_{w}", f"y_{w}"), (f"{w}_images", f"{w}_labels"))]
    for split, words in _WORDS.items()
}
_ID_KEYS = {s: [k for w in words for k in (f"ids_{w}", f"{w}_ids")] for s, words in _WORDS.items()}


def load_npz(path: Path, image_size: int | images.Size | None, channels: int | None) -> Dataset:
    try:
        arrays = _read(path)
    except ValueError as error:
        raise ValueError(f"Cannot use {path}: {error}.") from None
    return from_arrays(arrays, image_size, channels, str(path))


def from_arrays(
    named: Mapping[str, Any],
    image_size: int | images.Size | None,
    channels: int | None,
    origin: str = "the arrays",
) -> Dataset:
    """From arrays with an .npz file's keys. [n, F] floats are embeddings, and stay as they are."""
    arrays = {key.lower(): np.asarray(array) for key, array in named.items()}
    try:
        pairs = _pairs(arrays)
        names, labels = _classes({s: y for s, (_, y) in pairs.items()}, arrays.get("class_names"))
        ids = {split: _ids(arrays, split, len(y)) for split, y in labels.items()}
        inputs = {split: x for split, (x, _) in pairs.items()}
        inputs = (
            _vectors(inputs) if inputs["train"].ndim == 2 else _pixels(inputs, image_size, channels)
        )
    except ValueError as error:
        raise ValueError(f"Cannot use {origin}: {str(error).rstrip('.')}.") from None
    return assemble(names, **{s: Split(x, labels[s], ids[s]) for s, x in inputs.items()})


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
        raise ValueError("the splits' embeddings differ in length. Make them all alike")
    if not all(np.isfinite(x).all() for x in inputs.values()):
        raise ValueError("some embeddings are NaN or infinite. Remove them")
    return {split: x.astype(np.float32) for split, x in inputs.items()}


def _pixels(
    inputs: dict[str, np.ndarray], image_size: int | images.Size | None, channels: int | None
) -> dict[str, np.ndarray]:
    white = images.white_level(inputs.values())
    if channels is None:
        channels = 1 if all((x[..., :3] == x[..., :1]).all() for x in inputs.values()) else 3
    size = images.working_size(image_size, [inputs["train"].shape[1:3]])
    images.check_dataset_size(sum(map(len, inputs.values())), size, channels)
    return {split: resize(x, size, channels, white) for split, x in inputs.items()}


def _ids(arrays: dict[str, np.ndarray], split: str, count: int) -> np.ndarray:
    key = next((key for key in _ID_KEYS[split] if key in arrays), None)
    if key and arrays[key].shape != (count,):
        raise ValueError(f"{key} has shape {arrays[key].shape}. Give it one id for each of {count}")
    return arrays[key].astype(str) if key else np.arange(count)


def resize(x: np.ndarray, size: images.Size, channels: int, white: int = 255) -> np.ndarray:
    """Treats each of [n, H, W, C] images as a file of it would be treated."""
    if x.shape[1:] == (*size, channels) and x.dtype == np.uint8 and white == 255:
        return x
    result = np.empty((len(x), *size, channels), np.uint8)
    for index, pixels in enumerate(x[..., 0] if x.shape[-1] == 1 else x):
        image = Image.fromarray(images.to_uint8(pixels, white))
        result[index] = images.conform(image, size, channels)
    return result


def _read(path: Path) -> dict[str, np.ndarray]:
    wanted = {"class_names", *(key for pairs in _KEYS.values() for pair in pairs for key in pair)}
    wanted |= {key for keys in _ID_KEYS.values() for key in keys}
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= images.MAX_DATASET_BYTES:
            with np.load(path, allow_pickle=False) as file:
                return {key.lower(): file[key] for key in file if key.lower() in wanted}
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError):
        raise ValueError("it is not a whole .npz file. Write it with numpy.savez") from None
    except ValueError as error:
        raise ValueError(f"{error} Save plain arrays of numbers or strings") from None
    raise ValueError(
        f"it unpacks to {unpacked / 2**30:.1f} GiB, and the limit is "
        f"{images.MAX_DATASET_BYTES / 2**30:g}. Save smaller images, as uint8"
    )


def _pairs(arrays: dict[str, np.ndarray]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The [n, H, W, C] images and the labels of each split that the file has."""
    pairs = {}
    for split, spellings in _KEYS.items():
        for x_key, y_key in spellings:
            if (x_key in arrays) != (y_key in arrays):
                raise ValueError(f"it has only one of {x_key} and {y_key}. Save both")
            if x_key not in arrays:
                continue
            x, y = arrays[x_key], arrays[y_key]
            x = x[..., None] if x.ndim == 3 else x
            is_vectors = x.ndim == 2 and x.dtype.kind == "f"
            if not (is_vectors or (x.ndim == 4 and x.shape[-1] in (1, 3, 4))) or not x.size:
                raise ValueError(
                    f"{x_key} has shape {arrays[x_key].shape}. Save it as (images, height, width) "
                    "or (images, height, width, channels), with 1, 3 or 4 channels; embeddings "
                    "as (examples, features) floats"
                )
            if y.shape[:1] != x.shape[:1]:
                raise ValueError(f"{x_key} has {len(x)} images, but {y_key} has shape {y.shape}")
            pairs[split] = x, y
    if "train" not in pairs:
        raise ValueError("it has neither x_train and y_train, nor train_images and train_labels")
    return pairs


def _classes(
    labels: dict[str, np.ndarray], given_names: np.ndarray | None
) -> tuple[list[str], dict[str, np.ndarray]]:
    """The class names, and each split's labels as indices into them."""
    flat = {split: _flatten(y) for split, y in labels.items()}
    values = np.unique(flat["train"])
    if len(values) < 2:
        raise ValueError(f"all training images are of class {values[0]}. Add another class")
    for split, y in flat.items():
        for unknown in y[~np.isin(y, values)]:
            raise ValueError(f"class {unknown} has {split} images but no training images")
    names = values if given_names is None else given_names.ravel()
    if len(names) != len(values):
        raise ValueError(f"it has {len(values)} classes but {len(names)} class_names")
    return list(names.astype(str)), {s: np.searchsorted(values, y) for s, y in flat.items()}


def _flatten(y: np.ndarray) -> np.ndarray:
    if y.ndim == 2 and y.shape[1] > 1 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        return y.argmax(axis=1)
    if y.size != len(y):
        raise ValueError(f"labels of shape {y.shape} are not one-hot. Give each image one class")
    if y.dtype.kind == "f" and not (np.isfinite(y) & (y == np.round(y))).all():
        raise ValueError("some labels are not whole numbers. Give each image one class")
    return y.ravel().astype(str if y.dtype.kind in "SU" else int)
