"""Lists what is given in Python: lists, arrays, pandas columns and frames, and `tf.data`."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence, Sized
from pathlib import Path
from typing import Any

import numpy as np

from prob_psenn_tf.data import account
from prob_psenn_tf.data.columns import VectorColumns, names_of
from prob_psenn_tf.data.request import Columns
from prob_psenn_tf.data.sources import (
    arrays,
    file_column,
    frames,
    labels,
    sheets,
    tables,
    tf_data,
    vector_tables,
)
from prob_psenn_tf.data.sources.finder import Finder
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.errors import InputError

INPUTS = "a list, an array or a pandas column of paths, PIL images, pixels or vectors"


def listed(data: Any, groups: Any, columns: Columns) -> Listed:
    if isinstance(groups, str):
        fix = f'`group_column="{groups}"`' if _is_frame(data) else f'`groups=table["{groups}"]`'
        raise InputError(f"`groups` takes a group for each example, and not a name. Pass {fix}.")
    if _is_frame(data):
        _check_order({"the DataFrame": data, "`groups`": groups})
        names = None if groups is None else group_names(groups, len(data))
        result = frames.listed(data, names, columns)
    else:
        result = _of_arrays(data, groups, columns)
    result = labels.without_missing(result, columns.missing_label)
    labels.check_meant(result.class_names, columns.missing_label)
    labels.check_single(result.class_names)
    account.warn(result.account)
    return result


def examples(x: Any, columns: Columns = Columns()) -> Any:
    """A pandas column or frame, or an array of paths, as a list or an array of numbers."""
    if _is_frame(x):
        if (place := _place_of_images(x, columns)) is None:
            return vector_tables.numbers(x)
        x = x.iloc[:, place]
    x = x.to_numpy() if hasattr(x, "to_numpy") else x
    if isinstance(x, np.ndarray) and x.dtype.kind in "OSUT" and x.ndim == 1:
        x = x.tolist()
    if isinstance(x, list) and x and isinstance(x[0], bytes | Mapping):
        return [tables.image_of(one, f"image {index}") for index, one in enumerate(x)]
    return x


def group_names(groups: Any, count: int) -> np.ndarray:
    values = np.asarray(groups, object)
    if values.shape != (count,):
        raise InputError(
            f"Expected {count} `groups`, one for each example. Received: {values.shape}."
        )
    words = list(map(labels.word, values))
    if "" in words:
        raise InputError(
            f"Some `groups` are missing, first at position {words.index('')}. Fill them in."
        )
    return labels.in_one_spelling(words) if words else np.array(words)


def _of_arrays(data: Any, groups: Any, columns: Columns) -> Listed:
    if tf_data.is_meant(data):
        named = tf_data.named_arrays(data, columns)
    elif isinstance(data, Mapping):
        named = dict(data)
        for keys in arrays.keys_by_split(named):
            _check_order({key: named[key] for key in keys})
    elif isinstance(data, tuple | list) and len(data) in (2, 3) and all(map(_is_column, data)):
        roles = dict(zip(("the inputs", "the labels", "the ids"), data, strict=False))
        _check_order({**roles, "`groups`": groups})
        named = dict(zip(("x_train", "y_train", "ids_train"), data, strict=False))
    elif columns.normal and _is_column(data):
        named = {"x_train": data, "y_train": [columns.normal] * len(data)}
    else:
        raise InputError(
            f"Cannot train on a {type(data).__name__}. Give a dataset's name or path, a `Dataset`, "
            "a DataFrame with a column of labels, a `tf.data.Dataset`, a dict with an .npz "
            f"file's keys, or (inputs, labels), where the inputs are {INPUTS}. To learn what is "
            'normal from inputs without labels, pass `normal="good"`.'
        )
    first = next((x for key, x in named.items() if arrays.is_input(key) and _is_frame(x)), None)
    table = VectorColumns(names_of(first))
    for key in filter(arrays.is_input, named):
        named[key] = examples(table.in_order(named[key]), columns)
    result = arrays.listed(named)
    has_names = result.holds_vectors and len(table.names) == result.items.shape[1]
    return dataclasses.replace(
        result,
        groups=result.groups if groups is None else group_names(groups, len(result.labels)),
        column_names=table.names if has_names else (),
    )


def _place_of_images(frame: Any, columns: Columns) -> int | None:
    """Of a frame's column of images or their paths. `None` if its rows are vectors."""
    if all(dtype.kind in "biufMm" for dtype in frame.dtypes):
        return None
    sheet = sheets.of_frame(frame, frames.NAME)
    tables.check_settings([sheet], Columns(columns.file_column))
    title, _ = file_column.find(sheet, Finder(Path.cwd(), ()), columns.file_column)
    if title is None and columns.file_column is None:
        title = file_column.resembling_files(sheet)  # Reading them says what is wrong.
    return sheet.titles.index(title) if title else None


def _check_order(named: Mapping[str, Any]) -> None:
    """Refuses pandas columns that have the same rows in different orders."""
    indexed: Sequence[tuple[str, Any]] = [
        (k, x.index) for k, x in named.items() if hasattr(x, "iloc")
    ]
    for name, index in indexed[1:]:
        first, usual = indexed[0]
        if len(index) == len(usual) and not index.equals(usual) and set(index) == set(usual):
            raise InputError(
                f"The index of {name} is that of {first} in another order. To pair them by index, "
                "use `.loc[other.index]`. To pair them by position, use `.to_numpy()`."
            )


def _is_frame(x: Any) -> bool:
    return "pandas" in sys.modules and isinstance(x, sys.modules["pandas"].DataFrame)


def _is_column(x: Any) -> bool:
    return isinstance(x, Sized) and not isinstance(x, str | bytes | Mapping | set)
