"""Finds out what a dataset's name or path is, and loads it."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from prob_psenn_tf import checks, notices
from prob_psenn_tf.data import account, building, resizing
from prob_psenn_tf.data.dataset import Dataset
from prob_psenn_tf.data.images import decode
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.data.request import UNSPLIT, Columns, Request
from prob_psenn_tf.data.sources import (
    arrays,
    benchmarks,
    folders,
    in_memory,
    layout,
    sheets,
    tables,
    tfds,
)
from prob_psenn_tf.data.sources.benchmarks import BENCHMARKS, load_benchmark, load_digits
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.errors import InputError

NAMES = (*BENCHMARKS, "digits")

_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")

_LOOKED_AT = 21

REGISTERED: dict[str, Callable[[], Any]] = {}

Place = str | os.PathLike[str]


def register_dataset(function: Callable[[], Any]) -> Callable[[], Any]:
    """A decorator that makes the dataset which `function` returns loadable by its name.

    That is a `Dataset`, or any data in Python that `fit` takes, such as what `tfds.load` returns.
    """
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
    file_column: str | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    split_column: str | None = None,
    group_pattern: str | None = None,
) -> Dataset:
    """Returns `.train`, `.validation` and `.test`: each has images, labels, ids and groups.

    Images are uint8, [n, H, W, C]; labels index `.class_names`. Splits that the source lacks are
    stratified, keep each group whole, and do not depend on the files' names or order.

    Args:
        source: "mnist", "fashion_mnist", "kmnist", "emnist", "digits"; "tfds:NAME" for a dataset
            of TensorFlow Datasets; or the path of a folder, of a table or of an .npz file
            (docs/guide/inputs.md).
        data_dir: A folder of `NAME/` folders of IDX files, or TensorFlow Datasets' folder; by
            default `$PROB_PSENN_DATA_DIR`. A named dataset that is not there is downloaded.
        image_size: A side or (height, width) to stretch the images to. By default their commonest
            size, shrunk to at most 64 a side.
        channels: 1 or 3. By default 3 if any image has colour.
        pixel_range: The stored values of black and white, where the files leave them open.
        ink: Prepare each image as MNIST's digits were: light on black, cropped and centred.
        crop: As the photos preset needs: read each image only when it is indexed, at `image_size`,
            which is then 224 by default.
        file_column: A table's column of files. By default it is found, as are the next three.
        label_column: Its column of labels.
        group_column: Its column of groups, each of which stays in one split.
        split_column: Its column of splits.
        group_pattern: A regular expression for the piece of a file's name that is its group.
    """
    columns = Columns(file_column, label_column, group_column, split_column, group_pattern)
    request = Request(image_size, channels, pixel_range, Reading(ink=ink), crop, columns=columns)
    return load(source, data_dir, request)


def load(source: Place, data_dir: Place | None, request: Request) -> Dataset:
    checks.one_of((None, 1, 3), channels=request.channels)
    found = _found(name := name_of(source), data_dir, request)
    if isinstance(found, Dataset):
        if request.columns != Columns():
            raise InputError(f"{name} has no columns and no file names. Leave those settings out.")
        return dataclasses.replace(resizing.as_requested(found, request), name=name)
    account.warn(found.account)
    try:
        return dataclasses.replace(building.build(found, request), name=name)
    except InputError as error:  # A file's own error has its name.
        if "Cannot use" in str(error):
            raise
        raise InputError(f"Cannot use {name}: {str(error).rstrip('.')}.") from None


def _found(name: str, data_dir: Place | None, request: Request) -> Dataset | Listed:
    """A dataset that comes split and decoded, or else the examples to read."""
    if name in (*NAMES, *REGISTERED):
        return _named(name, data_dir, request)
    if (path := path_of(name)) and not tfds.is_meant(name):
        return listed(path, name, request)
    builder = _builder(name, data_dir, request.columns)
    if benchmark := benchmarks.name_in(builder):
        return benchmarks.of_tfds(benchmark, builder)
    return tfds.listed(builder, request.columns)


def listed(path: Path, name: str, request: Request) -> Listed:
    if not name or not path.exists():
        raise FileNotFoundError(
            f"There is no dataset {name!r}. Give the path of a folder, a CSV or an .npz file, "
            f"{tfds.PREFIX}NAME, or one of {', '.join([*NAMES, *REGISTERED])}."
        )
    suffix, columns = path.suffix.lower(), request.columns
    if path.is_dir():
        found = tables.within(path, columns) if request.conventions.finds_tables else []
    else:
        found = [path] if suffix in (*sheets.SUFFIXES, ".txt") else []
    if found:
        return tables.listed(found, columns)
    if dataclasses.replace(columns, group_pattern=None) != Columns():
        raise InputError(f"{path} has no table with those columns. Name the CSV as the `dataset`.")
    if path.is_dir():
        return folders.listed(path, request.splits != UNSPLIT)
    if suffix in _ARCHIVES:
        raise InputError(f"{path} is an archive. Unpack it, and give the path of the folder.")
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f'{path} is a workbook. Save it as "CSV UTF-8".')
    return arrays.of_npz(path, request.conventions.natural_order)


def fits(name: str, columns: Columns, data_dir: Place | None = None) -> bool:
    """Whether a dataset has the columns, or the file names, that another was read by."""
    if columns == Columns() or name in NAMES:
        return False
    with notices.muted(), contextlib.suppress(InputError, OSError):
        if name in REGISTERED:
            return not isinstance(REGISTERED[name](), Dataset)
        if (path := path_of(name)) is None or tfds.is_meant(name):
            return bool(tfds.keys_of(_builder(name, data_dir, columns), columns))
        found = listed(path, name, Request(splits=UNSPLIT, columns=columns))
        return (
            building.named_groups(found, columns.group_pattern) is not None
            or found.root is not None
        )
    return False


def example_shape(name: str, columns: Columns, data_dir: Place | None = None) -> tuple[int, ...]:
    """(height, width) or (features,), from the headers of a few examples. Empty if none tells."""
    if name not in REGISTERED and tfds.is_meant(name):
        return tfds.usual_size(_builder(name, data_dir, columns), columns)
    if (path := path_of(name)) is None or not path.exists():
        return ()
    if path.is_file() and path.suffix.lower() not in (*sheets.SUFFIXES, ".txt"):
        return arrays.example_shape(path)[:2]
    with notices.muted(), contextlib.suppress(InputError, OSError):
        files = list(layout.image_files(path)) if path.is_dir() else []
        return usual_size(files or listed(path, name, Request(columns=columns)).items)
    return ()  # Loading it says what is wrong.


def usual_size(items: Sequence[Any]) -> tuple[int, ...]:
    """The median (height, width) of some images, spread over all."""
    sizes = []
    for place in np.unique(np.linspace(0, len(items) - 1, _LOOKED_AT).astype(int)):
        with contextlib.suppress(InputError, OSError):
            sizes.append(decode.peek(items[place]).size)
    return sorted(sizes, key=max)[len(sizes) // 2] if sizes else ()


def name_of(source: Place) -> str:
    """A `Path` is a path even if it reads like a dataset's name."""
    name = os.fspath(source)
    return f"./{name}" if path_of(name) is None and not isinstance(source, str) else name


def path_of(name: str) -> Path | None:
    """Where a dataset of one's own lies."""
    is_named = name in (*NAMES, *REGISTERED) or name.startswith(tfds.PREFIX)
    return None if is_named else Path(name).expanduser()


def data_folder(data_dir: Place | None) -> Path | None:
    place = data_dir or os.environ.get("PROB_PSENN_DATA_DIR")
    return Path(place).expanduser() if place else None


def _builder(name: str, data_dir: Place | None, columns: Columns) -> tfds.Builder:
    if columns != Columns(columns.file_column, columns.label_column):
        raise InputError(
            f"{name} is read by its features, so only `file_column` and `label_column` apply. "
            "Leave the others out."
        )
    return tfds.builder_of(name, data_folder(data_dir))


def _named(name: str, data_dir: Place | None, request: Request) -> Dataset | Listed:
    if Path(name).is_dir() and sum(path.is_dir() for path in Path(name).glob("[!.]*")) > 1:
        raise InputError(
            f"{name!r} is a dataset's name, and also a folder here. For the folder, write "
            f"./{name}. For the other, rename the folder or work from elsewhere."
        )
    if name in REGISTERED:
        data = REGISTERED[name]()
        return data if isinstance(data, Dataset) else in_memory.listed(data, None, request.columns)
    return load_digits() if name == "digits" else load_benchmark(name, data_folder(data_dir))
