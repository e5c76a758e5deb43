"""Reads a sheet that names images: which file each row is, and its split, group and masks."""

import collections
import dataclasses
import posixpath
from collections.abc import Mapping, Sequence
from typing import Any

from prob_psenn_tf.data.request import NONE, Columns
from prob_psenn_tf.data.sources import arrays, file_column, sheets, split_column, titles
from prob_psenn_tf.data.sources.finder import Finder
from prob_psenn_tf.data.sources.labels import word
from prob_psenn_tf.data.sources.sheets import Sheet
from prob_psenn_tf.data.sources.split_names import split_in
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """Each list has a cell for each row, or none if the table has no such column.

    Attributes:
        files: The image of each row. It is empty if the row names none, or no single one.
        unfound: For each row that names no single image, those that it may mean.
        embedded: The images that the table holds itself, under their names in `files`.
        free: The titles of the columns that may hold the labels.
        own_split: The split that the table's name, or its folder's, stands for.
    """

    sheet: Sheet
    file_title: str
    files: list[str]
    unfound: Mapping[int, Sequence[str]]
    embedded: Mapping[str, Any]
    free: list[str]
    splits: list[str]
    own_split: str | None
    group_title: str | None
    masks: Mapping[str, list[str]]

    @property
    def name(self) -> str:
        return self.sheet.name

    @property
    def groups(self) -> list[str]:
        return self.sheet.words(self.group_title) if self.group_title else []


def of(sheet: Sheet, finder: Finder, columns: Columns) -> Table | None:
    """`None` if the sheet names no image."""
    if (titled := file_column.with_header(sheet, finder)) is None:
        return None
    sheet = titled
    file_title, mask_titles = file_column.find(sheet, finder, columns.file_column)
    if file_title is None:
        return None
    group_title = group_column(sheet, columns, taken=[file_title])
    free = [
        title
        for title in sheet.titles
        if title not in (file_title, group_title, *mask_titles)
        and not (sheet.holds_images(title) or sheet.holds_measures(title))
    ]
    not_labels = [title for title in free if title != label_setting(sheet, columns)]
    split_titles, splits = split_column.find(sheet, not_labels, columns)
    turned_off = titles.usual(free, titles.GROUP) if columns.group_column == NONE else []
    free = [title for title in free if title not in (*split_titles, *turned_off)]
    homes = (split_in(name, columns.split_names) for name in reversed(sheet.name.split("/")))
    own_split = next(filter(None, homes), None)
    row_splits = splits or [own_split or ""] * len(sheet.frame)

    embedded: dict[str, Any] = {}
    unfound: dict[int, Sequence[str]] = {}
    if sheet.holds_images(file_title):
        files, embedded = _embedded(sheet, file_title)
    else:
        hints = [*free, *filter(None, [group_title])]
        files, unfound = _found(sheet, file_title, hints, row_splits, finder)
    masks: dict[str, list[str]] = collections.defaultdict(list)
    for title in mask_titles:
        for file, mask in zip(files, _found(sheet, title, [], row_splits, finder)[0], strict=True):
            masks[file] += [mask] if mask else []
    return Table(
        sheet, file_title, files, unfound, embedded, free, splits, own_split, group_title, masks
    )


def label_setting(sheet: Sheet, columns: Columns) -> str | None:
    """The column that the user has named for the labels, if this sheet has it."""
    return titles.named(sheet.titles, columns.label_column) if columns.label_column else None


def group_column(sheet: Sheet, columns: Columns, taken: Sequence[str]) -> str | None:
    """Cells cannot tell a patient from a class, so only the user or a usual title does."""
    if columns.group_column is not None:
        return titles.named(sheet.titles, columns.group_column)
    free = [title for title in sheet.titles if title not in (*taken, label_setting(sheet, columns))]
    if len(fitting := titles.usual(free, titles.GROUP)) > 1:
        raise titles.undecided([*fitting, NONE], "group", sheet.name)
    return fitting[0] if fitting else None


def check_settings(every: Sequence[Sheet], columns: Columns) -> None:
    """Refuses a column that the user has named, and that no table has."""
    known = list(dict.fromkeys(title for sheet in every for title in sheet.titles))
    for flag in ("file_column", "split_column", "group_column"):
        setting = getattr(columns, flag)
        if setting not in (None, NONE) and not titles.named(known, setting):
            raise titles.no_such_column(known, setting, flag)


def check_found(table: Table, rows: Sequence[int]) -> None:
    """Refuses those of `rows` that name no image, or several."""
    cells = table.sheet.words(table.file_title) if table.unfound else []
    unfound = [row for row in rows if row in table.unfound]
    if missing := [repr(cells[row]) for row in unfound if not table.unfound[row]]:
        if 2 * len(missing) > len(rows):
            fix = "Put the images in its folder or below it."
        else:
            fix = "Add the files, or correct or remove those rows."
        raise InputError(
            f"{len(missing):,} of the {len(rows):,} files of {table.name} are not found: "
            f"{some_of(missing, most=5)}. {fix}"
        )
    for row in unfound:
        raise InputError(
            f"{cells[row]!r} in {table.name} may be {some_of(table.unfound[row], ' or ', 3)}. "
            "Write its whole path."
        )


def image_of(cell: Any, name: str) -> Any:
    """A cell that holds an image, or its path, as we read it."""
    if isinstance(cell, Mapping):
        cell = cell.get("bytes") or word(cell)
    return arrays.of_bytes(cell, name) if isinstance(cell, bytes) else cell


def _embedded(sheet: Sheet, title: str) -> tuple[list[str], dict[str, Any]]:
    cells = sheet.frame[title].tolist()
    own = [word(cell) if isinstance(cell, Mapping) and "path" in cell else "" for cell in cells]
    if len(set(own) - {""}) < len(cells):
        own = list(map(str, range(len(cells))))
    names = [
        f"{sheet.name}/{name}" if sheets.is_image(cell) else ""
        for name, cell in zip(own, cells, strict=True)
    ]
    return names, {name: image_of(c, name) for name, c in zip(names, cells, strict=True) if name}


def _found(
    sheet: Sheet, title: str, hints: Sequence[str], splits: Sequence[str], finder: Finder
) -> tuple[list[str], dict[int, Sequence[str]]]:
    """Each row's image, and what the rows without a single one may mean."""
    folder = posixpath.dirname(sheet.name)
    rows = zip(sheet.words(title), splits, *map(sheet.words, hints), strict=True)
    found = [finder.find(cell, folder, split or None, row) for cell, split, *row in rows]
    cells, claims = sheet.words(title), collections.defaultdict(set)
    for cell, own in zip(cells, found, strict=True):
        if len(own) == 1:
            claims[own[0]].add(cell)
    for row, own in enumerate(found):  # The ends of two other machines' paths may fit one file.
        if len(own) == 1 and len(claims[own[0]]) > 1 and finder.is_shortened(cells[row]):
            found[row] = ()
    unfound = {row: own for row, own in enumerate(found) if len(own) != 1 and cells[row]}
    return [own[0] if len(own) == 1 else "" for own in found], unfound
