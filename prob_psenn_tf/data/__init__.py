"""Loads the paper's benchmarks and users' own images as the same kind of `Dataset`."""

import dataclasses
import os
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from prob_psenn_tf import checks
from prob_psenn_tf.data import arrays, folders, images, photos
from prob_psenn_tf.data.benchmarks import BENCHMARKS, load_benchmark, load_digits
from prob_psenn_tf.data.dataset import Dataset, Split, assemble, contents

__all__ = ["NAMES", "Dataset", "Split", "assemble", "load_dataset", "register_dataset"]

NAMES = (*BENCHMARKS, "digits")

_REGISTERED: dict[str, Callable[[], Dataset]] = {}


def register_dataset(function: Callable[[], Dataset]) -> Callable[[], Dataset]:
    """A decorator that makes the dataset which `function` returns loadable by its name."""
    _REGISTERED[function.__name__] = function
    return function


def load_dataset(
    source: str | os.PathLike[str] = "digits",
    *,
    data_dir: str | os.PathLike[str] | None = None,
    image_size: int | tuple[int, int] | None = None,
    channels: int | None = None,
    crop: bool = False,
) -> Dataset:
    """Returns `.train`, `.validation` and `.test`, each with `.images`, `.labels` and `.ids`.

    Images are uint8, [n, H, W, C]; labels index `.class_names`. Splits that the source lacks are
    stratified, and depend only on the images' content.

    Args:
        source: "mnist", "fashion_mnist", "kmnist", "emnist", "digits", or the path of a folder of
            class folders or of an .npz file (docs/guide/own-images.md).
        data_dir: A folder of `NAME/` folders of IDX files; by default `$PROB_PSENN_DATA_DIR`. A
            benchmark that is not there is downloaded through tensorflow-datasets.
        image_size: A side or (height, width) to stretch the images to. By default their commonest
            size, shrunk to at most 64 a side.
        channels: 1 or 3. By default 3 if any image has colour.
        crop: As the photos preset needs: keep aspect ratios, cut to `image_size` (by default 224)
            in the centre, and read each image only when it is indexed.
    """
    checks.one_of((None, 1, 3), channels=channels)
    if crop:
        data = photos.cropped(_load(source, data_dir, None, None, cached=True), image_size)
    else:
        data = _load(source, data_dir, image_size, channels)
    return dataclasses.replace(data, name=os.fspath(source))


def _load(
    source: str | os.PathLike[str],
    data_dir: str | os.PathLike[str] | None,
    image_size: int | tuple[int, int] | None,
    channels: int | None,
    cached: bool = False,
) -> Dataset:
    if source in _REGISTERED:
        data = _REGISTERED[str(source)]()
        return (
            data
            if data.holds_vectors
            else _resized(data, image_size, channels or data.image_shape[-1])
        )
    if source in NAMES:
        data_dir = data_dir or os.environ.get("PROB_PSENN_DATA_DIR")
        folder = Path(data_dir).expanduser() if data_dir else None
        data = load_digits() if source == "digits" else load_benchmark(str(source), folder)
        return _resized(data, image_size, channels or 1)

    path = Path(source).expanduser()
    if not source or not path.exists():
        raise FileNotFoundError(
            f"There is no dataset {str(source)!r}. Give the path of a folder or an .npz file, or "
            f"one of {', '.join([*NAMES, *_REGISTERED])}."
        )
    if path.is_dir():
        data = folders.load_folder(path, image_size, channels, cached)
    else:
        data = arrays.load_npz(path, image_size, channels)
    if leaked := np.isin(contents(data.test.images), contents(data.train.images)).sum():
        warnings.warn(
            f"{leaked} of the {len(data.test)} test images also occur in training, which flatters "
            "the test accuracy. Remove the duplicates.",
            stacklevel=3,
        )
    return data


def _resized(data: Dataset, image_size: int | images.Size | None, channels: int) -> Dataset:
    size = images.working_size(image_size, [data.train.images.shape[1:3]])
    splits = (data.train, data.validation, data.test)
    images.check_dataset_size(sum(map(len, splits)), size, channels)
    return data.with_images(lambda split: arrays.resize(split.images, size, channels))
