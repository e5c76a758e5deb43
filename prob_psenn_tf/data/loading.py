"""Finds out what a dataset's name or path is, and loads it."""

import contextlib
import dataclasses
import os
import re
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
    in_memory,
    inventory,
    labels,
    normal,
    on_disk,
    sheets,
    tfds,
)
from prob_psenn_tf.data.sources.benchmarks import BENCHMARKS, load_benchmark, load_digits
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.errors import InputError

NAMES = (*BENCHMARKS, "digits")

_LOOKED_AT = 21

REGISTERED: dict[str, Callable[[], Any]] = {}

Place = str | os.PathLike[str]


def register_dataset(function: Callable[[], Any]) -> Callable[[], Any]:
    """A decorator that makes the dataset which `function` returns loadable by its name.

    That is a `Dataset`, or any data in Python that `fit` takes, such as what `tfds.load` returns.

    Args:
        function: It takes no arguments.

    Returns:
        The same function.

    Examples:
        >>> @pp.register_dataset
        ... def two_digits():
        ...     return pp.data.assemble("01", digits.train.take(digits.train.labels < 2))
        >>> pp.load_dataset("two_digits").class_names
        ('0', '1')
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
    label_table: str | None = None,
    class_level: int | None = None,
    mask_pattern: str | None = None,
    missing_label: str | None = None,
    split_names: str | None = None,
    normal: str | None = None,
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
            For any of the four, "none" says that there is no such column.
        label_column: Its column of labels, or its one-hot columns with commas between them.
        group_column: Its column of groups, each of which stays in one split.
        split_column: Its column of splits.
        group_pattern: A regular expression for the piece of a file's name that is its group.
        label_table: The tables to read, as paths from the dataset's folder with commas between
            them, or "none". By default, all that name its images.
        class_level: Which level of folders names the classes, from 1 for the outermost.
        mask_pattern: A regular expression for the paths of masks, or "none". By default they are
            found.
        missing_label: The labels that mean that there is none, with commas between them, or "none".
        split_names: What the splits' folders, tables or cells are called, as "TRAIN,TEST" or
            "TRAIN,VALIDATION,TEST". By default, words such as train and test are looked for.
        normal: The one class to train on, with the others among the test examples. For a folder
            without labels, what to call its images.

    Returns:
        The dataset, whose `account` says what became of each file.

    Examples:
        >>> pp.load_dataset("digits", image_size=8).image_shape
        (8, 8, 1)
    """
    columns = Columns(
        file_column,
        label_column,
        group_column,
        split_column,
        group_pattern,
        label_table,
        class_level,
        mask_pattern,
        missing_label,
        split_names,
        normal,
    )
    request = Request(image_size, channels, pixel_range, Reading(ink=ink), crop, columns=columns)
    return load(source, data_dir, request)


def load(source: Place, data_dir: Place | None, request: Request) -> Dataset:
    checks.one_of((None, 1, 3), channels=request.channels)
    checks.one_of((None, *range(1, 10)), class_level=request.columns.class_level)
    found = _found(name := name_of(source), data_dir, request)
    if isinstance(found, Dataset):
        if request.columns != Columns():
            raise InputError(f"{name} has no columns and no file names. Leave those settings out.")
        return dataclasses.replace(resizing.as_requested(found, request), name=name)
    try:
        return dataclasses.replace(building.build(found, request), name=name)
    except InputError as error:  # A file's own error has its name.
        if "Cannot use" in str(error):
            raise
        raise _unusable(path_of(name) or name, error) from None


def _found(name: str, data_dir: Place | None, request: Request) -> Dataset | Listed:
    """A dataset that comes split and decoded, or else the examples to read."""
    if name in (*NAMES, *REGISTERED):
        return _named(name, data_dir, request)
    if (path := path_of(name)) and not tfds.is_meant(name):
        found = listed(path, name, request)
        account.warn(found.account)
        return found
    builder = _builder(name, data_dir, request.columns)
    if benchmark := benchmarks.name_in(builder):
        return benchmarks.of_tfds(benchmark, builder)
    return tfds.listed(builder, request.columns)


def listed(path: Path, name: str, request: Request) -> Listed:
    if not name or not path.exists():
        raise FileNotFoundError(
            f"There is no dataset {name!r}. Give the path of a folder, a table or an .npz file, "
            f"{tfds.PREFIX}NAME, or one of {', '.join([*NAMES, *REGISTERED])}."
        )
    missing_label = request.columns.missing_label
    try:
        found = labels.without_missing(_of_path(path, request), missing_label)
        is_known = set(found.class_names) <= set(request.known_classes)
        if request.conventions.natural_order and not is_known:
            labels.check_meant(found.class_names, missing_label)
        return found
    except InputError as error:
        raise _unusable(path, error) from None


def _unusable(source: object, error: InputError) -> InputError:
    """Joins the source's name and a sentence, or the lines of a list, into one message."""
    cause = re.sub(r"^[A-Z](?=[a-z]* )", lambda first: first[0].lower(), str(error))
    is_ended = cause.endswith((".", "?")) or "\n" in cause
    return InputError(f"Cannot use {source}: {cause}{'' if is_ended else '.'}")


def _of_path(path: Path, request: Request) -> Listed:
    if path.is_dir():
        return on_disk.of_folder(path, request)
    if path.suffix.lower() in sheets.SUFFIXES:
        return on_disk.of_table(path, request)
    kind = inventory.kind_of(path)
    if kind == inventory.ARCHIVE:
        raise InputError("It is an archive. Unpack it, and give the path of the folder.")
    if kind == inventory.WORKBOOK:
        raise InputError('It is a workbook. Save it as .xlsx, or as "CSV UTF-8".')
    if kind == inventory.DICOM:
        raise InputError("It is DICOM. Convert such files to PNG, and give their folder.")
    if (
        dataclasses.replace(request.columns, group_pattern=None, missing_label=None, normal=None)
        != Columns()
    ):
        raise InputError("It has neither tables nor folders. Leave those settings out.")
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
        building.named_groups(found, columns.group_pattern)
        normal.first(found, columns.normal, is_for_training=False)
        return True
    return False


def example_shape(name: str, columns: Columns, data_dir: Place | None = None) -> tuple[int, ...]:
    """(height, width) or (features,), from the headers of a few examples. Empty if none tells."""
    if name not in REGISTERED and tfds.is_meant(name):
        return tfds.usual_size(_builder(name, data_dir, columns), columns)
    if (path := path_of(name)) is None or not path.exists():
        return ()
    if path.is_file() and path.suffix.lower() not in sheets.SUFFIXES:
        return arrays.example_shape(path)[:2]
    with notices.muted(), contextlib.suppress(InputError, OSError):
        if path.is_dir() and (images := inventory.of(path).images):
            return usual_size([path / image for image in images])
        found = listed(path, name, Request(columns=columns))
        return found.items.shape[1:] if found.holds_vectors else usual_size(found.items)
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
    if columns != Columns(
        columns.file_column, columns.label_column, columns.group_column, normal=columns.normal
    ):
        raise InputError(
            f"{name} is read by its features, so only `file_column`, `label_column` and "
            "`group_column` apply. Leave the others out."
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
