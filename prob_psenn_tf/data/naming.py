"""Finds the example that a user's table means by a file's name."""

import collections
import posixpath
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from prob_psenn_tf.data.dataset import Split
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.text import printable

SEEN = "seen test"
"""What a review calls the test images that the model has seen."""


class Named(NamedTuple):
    """An example's id, the name of its split, and its row there."""

    file: str
    split: str
    row: int


class Names:
    """Knows the examples that each spelling of a file may mean. Case always counts."""

    def __init__(self, splits: Mapping[str, Split]) -> None:
        every = [
            Named(str(file), name, row)
            for name, split in splits.items()
            for row, file in enumerate(split.ids)
        ]
        # A spreadsheet drops leading zeros. Only if all ids are padded can "7" not be an id itself.
        are_padded = len({len(example.file) for example in every}) == 1
        self.by_spelling: dict[str, list[Named]] = collections.defaultdict(list)
        self.by_ending: dict[str, list[Named]] = collections.defaultdict(list)
        for example in every:
            spellings = {own := spelled(example.file)}
            if are_padded and own.isdigit():
                spellings.add(own.lstrip("0") or "0")
            if own.startswith("/"):  # The page leaves out the folders that all ids share.
                spellings |= set(_endings(own))
            for spelling in spellings:
                self.by_spelling[spelling].append(example)
            for ending in {*_endings(own), *_endings(posixpath.splitext(own)[0])}:
                self.by_ending[ending].append(example)

    def has(self, file: str) -> bool:
        """Whether some example's name ends as `file` does."""
        return any(ending in self.by_ending for ending in _endings(spelled(file)))

    def exactly(self, file: str, split: str = "") -> Named:
        """For a name as we wrote it. Raises `LookupError` unless it means one example."""
        found = self.by_spelling.get(spelled(file), [])
        if len(found) > 1:
            found = [example for example in found if example.file == file] or found
        if len(found) > 1:  # An index counts within its own array.
            home = split.lower().replace(SEEN, "test").partition(":")[0]  # As in "test: crack".
            found = [example for example in found if example.split == home]
            if len(found) != 1:
                raise LookupError(f"several images are {file!r}, and its split does not tell")
        if not found:
            raise LookupError(f"the dataset has no {file!r}")
        return found[0]

    def loosely(self, file: str, split: str = "") -> Named:
        """Also for a name with more or fewer folders before it, or without its suffix."""
        if spelled(file) not in self.by_spelling:
            for ending in _endings(spelled(file)):
                found = self.by_ending.get(ending, [])
                if len(found) > 1:
                    raise LookupError(f"several images are {file!r}. Give it its folder")
                if found and (ending == spelled(file) or ending == spelled(found[0].file)):
                    return found[0]
        return self.exactly(file, split)


def spelled(text: str) -> str:
    """Without a formula's guard, and with one form of accents and of slashes."""
    text = unicodedata.normalize("NFC", printable(text))
    return text.strip().removeprefix("'").replace("\\", "/")


def source_of(root: Path | None, split: Split, row: int) -> Any:
    """An example's image at its own size, in whose pixels a user gives a box."""
    if isinstance(split.images, LazyImages):
        return split.images.sources[row]
    return root / str(split.ids[row]) if root else split.images[row]


def _endings(path: str) -> list[str]:
    """The path, and then the same without each of its folders in turn."""
    return [path.split("/", count)[-1] for count in range(path.count("/") + 1)]
