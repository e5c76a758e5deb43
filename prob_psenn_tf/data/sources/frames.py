"""Lists a DataFrame as a table that lies in the working folder."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from prob_psenn_tf.data import account
from prob_psenn_tf.data.request import NONE, Columns
from prob_psenn_tf.data.sources import (
    examples,
    file_column,
    label_column,
    labelling,
    sheets,
    tables,
    vector_tables,
    walking,
)
from prob_psenn_tf.data.sources.finder import Finder, looks_like_a_file
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

if TYPE_CHECKING:
    import pandas as pd

NAME = "the DataFrame"

_GROUPS = "`groups`"


def listed(frame: "pd.DataFrame", groups: np.ndarray | None, columns: Columns) -> Listed:
    if frame.empty:
        raise InputError("The DataFrame is empty. Give it a row for each example.")
    if any(name is not None for name in frame.index.names):  # It may hold the files or the ids.
        frame = frame.reset_index(allow_duplicates=True).set_axis(frame.index.to_flat_index())
    if groups is not None:
        frame = frame.assign(**{_GROUPS: groups})
        columns = dataclasses.replace(columns, group_column=_GROUPS)
    sheet, root = sheets.of_frame(frame, NAME), Path.cwd()
    tables.check_settings([sheet], columns)
    table = None if columns.file_column == NONE else _table(sheet, root, columns)
    if table is None:
        return vector_tables.listed(sheet, columns)
    fitting = label_column.labellings([table], columns.label_column)
    if len(fitting) > 1:
        raise labelling.undecided(fitting)
    if not fitting:
        raise InputError(
            f"No column of {NAME} seems to hold classes. Name one of {some_of(sheet.titles)} with "
            "`label_column`, or pass (inputs, labels)."
        )
    result = examples.listed(root, fitting[0], [table], columns, {})
    rows = zip(frame.index, table.files, strict=True)
    unlabelled = [row for row, file in rows if file not in fitting[0].labels]
    left_out = account.left_out("row(s) without a label", unlabelled)
    return dataclasses.replace(result, account=(*result.account, *left_out))


def _table(sheet: sheets.Sheet, root: Path, columns: Columns) -> tables.Table | None:
    """The working folder may be vast, so it is searched only if no cell is a whole path."""
    table = tables.of(sheet, Finder(root, ()), columns)
    if (table and any(table.files)) or vector_tables.is_embedding(sheet):
        return table
    if not (columns.file_column or file_column.resembling_files(sheet)):
        return None
    images = list(filter(looks_like_a_file, walking.contents(root).files))
    return tables.of(sheet, Finder(root, images), columns)
