"""Finds out what a dataset's name or path is, and loads it."""

import dataclasses
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from prob_psenn_tf import checks
from prob_psenn_tf.data import arrays, duplicates, folders, images, photos
from prob_psenn_tf.data.benchmarks import BENCHMARKS, load_benchmark, load_digits
from prob_psenn_tf.data.dataset import Dataset, joined, unsplit
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.data.scale import Reading
from prob_psenn_tf.errors import InputError

NAMES = (*BENCHMARKS, "digits")

_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")

REGISTERED: dict[str, Callable[[], Dataset]] = {}

Place = str | os.PathLike[str]


def register_dataset(function: Callable[[], Dataset]) -> Callable[[], Dataset]:
    """A decorator that makes the dataset which `function` returns loadable by its name."""
    checks.not_taken(function.__name__, NAMES)
    REGISTERED[function.__name__] = function
    return function


def load_dataset(
    source: Place = "digits",
    *,
    data_dir: Place | None = None,
    image_size: int | tuple[int, int] | None = None,
    channels: int | None = None,
    pixel_range: Sequence[float] | None = None,
    ink: bool = False,
    crop: bool = False,
) -> Dataset:
    """Returns `.train`, `.validation` and `.test`, each with `.images`, `.labels` and `.ids`.

    Images are uint8, [n, H, W, C]; labels index `.class_names`. Splits that the source lacks are
    stratified, and depend only on the images' content.

    Args:
        source: "mnist", "fashion_mnist", "kmnist", "emnist", "digits", or the path of a folder of
            class folders or of an .npz file (docs/guide/own-images.md).
        data_dir: A folder of `NAME/` folders of IDX files; by default `$PROB_PSENN_DATA_DIR`. A
            benchmark that is not there is downloaded.
        image_size: A side or (height, width) to stretch the images to. By default their commonest
            size, shrunk to at most 64 a side.
        channels: 1 or 3. By default 3 if any image has colour.
        pixel_range: The stored values of black and white, where the files leave them open.
        ink: Prepare each image as MNIST's digits were: light on black, cropped and centred.
        crop: As the photos preset needs: keep aspect ratios, cut to `image_size` (by default 224)
            in the centre, and read each image only when it is indexed.
    """
    return load(
        source, data_dir, Request(image_size, channels, pixel_range, Reading(ink=ink), crop)
    )


def load(source: Place, data_dir: Place | None, request: Request) -> Dataset:
    checks.one_of((None, 1, 3), channels=request.channels)
    name = name_of(source)
    if name in (*NAMES, *REGISTERED):
        data = _resized(_named(name, data_dir), request)
    else:
        data = _from_path(Path(name).expanduser() if name else None, request)
        if request.splitting != "none":
            check(data)
    if request.crop:
        data = photos.cropped(data, request.image_size)
    return dataclasses.replace(data, name=name)


def name_of(source: Place) -> str:
    """A `Path` is a path even if it reads like a dataset's name."""
    name = os.fspath(source)
    return f"./{name}" if name in (*NAMES, *REGISTERED) and not isinstance(source, str) else name


def path_of(name: str) -> Path | None:
    """Where a dataset of one's own lies."""
    return None if name in (*NAMES, *REGISTERED) else Path(name).expanduser()


def check(data: Dataset) -> None:
    """Refuses blank images, and warns of images that are in two splits."""
    if not data.holds_vectors and np.ptp(data.train.images) <= 2:
        raise InputError(
            "All the training images came out blank. If their values fill only a part of their "
            "type's range, pass `pixel_range=(LOW, HIGH)`."
        )
    every = joined(data.splits.values())
    splits = np.repeat(list(data.splits), list(map(len, data.splits.values())))
    firsts = duplicates.groups(every.images)
    for later, earlier in (("test", "train"), ("test", "validation"), ("validation", "train")):
        if len(leaked := np.flatnonzero((splits == later) & (splits[firsts] == earlier))):
            warnings.warn(
                f"{len(leaked)} of the {len(data.splits[later])} {later} images also occur in "
                f"{earlier.replace('train', 'training')}, perhaps saved again or resized, which "
                f"flatters the accuracy: {every.ids[leaked[0]]} is {every.ids[firsts[leaked[0]]]}. "
                "Remove the duplicates; a review lists them.",
                stacklevel=1,
            )


def _named(name: str, data_dir: Place | None) -> Dataset:
    if Path(name).is_dir() and sum(path.is_dir() for path in Path(name).glob("[!.]*")) > 1:
        raise InputError(
            f"{name!r} is a dataset's name, and also a folder here. For the folder, write "
            f"./{name}. For the other, rename the folder or work from elsewhere."
        )
    if name in REGISTERED:
        return REGISTERED[name]()
    data_dir = data_dir or os.environ.get("PROB_PSENN_DATA_DIR")
    folder = Path(data_dir).expanduser() if data_dir else None
    return load_digits() if name == "digits" else load_benchmark(name, folder)


def _from_path(path: Path | None, request: Request) -> Dataset:
    if path is None or not path.exists():
        raise FileNotFoundError(
            f"There is no dataset {str(path or '')!r}. Give the path of a folder or an .npz file, "
            f"or one of {', '.join([*NAMES, *REGISTERED])}."
        )
    if path.is_dir():
        return folders.load_folder(path, request)
    if path.suffix.lower() in _ARCHIVES:
        raise InputError(f"{path} is an archive. Unpack it, and give the path of the folder.")
    return arrays.load_npz(path, request)


def _resized(data: Dataset, request: Request) -> Dataset:
    if request.splitting == "none":
        data = unsplit(data.class_names, data.splits.values())
    if data.holds_vectors or request.crop:
        return data
    size = images.working_size(request.image_size, [(data.image_shape[0], data.image_shape[1])])
    channels = request.channels or data.image_shape[-1]
    images.check_dataset_size(
        len(data.train) + len(data.validation) + len(data.test), size, channels
    )
    return data.with_images(lambda split: arrays.resize(split.images, size, channels))
