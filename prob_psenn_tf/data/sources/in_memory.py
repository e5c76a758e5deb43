"""Lists what is given in Python: lists, arrays, pandas columns and frames, and `tf.data`."""

import dataclasses
import os
import sys
from collections.abc import Mapping, Sized
from pathlib import Path
from typing import Any

import numpy as np

from prob_psenn_tf.data.columns import VectorColumns, names_of
from prob_psenn_tf.data.request import Columns
from prob_psenn_tf.data.sources import arrays, sheets, tables, tf_data
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.errors import InputError

INPUTS = "a list, an array or a pandas column of paths, PIL images, pixels or vectors"


def listed(data: Any, groups: Any, columns: Columns) -> Listed:
    if _is_frame(data):
        text = data.astype(object).where(data.notna(), "")
        cells = tables.chosen([(name, list(map(_word, text[name]))) for name in text], columns)
        return tables.from_cells(
            cells | ({} if groups is None else {"group": group_names(groups, len(data)).tolist()}),
            Path.cwd(),
        )
    if tf_data.is_meant(data):
        named = tf_data.named_arrays(data, columns)
    elif isinstance(data, Mapping):
        named = dict(data)
    elif isinstance(data, tuple | list) and len(data) in (2, 3) and all(map(_is_column, data)):
        named = dict(zip(("x_train", "y_train", "ids_train"), data, strict=False))
    else:
        raise InputError(
            f"Cannot train on a {type(data).__name__}. Give a dataset's name or path, a `Dataset`, "
            "a DataFrame of files and labels, a `tf.data.Dataset`, a dict with an .npz "
            f"file's keys, or (inputs, labels), where the inputs are {INPUTS}."
        )
    first = next((x for key, x in named.items() if arrays.is_input(key) and _is_frame(x)), None)
    table = VectorColumns(names_of(first))
    for key in filter(arrays.is_input, named):
        named[key] = examples(table.in_order(named[key]), columns)
    result = arrays.listed(named)
    return dataclasses.replace(
        result,
        groups=result.groups if groups is None else group_names(groups, len(result.labels)),
        column_names=table.names if result.holds_vectors else (),
    )


def examples(x: Any, columns: Columns = Columns()) -> Any:
    """A pandas column or frame, or an array of paths, as a list or an array of numbers."""
    if _is_frame(x):
        if all(dtype.kind in "biuf" for dtype in x.dtypes):
            return x.to_numpy(
                np.float32 if set(x.dtypes) == {np.dtype("f4")} else float, na_value=np.nan
            )
        x = x.iloc[:, tables.places(list(map(sheets.column_name, x)), columns, ["file"])["file"]]
    x = x.to_numpy() if hasattr(x, "to_numpy") else x
    if isinstance(x, np.ndarray) and x.dtype.kind in "OSUT" and x.ndim == 1:
        return [os.fsdecode(one) if isinstance(one, bytes) else one for one in x.tolist()]
    return x


def _is_frame(x: Any) -> bool:
    return "pandas" in sys.modules and isinstance(x, sys.modules["pandas"].DataFrame)


def _is_column(x: Any) -> bool:
    return isinstance(x, Sized) and not isinstance(x, str | bytes | Mapping | set)


def _word(value: Any) -> str:
    """A column of whole numbers with a gap in it has become floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def group_names(groups: Any, count: int) -> np.ndarray:
    values = np.asarray(groups, object)
    if values.shape != (count,):
        raise InputError(
            f"Expected {count} `groups`, one for each example. Received: {values.shape}."
        )
    words = np.array(list(map(_word, values)))
    if np.isin(words, arrays.MISSING).any():
        raise InputError("Some `groups` are missing. Give each example one.")
    return words
