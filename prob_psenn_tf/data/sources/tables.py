"""Lists a table of files and labels, which may also have their groups and splits."""

import collections
import os
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.data.request import Columns
from prob_psenn_tf.data.sources import layout, sheets
from prob_psenn_tf.data.sources.listed import Listed, classes_of
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

_USUAL = {
    "file": "file filename filepath path image imagename imagefile imagepath imageid img photo",
    "label": "label labelname class classname category target species breed diagnosis y",
    "group": "group groupid patient patientid subject subjectid lesionid video videoid",
    "split": "split set subset partition dataset",
}
_OF_LAST_RESORT = {"file": ("id", "name")}
_NOT_LABELS = {"prediction", "action", "probability"}
"""Columns of the tables that we write ourselves."""

Cells = dict[str, list[str]]
"""The cells of the columns that a table has, under "file", "label", "group" and "split"."""


def within(folder: Path, columns: Columns) -> list[Path]:
    """The tables of files and labels that lie in `folder` itself."""

    def has_labels(path: Path) -> bool:
        try:
            found = sheets.read(path, lambda header: _is_header(header, columns))
        except InputError:
            if not layout.subfolders(folder)[1:]:  # There are no classes to do without it.
                raise
            return False
        return bool(
            found and not _NOT_LABELS & set(found[0]) and "submission" not in path.name.lower()
        )

    found = [
        p for p in layout.entries(folder) if p.suffix.lower() in sheets.SUFFIXES and has_labels(p)
    ]
    if len(found) > 1 and len({layout.split_in(path.stem) for path in found} - {None}) < len(found):
        raise InputError(f"{some_of(found)} may each hold the labels. Name one as the `dataset`.")
    return found


def listed(paths: Sequence[Path], columns: Columns) -> Listed:
    """Of one table, or of one for each split. Files are looked for beside and below them."""
    root = Path(os.path.abspath(paths[0].parent))
    finder = _Finder(root)
    cells: Cells = collections.defaultdict(list)
    for path in paths:
        own, split = _read(path, columns), layout.split_in(path.stem)
        hints = own.get("split") or [split or ""] * len(own["file"])
        own["file"] = finder.find_all(own["file"], hints, path)
        for name, values in (own | ({"split": hints} if len(paths) > 1 else {})).items():
            cells[name] += values
    try:
        result = from_cells(cells, root)
    except InputError as error:
        raise InputError(f"Cannot use {some_of(paths)}: {str(error).rstrip('.')}.") from None
    if unlisted := sorted(finder.ids - set(result.ids)):
        notices.warn(f"Skipped {len(unlisted)} image(s) without a label, such as {unlisted[0]}.")
    return result


def places(header: Sequence[str], columns: Columns, needed: Sequence[str]) -> dict[str, int]:
    """Which column is which, by the user's word or else by the usual names."""
    found = {}
    for role in _USUAL:
        given, flag = getattr(columns, f"{role}_column"), f"`{role}_column`"
        matches = _matches(header, role, given)
        if len(matches) > 1:
            names = " and ".join(header[place] for place in matches)
            raise InputError(f"the columns {names} may each hold the {role}. Name one with {flag}")
        if matches:
            found[role] = matches[0]
        elif given or role in needed:
            raise InputError(
                f"no column is {given or role!r}. Name one of {some_of(header)} with {flag}"
            )
    return found


def chosen(pairs: Sequence[tuple[str, Sequence[str]]], columns: Columns) -> Cells:
    """The columns that we use, from pairs of a title and its cells."""
    found = places([sheets.column_name(title) for title, _ in pairs], columns, ("file", "label"))
    if "group" not in found and columns.group_pattern is None:
        for place, (title, values) in enumerate(pairs):
            kinds, labels = len(set(values)), pairs[found["label"]][1]
            is_pure = len(set(zip(values, labels, strict=True))) < 1.2 * kinds
            if (
                place not in found.values()
                and is_pure
                and 2 * len(set(labels)) < kinds < 0.8 * len(values)
            ):
                notices.warn(
                    f"The column {title} repeats. If it names what was photographed, pass "
                    f"`group_column={title}`, or the same thing will be trained on and tested."
                )
    return {role: list(pairs[place][1]) for role, place in found.items()}


def from_cells(cells: Cells, root: Path) -> Listed:
    """The files are paths from `root`. A row without a label is skipped."""
    if len({len(values) for values in cells.values()}) > 1:
        raise InputError("only some of the tables have groups. Add them to all")
    rows: dict[str, dict[str, str]] = {}
    for row in (
        dict(zip(cells, values, strict=True)) for values in zip(*cells.values(), strict=True)
    ):
        if row["label"] and rows.setdefault(row["file"], row) != row:
            raise InputError(f"{row['file']} has two rows that differ. Remove one")
    if not rows:
        raise InputError("it has no row with a file and a label. Add some")
    table = {role: np.array([row[role] for row in rows.values()]) for role in cells}
    names, labels = classes_of(table["label"])
    for name, count in collections.Counter(map(str.casefold, names)).items():
        if count > 1:
            raise InputError(f"the label {name!r} is written in more than one case. Choose one")
    ids, groups = table["file"], table.get("group")
    if groups is not None and (groups == "").any():
        raise InputError(f"{some_of(ids[groups == ''].tolist(), most=3)} has no group. Fill it in")
    return Listed([root / name for name in ids], labels, names, ids, _splits(table), groups, root)


def _splits(table: Mapping[str, np.ndarray]) -> np.ndarray:
    """From their column, or else from the files' top folders if all of those name one."""
    if "split" not in table:
        homes = [
            layout.split_in(name.partition("/")[0]) if "/" in name else None
            for name in table["file"]
        ]
        return np.array(homes if all(homes) and "train" in homes else ["train"] * len(homes))
    meant = {word: layout.split_in(word) for word in set(table["split"].tolist())}
    if unknown := sorted(repr(word) for word, split in meant.items() if split is None):
        raise InputError(
            f"the split {some_of(unknown)} is not train, val or test. Change it, or its title"
        )
    return np.array([meant[word] for word in table["split"]])


def _matches(header: Sequence[str], role: str, given: str | None) -> list[int]:
    choices = (
        [[sheets.column_name(given)]]
        if given
        else [_USUAL[role].split(), _OF_LAST_RESORT.get(role, ())]
    )
    found = ([place for place, name in enumerate(header) if name in names] for names in choices)
    return next(filter(None, found), [])


def _is_header(header: list[str], columns: Columns) -> bool:
    return all(
        _matches(header, role, getattr(columns, f"{role}_column")) for role in ("file", "label")
    )


def _read(path: Path, columns: Columns) -> Cells:
    found = sheets.read(path, lambda header: _is_header(header, columns))
    header, rows = found or sheets.read(path, lambda header: sum(map(bool, header)) > 1) or ([], [])
    if not header:
        raise InputError(f"{path} has no header. Give it the columns file and label.")
    try:
        return chosen(
            [(name, [row[i] for _, row in rows]) for i, name in enumerate(header)], columns
        )
    except InputError as error:
        raise InputError(f"Cannot use {path}: {error}.") from None


class _Finder:
    """Finds a file by its path, also without its folders, its suffix or its leading zeros."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.ids = {path.relative_to(root).as_posix() for path in layout.image_files(root)}
        self.by_name: dict[str | int, set[str]] = collections.defaultdict(set)
        for name in self.ids:
            path = PurePosixPath(unicodedata.normalize("NFC", name))
            for parts in (path.parts, path.with_suffix("").parts):
                for start in range(len(parts)):
                    self.by_name["/".join(parts[start:])].add(name)
            if path.stem.isdecimal():
                self.by_name[int(path.stem)].add(name)

    def find_all(self, names: Sequence[str], splits: Sequence[str], table: Path) -> list[str]:
        found = [
            self._find(name, layout.split_in(split))
            for name, split in zip(names, splits, strict=True)
        ]
        if missing := [repr(name) for name, own in zip(names, found, strict=True) if not own]:
            raise InputError(
                f"{len(missing)} file(s) of {table} are not in its folder or below it: "
                f"{some_of(missing)}. Correct or remove those rows."
            )
        for name, own in zip(names, found, strict=True):
            if len(own) > 1:
                raise InputError(
                    f"{name!r} in {table} may be {some_of(own, ' or ')}. Write its whole path."
                )
        return [own[0] for own in found]

    def _find(self, name: str, split: str | None) -> list[str]:
        name = os.path.normpath(name.removeprefix("'").replace("\\", "/"))
        if name in self.ids or (self.root / name).is_file():
            path = Path(os.path.abspath(self.root / name))
            return [
                path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else name
            ]
        exact = self.by_name.get(unicodedata.normalize("NFC", name))
        own = sorted(exact or (self.by_name.get(int(name), set()) if name.isdecimal() else ()))
        return [
            one for one in own if split and layout.split_in(one.partition("/")[0]) == split
        ] or own
