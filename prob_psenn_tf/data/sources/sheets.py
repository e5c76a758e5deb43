"""Reads a CSV or a TSV as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path

from prob_psenn_tf.errors import InputError

SUFFIXES = (".csv", ".tsv")

_ABOVE_THE_HEADER = 20

Row = tuple[int, list[str]]
"""A line's number, and a cell for each column."""


def read(path: Path, is_header: Callable[[list[str]], bool]) -> tuple[list[str], list[Row]] | None:
    """The first header that `is_header` accepts, with whichever separator it has, and its rows."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        for separator in ",;\t":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            lines = ([cell.strip() for cell in cells] for cells in reader)
            for _, cells in zip(range(_ABOVE_THE_HEADER), lines, strict=False):
                if is_header(header := list(map(column_name, cells))):
                    padded = (
                        (row + [""] * len(header))[: len(header)] for row in lines if any(row)
                    )
                    return header, [(reader.line_num, row) for row in padded if row != cells]
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f'Cannot read {path}. Save it as "CSV UTF-8".') from None
    return None


def column_name(title: object) -> str:
    """So that "File name", "file_name" and "FileName" are one."""
    return re.sub(r"[\s_.-]+", "", str(title)).casefold()
