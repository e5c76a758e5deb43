"""Applies the marks that the review page downloads: what to relabel, to drop and to ignore."""

import collections
import dataclasses
import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.data.dataset import Dataset, Mark, Split
from prob_psenn_tf.data.images import decode
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.overlays import Overlay
from prob_psenn_tf.data.sources import sheets, titles
from prob_psenn_tf.data.sources.labels import meaning
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import printable

SEEN = "seen test"
"""What a review calls the test images that the model has seen."""

_COLUMNS = ("file", "split", "action", "label", "box")


def corrected(data: Dataset, path: str | os.PathLike[str]) -> Dataset:
    """Applies a CSV of marks, and warns of each row that it cannot match."""
    places = _places(data)
    marks: dict[Mark, tuple[int, Mark]] = {}
    rows = list(_rows(Path(path).expanduser()))
    for line, row in rows:
        try:
            mark = _match(row, places, data.class_names)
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
    overlays = tuple(overlay for mark in marks if mark.box for overlay in _overlay(data, mark))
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
        source = data.root / mark.file if data.root else split.images[place]
        source = split.images.sources[place] if isinstance(split.images, LazyImages) else source
        height, width = size = decode.peek(source).size
        if box[2] > width or box[3] > height:
            raise InputError(
                f"The box to ignore lies outside {mark.file}, of {width}x{height}. Mend it."
            )
        yield Overlay.cut(split.images[place], box, size, int(split.labels[place]))


def _places(data: Dataset) -> dict[str, list[tuple[str, str]]]:
    """The ids and splits that each spelling of a file may mean. Case always counts."""
    every = [(str(name), split) for split, own in data.splits.items() for name in own.ids]
    # A spreadsheet drops leading zeros. Only if all ids are padded can "7" not be an id itself.
    padded = len({len(name) for name, _ in every}) == 1
    places = collections.defaultdict(list)
    for name, split in every:
        spellings = {own := _spelled(name)}
        if padded and own.isdigit():
            spellings.add(own.lstrip("0") or "0")
        if own.startswith("/"):  # The page leaves out the folders that all ids share.
            spellings |= {own.split("/", count)[-1] for count in range(own.count("/") + 1)}
        for spelling in spellings:
            places[spelling].append((name, split))
    return places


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


def _match(
    row: dict[str, str], places: dict[str, list[tuple[str, str]]], names: Sequence[str]
) -> Mark:
    found = places.get(_spelled(row["file"]), [])
    if len(found) > 1:
        found = [place for place in found if place[0] == row["file"]] or found
    if len(found) > 1:  # An index counts within its own array.
        split = row["split"].lower().replace(SEEN, "test")
        found = [place for place in found if place[1] == split]
        if len(found) != 1:
            raise LookupError(f"several images are {row['file']!r}, and its split does not tell")
    if not found:
        raise LookupError(f"the dataset has no {row['file']!r}")
    if (action := row["action"].lower()) == "drop":
        return Mark(*found[0], None)
    if action == "ignore":
        box = tuple(int(side) if side.isdecimal() else -1 for side in row["box"].split())
        if len(box) != 4 or not (0 <= box[0] < box[2] and 0 <= box[1] < box[3]):
            raise LookupError(f"the box must be left, top, right and bottom, not {row['box']!r}")
        return Mark(*found[0], None, box)
    if action not in ("relabel", "keep"):
        raise LookupError(
            f"the action must be relabel, keep, drop or ignore, not {row['action']!r}"
        )
    labels = [name for name in names if name == row["label"]]
    labels = labels or [name for name in names if _plain(name) == _plain(row["label"])]
    if len(labels) != 1:
        raise LookupError(f"the dataset has no class {row['label']!r}")
    return Mark(*found[0], labels[0])


def _spelled(text: str) -> str:
    """Without a formula's guard, and with one form of accents and of slashes."""
    text = unicodedata.normalize("NFC", printable(text))
    return text.strip().removeprefix("'").replace("\\", "/")


def _plain(label: str) -> str:
    """Also without what a spreadsheet may change in a class's name: case and leading zeros."""
    text = meaning(_spelled(label))
    return text.lstrip("0") if text.isdigit() and text.strip("0") else text.casefold()
