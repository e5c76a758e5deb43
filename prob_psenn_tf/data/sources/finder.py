"""Finds the image that a table's cell names."""

import collections
import functools
import os
import posixpath
import re
import unicodedata
import urllib.parse
from collections.abc import Collection, Sequence
from pathlib import Path

from prob_psenn_tf.data.images import formats
from prob_psenn_tf.data.sources.split_names import split_in


class Finder:
    """A name may lack its folders, its suffix or its leading zeros, or be another machine's path.

    Attributes:
        root: The folder that the images' names are paths from.
        images: Those that are searched. Any other is found by its whole path alone.
        masks: Those of them that a name means only if it fits nothing else.
    """

    def __init__(self, root: Path, images: Sequence[str], masks: Collection[str] = ()) -> None:
        self.root, self.images, self.masks = root, set(images), masks
        self.fitting = functools.cache(self._fitting)
        self._nearest = functools.cache(self._narrowed)
        self._by_end: dict[str | int, list[str]] = collections.defaultdict(list)
        self._folders: set[str] = set()
        for name in images:
            *folders, file = unicodedata.normalize("NFC", name).split("/")
            stem = posixpath.splitext(file)[0]
            self._folders.update(folders[-1:])
            for start in range(len(folders) + 1):
                for end in {file, stem}:
                    self._by_end["/".join([*folders[start:], end])].append(name)
            if number := _number(stem):
                self._by_end[int(number)].append(name)

    @property
    def numbers(self) -> int:
        """How many different numbers are images' names."""
        return sum(isinstance(end, int) for end in self._by_end)

    def find(self, cell: str, folder: str, split: str | None, row: Sequence[str]) -> Sequence[str]:
        """The images that fit best, by the table's folder and the row's split and other cells."""
        found = self._nearest(cell, folder, split)
        for other in row if len(found) > 1 else ():
            # Another cell may be the file's folder, such as its class or its patient.
            if len(inside := self._by_end.get(f"{other}/{cell}", ())) == 1:
                return inside
        return found

    def is_shortened(self, cell: str) -> bool:
        """Whether only the end of this path fits."""
        return "/" in (name := _path(cell)) and not self._whole(name)

    def _fitting(self, cell: str) -> Sequence[str]:
        """Every image that the cell may name."""
        if not cell:
            return ()
        if not self.images:
            return [cell] if self._is_image(cell) else self._whole(_path(cell))
        pieces = _path(cell).split("/")
        for start in range(len(pieces)):
            if found := self._whole("/".join(pieces[start:]), is_end=start > 0):
                return found
            if start == len(pieces) - 2 and pieces[start] in self._folders:
                break  # The file's own folder is here, and lacks it.
        return ()

    def _whole(self, name: str, is_end: bool = False) -> Sequence[str]:
        if name in self.images and not is_end:
            return [name]
        if ("/" in name or "." in name) and not is_end and self._is_image(name):
            path = Path(os.path.abspath(self.root / name))
            is_inside = path.is_relative_to(self.root)
            return [path.relative_to(self.root).as_posix() if is_inside else name]
        name = unicodedata.normalize("NFC", name)
        stem, suffix = posixpath.splitext(name)
        found = self._by_end.get(name)
        if not found and suffix.lower() in formats.EXTENSIONS:  # They may have been converted.
            found = [image for image in self._by_end.get(stem, ()) if image not in self.masks]
        number = _number(name)
        return found or (self._by_end.get(int(number), ()) if number else ())

    def _narrowed(self, cell: str, folder: str, split: str | None) -> Sequence[str]:
        if folder and (own := posixpath.normpath(f"{folder}/{_path(cell)}")) in self.images:
            return [own]
        found = self.fitting(cell)
        if len(found) > 1:
            found = [name for name in found if name not in self.masks] or found
            found = [name for name in found if name.startswith(f"{folder}/")] or found
            in_split = [name for name in found if split in map(split_in, name.split("/")[:-1])]
            found = (split and in_split) or found
        return found

    def _is_image(self, name: str) -> bool:
        return os.path.isfile(path := self.root / name) and formats.is_image(path)


def is_number(cell: str) -> bool:
    return bool(_number(cell))


def looks_like_a_file(cell: str) -> bool:
    return posixpath.splitext(_path(cell))[1].lower() in formats.EXTENSIONS


def _number(text: str) -> str | None:
    """The digits of a whole number, which a spreadsheet may have written as 7.0."""
    match = re.fullmatch(r"([0-9]{1,30})(\.0+)?", text)
    return match[1] if match else None


def _path(cell: str) -> str:
    """Without a formula's guard, an address's host and query, and Windows's slashes."""
    if re.match(r"\w+://", cell):
        cell = urllib.parse.unquote(cell.partition("?")[0].partition("://")[2])
    return posixpath.normpath(cell.removeprefix("'").replace("\\", "/"))
