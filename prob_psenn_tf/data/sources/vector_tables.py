"""Lists a table whose rows are themselves the examples: columns of numbers, and a label."""

import collections
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from prob_psenn_tf.data import account
from prob_psenn_tf.data import columns as vector_columns
from prob_psenn_tf.data.request import NONE, Columns
from prob_psenn_tf.data.sources import file_column, labels, sheets, split_column, tables, titles
from prob_psenn_tf.data.sources.finder import looks_like_a_file
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.data.sources.sheets import Sheet
from prob_psenn_tf.data.sources.split_names import words_of
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

if TYPE_CHECKING:
    import pandas as pd

_NUMBERED_COLUMNS = 4
"""So many columns with titles like f0 and f1 are an embedding, whatever else the table holds."""


def listed(sheet: Sheet, columns: Columns, wanted: Sequence[str] = ()) -> Listed:
    """`wanted` are the columns that a trained model takes, in its order."""
    sheet = _with_header(sheet)
    _check_names_no_files(sheet, columns)
    tables.check_settings([sheet], columns)
    textual = [title for title in sheet.titles if _is_text(sheet.frame[title])]
    group = tables.group_column(sheet, columns, taken=[])
    free = [t for t in sheet.titles if t not in (group, tables.label_setting(sheet, columns))]
    free = [title for title in free if not sheet.holds_measures(title)]
    split_titles, splits = split_column.find(sheet, free, columns)
    ids = [title for title in free if _holds_ids(sheet, title, title in textual)]
    textual = [title for title in textual if title not in (group, *split_titles, *ids)]
    label = _label_title(sheet, textual, columns)
    features = [t for t in sheet.titles if t not in (label, group, *split_titles, *ids)]
    if wanted:
        frame = vector_columns.VectorColumns(tuple(wanted)).in_order(sheet.frame)
        features = features if frame is sheet.frame else list(frame.columns)
    if not features:
        raise InputError(f"{sheet.name} has neither images nor numbers. Add a column of either.")

    is_kept = np.array([bool(cell) for cell in sheet.words(label)], bool)
    if not is_kept.any():
        raise InputError(f"The column {label} of {sheet.name} is empty. Add the labels.")
    class_names, indices = labels.classes_of(np.array(sheet.words(label))[is_kept])
    names = np.array(sheet.words(ids[-1]) if ids else sheet.frame.index.astype(str).tolist())
    groups = labels.in_one_spelling(sheet.words(group))[is_kept] if group else None
    homes = np.array(splits or ["train"] * len(is_kept))[is_kept]
    for role, cells in (("group", groups), ("split", homes)):
        if cells is not None and len(lacking := names[is_kept][cells == ""]):
            raise InputError(f"Row {lacking[0]} of {sheet.name} has no {role}. Fill it in.")
    vectors = numbers(sheet.frame.loc[is_kept, features])
    return Listed(
        vector_columns.compact(vectors),
        indices,
        class_names,
        names[is_kept],
        homes,
        groups,
        column_names=tuple(features) if len(features) == vectors.shape[1] else (),
        account=(
            account.Entry(f"row(s) of numbers, labelled by the column {label}", len(indices)),
            *account.used("column(s) of numbers", features),
            *account.used("column(s) of groups", [group] if group else []),
            *account.used("column(s) of splits", split_titles if splits else []),
            *account.left_out("column(s) of ids", ids, deserves_warning=False),
            *account.left_out("row(s) without a label", names[~is_kept]),
        ),
    )


def is_embedding(sheet: Sheet) -> bool:
    """Whether it has a column of vectors, or a run of numbered columns of fractions."""
    measures = list(filter(sheet.holds_measures, sheet.titles))
    kinds = collections.Counter(re.sub(r"\d+", "0", title) for title in measures)
    has_vectors = any(np.ndim(sheet.frame[title].iloc[0]) for title in measures)
    return has_vectors or max(kinds.values(), default=0) >= _NUMBERED_COLUMNS


def numbers(frame: "pd.DataFrame") -> np.ndarray:
    """[n, F]. Dates count in seconds since 1970, and a column of vectors as all its numbers."""
    if all(dtype.kind in "biuf" for dtype in frame.dtypes):
        dtype = np.float32 if set(frame.dtypes) == {np.dtype("f4")} else float
        values, sources = frame.to_numpy(dtype, na_value=np.nan), list(frame.columns)
    else:
        blocks = [_numbers(column) for _, column in frame.items()]
        values = np.hstack(blocks)
        sources = [t for t, block in zip(frame, blocks, strict=True) for _ in range(block.shape[1])]
    if values.size and not np.isfinite([values.min(), values.max()]).all():
        row, place = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"The column {sources[place]!r} is empty, NaN or infinite in row {frame.index[row]}. "
            "Fill in such cells, or leave their rows out."
        )
    return values


def _numbers(column: "pd.Series") -> np.ndarray:
    """[n, 1], or wider for a column of vectors."""
    import pandas as pd

    if pd.api.types.infer_dtype(column) in ("datetime64", "datetime", "date"):
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if len(column) and isinstance(column.iloc[0], list | np.ndarray):
        if len(set(map(np.shape, column))) > 1:
            raise InputError(f"The vectors in {column.name!r} differ in length. Make them alike.")
        return np.stack(column.tolist()).reshape(len(column), -1)
    values = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
    for row in np.flatnonzero(np.isnan(values)):
        if (cell := labels.word(column.iloc[row])).lower() in split_column.TRUTHS:
            values = values if values.flags.writeable else values.copy()
            values[row] = split_column.TRUTHS[cell.lower()]
        elif _is_a_number(cell):
            raise InputError(
                f"The column {column.name!r} has {cell!r} in row {column.index[row]}. Write "
                "numbers with a decimal point, and with no commas."
            )
        elif cell.lower() not in ("", "na", "nan"):
            raise InputError(
                f"The column {column.name!r} holds text, such as {cell!r:.40} in row "
                f"{column.index[row]}. Drop the column, or turn it into numbers, as "
                "`pandas.get_dummies` does."
            )
    return values[:, None]


def _is_text(column: "pd.Series") -> bool:
    """Whether most of its first cells are words."""
    cells = [cell for cell in column.iloc[:50].tolist() if isinstance(cell, str) and cell.strip()]
    return 2 * sum(not _is_a_number(cell) for cell in cells) > len(cells)


def _is_a_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9.,]+([eE][-+]?[0-9]+)?", cell.strip()))


def _with_header(sheet: Sheet) -> Sheet:
    """The first full row, unless its cells are all numbers, or occur again below."""
    if not sheet.lacks_header:
        return sheet
    first = sheet.first_row(lambda row: all(row[1:]) and sum(map(bool, row)) > 1)
    if first is None:
        raise InputError(
            f"{sheet.name} names no image. Give it a column of files and one of labels."
        )
    cells = dict(zip(sheet.titles, sheet.row(first), strict=True))
    words = [title for title, cell in cells.items() if not _is_a_number(cell)]
    is_data = all(sheet.words(title).count(cells[title]) > 1 for title in words[:3])
    is_data |= any(map(looks_like_a_file, cells.values()))
    return sheet.under(None if is_data else first)


def _check_names_no_files(sheet: Sheet, columns: Columns) -> None:
    """A table whose images are not found must not be trained on their widths and heights."""
    setting = columns.file_column
    if setting == NONE or (setting is None and is_embedding(sheet)):
        return
    title = titles.named(sheet.titles, setting) if setting else file_column.resembling_files(sheet)
    is_list_of_labels = len(sheet.titles) <= 4 and not any(map(sheet.holds_measures, sheet.titles))
    if title is None and setting is None and is_list_of_labels:
        first = sheet.titles[0]
        is_text = _is_text(sheet.frame[first])
        title = (
            first
            if (is_text or not sheet.titles[2:]) and _holds_ids(sheet, first, is_text)
            else None
        )
    if title is not None:
        numbers_fix = f' To train on its numbers, pass `file_column="{NONE}"`.' * (
            len(sheet.titles) > 2
        )
        cells = [repr(cell) for cell in sheet.words(title)[:2]]
        raise InputError(
            f"None of the files of {sheet.name} is found, such as {' and '.join(cells)}. They are "
            "looked for in its folder and below. If they lie beside that, give the folder that "
            f"holds both as the `dataset`. An archive must be unpacked.{numbers_fix}"
        )


def _holds_ids(sheet: Sheet, title: str, is_text: bool) -> bool:
    """A row's number may follow its class, so it must not be trained on."""
    is_titled = words_of(title)[-1:] in (["id"], ["index"], ["unnamed"])
    is_index = title == sheets.untitled(0) and sheets.untitled(1) not in sheet.titles
    return (is_text or is_titled or is_index) and len(set(sheet.words(title))) == len(sheet.frame)


def _label_title(sheet: Sheet, textual: Sequence[str], columns: Columns) -> str:
    if columns.label_column is not None:
        if (title := tables.label_setting(sheet, columns)) is None:
            raise titles.no_such_column(sheet.titles, columns.label_column, "label_column")
        return title
    fitting = titles.usual(sheet.titles, titles.LABEL) or textual
    if len(fitting) > 1:
        raise titles.undecided(fitting, "label", sheet.name)
    if not fitting:
        whole = [title for title in sheet.titles if not sheet.holds_measures(title)]
        raise InputError(
            f"Cannot tell which column of {sheet.name} holds the labels. Name one of "
            f"{some_of(whole or sheet.titles)} with `label_column`."
        )
    return fitting[0]
