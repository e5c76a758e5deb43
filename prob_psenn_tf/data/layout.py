"""Finds the splits, the classes and the image files in a folder."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from pathlib import Path

from prob_psenn_tf.data import formats
from prob_psenn_tf.errors import InputError

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation"), "validation")
_OTHER_WORDS = _SPLITS | {"dev": "validation", "eval": "test", "evaluation": "test"}

_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r", "$recycle.bin"}
_CLUTTER |= {"system volume information", "@eadir"}

Listing = dict[str, dict[str, list[Path]]]
"""The image files, by split and class."""


def listing(root: Path) -> Listing:
    top = _unwrapped(root)
    splits = _split_folders(top)
    train = _subfolders(_unwrapped(splits["train"]) if splits else top)
    found = {"train": _classes(train)}
    for split, folder in splits.items():
        if split != "train":
            inner = _subfolders(folder)
            is_class = {path.name for path in inner} & {path.name for path in train}
            found[split] = _classes(inner if is_class else _subfolders(_unwrapped(folder)))
    return found


def image_files(folder: Path) -> Iterator[Path]:
    """The images in `folder` and below it, in order of name."""
    return filter(formats.is_image, walk(folder))


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every file that a person put in `folder` or below it."""
    above = (*above, folder.resolve())
    for path in _entries(folder):
        if not path.is_dir():
            yield path
        elif not _loops(path, above):
            yield from walk(path, above)


def natural_order(name: str) -> list[str | int]:
    """Puts "2" before "10"."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))]


def _entries(folder: Path) -> list[Path]:
    """Without what a system and its tools left there."""
    paths = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in paths if path.name.lower() not in _CLUTTER)


def _loops(path: Path, above: tuple[Path, ...]) -> bool:
    """Whether `path` is a link to one of the folders `above`, or leads to one by further links."""
    if not path.is_symlink():
        return False
    target = path.resolve()
    loops = any(folder.is_relative_to(target) for folder in above) or any(
        link.is_dir() and link.is_symlink() and link.resolve() in above for link in _entries(target)
    )
    if loops:
        warnings.warn(f"Skipped {path}, a link that leads back to where it is.", stacklevel=1)
    return loops


def _subfolders(folder: Path) -> list[Path]:
    return [p for p in _entries(folder) if p.is_dir() and not _loops(p, (folder.resolve(),))]


def _unwrapped(folder: Path) -> Path:
    """Passes through folders that hold only another folder of folders, as unpacking leaves them."""
    while len(inner := _subfolders(folder)) == 1 and _subfolders(inner[0]):
        if any(map(formats.is_image, (p for p in _entries(inner[0]) if not p.is_dir()))):
            break
        folder = inner[0]
    return folder


def _split_folders(root: Path) -> dict[str, Path]:
    folders = _subfolders(root)
    exact = {_SPLITS[path.name.lower()]: path for path in folders if path.name.lower() in _SPLITS}
    loose: dict[str, Path] = {}
    for path in filter(_subfolders, folders):
        words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", path.name)
        meant = {_OTHER_WORDS.get(re.sub(r"(set|data)$", "", w.lower())) for w in words} - {None}
        if len(meant) != 1 or (split := str(meant.pop())) in exact:
            continue
        if (other := loose.setdefault(split, path)) != path:
            raise InputError(f"{other} and {path} both look like the {split} split. Keep one.")
    # "train" beside "car" and "bus" is a class, unless it holds class folders itself.
    if ("train" in exact and _subfolders(exact["train"])) or (
        "train" in loose and len(loose | exact) > 1
    ):
        return loose | exact
    if len(loose | exact) == len(folders) > 0:
        raise InputError(f"{root} has no train folder with a folder for each class. Add one.")
    return {}


def _classes(folders: list[Path]) -> dict[str, list[Path]]:
    # macOS stores accented names decomposed.
    return {unicodedata.normalize("NFC", path.name): list(image_files(path)) for path in folders}
