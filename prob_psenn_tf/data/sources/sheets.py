"""The one reader of tables. A file of any format, or a DataFrame, becomes a `Sheet`."""

import collections
import dataclasses
import io
import json
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from prob_psenn_tf.data.sources.labels import word
from prob_psenn_tf.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

DELIMITED = (".csv", ".tsv")
NESTED = (".json", ".jsonl", ".ndjson", ".xml")
"""Formats that may hold a table, and may hold any other structure."""
SUFFIXES = (*DELIMITED, ".txt", *NESTED, ".parquet", ".xlsx")

_LOOKED_AT = 50
"""Rows, to find the header and to tell what a column holds."""


@dataclasses.dataclass(frozen=True, eq=False)
class Sheet:
    """A table without its empty rows. Its columns' titles are text, and all differ.

    Attributes:
        name: What messages call it.
        frame: For a file, its index counts the lines from 1.
        lacks_header: Whether any titles are still among the rows, as in a CSV or a workbook.
    """

    name: str
    frame: "pd.DataFrame"
    lacks_header: bool = False
    _words: dict[str, list[str]] = dataclasses.field(default_factory=dict, init=False, repr=False)

    @property
    def titles(self) -> list[str]:
        return list(self.frame.columns)

    def words(self, title: str) -> list[str]:
        """A column's cells as text. A missing one is empty."""
        if title not in self._words:
            self._words[title] = list(map(word, self.frame[title].tolist()))
        return self._words[title]

    def row(self, place: int) -> list[str]:
        return list(map(word, self.frame.iloc[place].tolist()))

    def holds_images(self, title: str) -> bool:
        """Whether its cells are the images themselves, and not their names."""
        return any(map(is_image, self._first_cells(title)))

    def holds_measures(self, title: str) -> bool:
        """Whether its cells are fractions or vectors, which are neither names nor classes."""
        return any(map(_is_measure, self._first_cells(title)))

    def first_row(self, fits: Callable[[list[str]], bool]) -> int | None:
        places = range(min(len(self.frame), _LOOKED_AT))
        return next((place for place in places if fits(self.row(place))), None)

    def under(self, header: int | None) -> "Sheet":
        """The rows below that row, with its cells as their titles. `None` keeps them all."""
        if header is None:
            return Sheet(self.name, self.frame)
        rows = self.frame.iloc[header + 1 :]
        is_header_again = rows.eq(self.frame.iloc[header]).all(axis=1)
        return of_frame(rows[~is_header_again].set_axis(self.row(header), axis=1), self.name)

    def _first_cells(self, title: str) -> list[Any]:
        return list(self.frame[title].iloc[:_LOOKED_AT])


def read(path: Path, name: str) -> list[Sheet]:
    """One sheet, or each of a workbook's."""
    import pandas as pd

    suffix = path.suffix.lower()
    try:
        if suffix == ".xlsx":
            grids = pd.read_excel(
                _unmerged(path), None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
            names = [f"{name}[{tab}]" if len(grids) > 1 else name for tab in grids]
            return list(map(_of_grid, grids.values(), names))
        if suffix == ".parquet":
            frame = _with_class_names(pd.read_parquet(path), path)
        elif suffix == ".xml":
            raise ValueError("XML is not read")
        elif suffix in NESTED:
            text = io.StringIO(path.read_text(encoding="utf-8-sig"))
            frame = pd.read_json(text, lines=suffix != ".json", dtype=False)
        else:
            return [_of_grid(_grid(path.read_text(encoding="utf-8-sig"), suffix), name)]
    except UnicodeDecodeError:
        raise InputError(f'Cannot read {name}. Save it as "CSV UTF-8".') from None
    except InputError as error:
        raise InputError(f"Cannot read {name}: {error}.") from None
    except (ValueError, TypeError, KeyError, AttributeError, zipfile.BadZipFile) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"Cannot read {name} as a table ({cause}). Save it as a CSV with a row for each image."
        ) from None
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    return [of_frame(frame.set_axis(range(1, len(frame) + 1)), name)]


def of_frame(frame: "pd.DataFrame", name: str) -> Sheet:
    titles, counts = [], collections.Counter[str]()
    for place, cell in enumerate(frame.columns):
        counts[title := word(cell) or untitled(place)] += 1
        titles.append(title if counts[title] == 1 else f"{title}#{counts[title]}")
    return Sheet(name, frame.set_axis(titles, axis=1))


def untitled(place: int) -> str:
    """The title of a column that has none."""
    return f"column{place + 1}"


def is_image(cell: Any) -> bool:
    """A PIL image, pixels, or a file's content: bare, or as Hugging Face wraps it."""
    content = cell.get("bytes") if isinstance(cell, Mapping) else cell
    if isinstance(content, bytes):
        return b"\0" in content
    return isinstance(cell, Image.Image) or (isinstance(cell, np.ndarray) and cell.ndim > 1)


def _is_measure(cell: Any) -> bool:
    if isinstance(cell, list | np.ndarray):
        return len(cell) > 1 and isinstance(cell[0], float | np.floating)
    fraction = r"[-+]?[0-9]*[.,][0-9]*[1-9][0-9]*|[-+]?[0-9]\.[0-9]+[eE][-+][0-9]+"
    return bool(re.fullmatch(fraction, word(cell)))


def _unmerged(path: Path) -> Any:
    """A workbook in which a cell that spans several rows is in each of them."""
    import openpyxl

    book = openpyxl.load_workbook(path, data_only=True)
    for sheet in book.worksheets:
        for span in list(sheet.merged_cells.ranges):
            sheet.unmerge_cells(str(span))
            for row in range(span.min_row, span.max_row + 1):
                sheet.cell(row, span.min_col, span.start_cell.value)
    return book


def _of_grid(grid: "pd.DataFrame", name: str) -> Sheet:
    grid = grid.fillna("").set_axis(range(1, len(grid) + 1))
    is_filled = grid.ne("")
    grid = grid.loc[is_filled.any(axis=1), is_filled.any(axis=0)]
    return Sheet(name, grid.set_axis(list(map(untitled, range(grid.shape[1]))), axis=1), True)


def _grid(text: str, suffix: str) -> "pd.DataFrame":
    """Every cell as text, with whichever separator is on the most lines."""
    import pandas as pd

    if suffix == ".txt":  # A list's comments are no header, as their words are no columns.
        text = re.sub(r"(?m)^#.*", "", text)
    lines = re.sub(r'"[^"]*"', "", text).split("\n")
    if not text.strip():
        return pd.DataFrame()
    counts = {sign: sum(sign in line for line in lines[:1000]) for sign in "\t;,"}
    separator = max(counts, key=counts.__getitem__)
    if not counts[separator]:
        separator = " " if suffix == ".txt" else ","
    width = max(line.count(separator) for line in lines) + 1
    try:
        grid = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            names=range(width),
            index_col=False,
            dtype=str,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except pd.errors.ParserError as error:
        start = re.search(r"EOF inside string starting at row (\d+)", str(error))
        if not start:
            raise
        raise InputError(_stray_quote(int(start[1]) + 1)) from None
    if len(grid) < text.rstrip("\n").count("\n") + 1:
        _check_quotes(grid.to_numpy().tolist(), separator)
    return grid


def _check_quotes(rows: Sequence[Sequence[Any]], separator: str) -> None:
    """Two stray quotes make one cell of all the rows between them."""
    start_of_a_row = re.compile(rf"\n[^{separator}\s]*[\d./][^{separator}\n]*{separator}")
    for line, row in enumerate(rows, 1):
        for cell in map(word, row):
            if start_of_a_row.search(cell) and cell.count(separator) >= cell.count("\n"):
                raise InputError(_stray_quote(line))


def _stray_quote(line: int) -> str:
    return f'a stray quote (") on line {line} swallows the rows after it. Remove it'


def _with_class_names(frame: "pd.DataFrame", path: Path) -> "pd.DataFrame":
    """Hugging Face stores a label as a number, and the classes' names in the file's schema."""
    from pyarrow import parquet

    stored = json.loads((parquet.read_schema(path).metadata or {}).get(b"huggingface", "{}"))
    for title, feature in stored.get("info", {}).get("features", {}).items():
        if title in frame and isinstance(feature, dict) and "names" in feature:
            frame[title] = frame[title].map(dict(enumerate(feature["names"])))
    return frame
