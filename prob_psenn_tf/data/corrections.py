"""Applies the marks that the review page downloads: what to relabel, to drop and to ignore.

A mark of a region is kept among the dataset's corrections, where `regions` finds it.
"""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.data import naming
from prob_psenn_tf.data.dataset import Dataset, Mark, Split
from prob_psenn_tf.data.images import decode
from prob_psenn_tf.data.images.overlays import Overlay
from prob_psenn_tf.data.sources import sheets, titles
from prob_psenn_tf.data.sources.labels import meaning
from prob_psenn_tf.errors import InputError

_COLUMNS = ("file", "split", "action", "label", "box")


def corrected(data: Dataset, path: str | os.PathLike[str]) -> Dataset:
    """Applies a CSV of marks, and warns of each row that it cannot match."""
    names = naming.Names(data.splits)
    marks: dict[Mark, tuple[int, Mark]] = {}
    rows = list(_rows(Path(path).expanduser()))
    for line, row in rows:
        try:
            mark = _match(row, names, data.class_names)
        except LookupError as error:
            notices.warn(f"Skipped line {line} of {path}: {error}.")
            continue
        first, other = marks.setdefault(mark._replace(label=None), (line, mark))
        if other != mark:
            raise InputError(f"Lines {first} and {line} of {path} contradict. Remove one.")
    if rows and not marks:
        raise InputError(f"No row of {path} matches this dataset. Check both paths.")
    return apply(data, [mark for _, mark in marks.values()])


def apply(data: Dataset, marks: Sequence[Mark]) -> Dataset:
    """No image changes its split, so that runs before and after can be compared."""
    wanted = {(mark.file, mark.split): mark.label for mark in marks if not mark.box}
    indices = {None: -1} | {name: index for index, name in enumerate(data.class_names)}

    originals = {}

    def changed(name: str, split: Split) -> Split:
        labels = split.labels.copy()
        for place, file in enumerate(map(str, split.ids)):
            if (file, name) in wanted:
                labels[place] = indices[wanted[file, name]]
        if len(split) and labels.max() < 0:
            raise InputError(f"The corrections drop the whole {name} split. Keep some of it.")
        if (labels != split.labels).any():
            originals[name] = split.take(labels != split.labels)
        return dataclasses.replace(split, labels=labels).take(labels >= 0)

    train, validation, test = (changed(name, split) for name, split in data.splits.items())
    for label in np.setdiff1d(data.train.labels, train.labels):
        raise InputError(
            f"The corrections leave class {data.class_names[label]!r} no training image. "
            "Keep one, or remove the class from the dataset."
        )
    ignored = (mark for mark in marks if mark.box and not mark.is_region)
    overlays = tuple(overlay for mark in ignored for overlay in _overlay(data, mark))
    data = dataclasses.replace(
        data, corrections=tuple(marks), overlays=overlays, originals=originals
    )
    return dataclasses.replace(data, train=train, validation=validation, test=test)


def _overlay(data: Dataset, mark: Mark) -> Iterator[Overlay]:
    """Nothing if the file has gone."""
    if data.holds_vectors:
        raise InputError("Embeddings have no box to ignore. Remove those rows of the corrections.")
    split, box = data.splits[mark.split], tuple(mark.box or ())
    for place in np.flatnonzero(split.ids.astype(str) == mark.file).tolist():
        height, width = size = decode.peek(naming.source_of(data.root, split, place)).size
        if box[2] > width or box[3] > height:
            raise InputError(
                f"The box to ignore lies outside {mark.file}, of {width}x{height}. Mend it."
            )
        yield Overlay.cut(split.images[place], box, size, int(split.labels[place]))


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    def is_header(cells: Sequence[str]) -> bool:
        return {"file", "action"} <= set(map(titles.plain, cells))

    for sheet in sheets.read(path, str(path)):
        own = sheet.under(sheet.first_row(is_header)) if sheet.lacks_header else sheet
        if is_header(own.titles):
            found = {name: titles.named(own.titles, name) for name in _COLUMNS}
            cells = {name: own.words(title) for name, title in found.items() if title}
            for place, line in enumerate(own.frame.index):
                yield line, {name: cells[name][place] if name in cells else "" for name in _COLUMNS}
            return
    raise InputError(f"{path} has no header {','.join(_COLUMNS)}. Download it from a review page.")


def _match(row: dict[str, str], examples: naming.Names, names: Sequence[str]) -> Mark:
    file, split, _ = examples.exactly(row["file"], row["split"])
    if (action := row["action"].lower()) == "drop":
        return Mark(file, split, None)
    if action in ("ignore", "region"):
        box = tuple(int(side) if side.isdecimal() else -1 for side in row["box"].split())
        if len(box) != 4 or not (0 <= box[0] < box[2] and 0 <= box[1] < box[3]):
            raise LookupError(f"the box must be left, top, right and bottom, not {row['box']!r}")
        return Mark(file, split, None, box, action == "region")
    if action not in ("relabel", "keep"):
        raise LookupError(
            f"the action must be relabel, keep, drop, ignore or region, not {row['action']!r}"
        )
    labels = [name for name in names if name == row["label"]]
    labels = labels or [name for name in names if _plain(name) == _plain(row["label"])]
    if len(labels) != 1:
        raise LookupError(f"the dataset has no class {row['label']!r}")
    return Mark(file, split, labels[0])


def _plain(label: str) -> str:
    """Also without what a spreadsheet may change in a class's name: case and leading zeros."""
    text = meaning(naming.spelled(label))
    return text.lstrip("0") if text.isdigit() and text.strip("0") else text.casefold()
