"""Finds the splits, the classes and the image files in a folder."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from prob_psenn_tf import notices
from prob_psenn_tf.data.images import formats
from prob_psenn_tf.data.sources.split_names import PLAIN as _SPLITS
from prob_psenn_tf.data.sources.split_names import split_in
from prob_psenn_tf.errors import InputError

_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r", "$recycle.bin"}
_CLUTTER |= {"system volume information", "@eadir"}

_NO_CLASSES = {*_SPLITS, "images", "masks"}

_MASK = re.compile(r"(.+?)[ _.-](mask|seg|segmentation|gt)([ _-]?\d+)?", re.IGNORECASE)

Listing = dict[str, dict[str, list[Path]]]
"""The image files, by split and class."""


def listing(root: Path) -> Listing:
    top = _unwrapped(root)
    splits = _split_folders(top)
    train = subfolders(_unwrapped(splits["train"]) if splits else top)
    _check_classes(train)
    if not splits and (inside := _splits_in_classes(train)):
        return inside
    found = {"train": _classes(train)}
    for split, folder in splits.items():
        if split != "train":
            inner = subfolders(folder)
            is_class = {path.name for path in inner} & {path.name for path in train}
            found[split] = _classes(inner if is_class else subfolders(_unwrapped(folder)))
    return found


def image_files(folder: Path) -> Iterator[Path]:
    """The images in `folder` and below it, in order of name."""
    return filter(formats.is_image, walk(folder))


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every file that a person put in `folder` or below it."""
    above = (*above, folder.resolve())
    for path in entries(folder):
        if not path.is_dir():
            yield path
        elif not _loops(path, above):
            yield from walk(path, above)


def masks_among(paths: list[Path]) -> list[Path]:
    """Files named as another with _mask added, and those in a folder of masks beside images."""
    stems = {path.with_suffix("") for path in paths}
    with_images = {
        p.parent.parent for p in paths if p.parent.name.lower() in ("images", "image", "img")
    }

    def is_mask(path: Path) -> bool:
        if path.parent.name.lower() in ("masks", "mask") and path.parent.parent in with_images:
            return True
        return bool((match := _MASK.fullmatch(path.stem)) and path.with_name(match[1]) in stems)

    return list(filter(is_mask, paths))


def entries(folder: Path) -> list[Path]:
    """Without what a system and its tools left there."""
    paths = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(p for p in paths if p.name.lower() not in _CLUTTER and not _is_a_workdir(p))


def _is_a_workdir(path: Path) -> bool:
    """A run's folder, or a sweep's, which an earlier release let people put in their dataset."""
    return path.is_dir() and any(map(Path.exists, (path / ".lock", *path.glob("runs/*/.lock"))))


def _loops(path: Path, above: tuple[Path, ...]) -> bool:
    """Whether `path` is a link to one of the folders `above`, or leads to one by further links."""
    if not path.is_symlink():
        return False
    target = path.resolve()
    loops = any(folder.is_relative_to(target) for folder in above) or any(
        link.is_dir() and link.is_symlink() and link.resolve() in above for link in entries(target)
    )
    if loops:
        notices.warn(f"Skipped {path}, a link that leads back to where it is.")
    return loops


def subfolders(folder: Path) -> list[Path]:
    return [p for p in entries(folder) if p.is_dir() and not _loops(p, (folder.resolve(),))]


def _unwrapped(folder: Path) -> Path:
    """Passes through folders that hold only another folder of folders, as unpacking leaves them."""
    while len(inner := subfolders(folder)) == 1 and subfolders(inner[0]):
        if any(map(formats.is_image, (p for p in entries(inner[0]) if not p.is_dir()))):
            break
        folder = inner[0]
    return folder


def _split_folders(root: Path) -> dict[str, Path]:
    folders = subfolders(root)
    exact = {_SPLITS[path.name.lower()]: path for path in folders if path.name.lower() in _SPLITS}
    loose: dict[str, Path] = {}
    for path in filter(subfolders, folders):
        if (split := split_in(path.name)) is None or split in exact:
            continue
        if (other := loose.setdefault(split, path)) != path:
            raise InputError(f"{other} and {path} both look like the {split} split. Keep one.")
    # "train" beside "car" and "bus" is a class, unless it holds class folders itself.
    if ("train" in exact and subfolders(exact["train"])) or (
        "train" in loose and len(loose | exact) > 1
    ):
        return loose | exact
    if len(loose | exact) == len(folders) > 0:
        raise InputError(f"{root} has no train folder with a folder for each class. Add one.")
    return {}


def _splits_in_classes(classes: list[Path]) -> Listing | None:
    """For CLASS/train and CLASS/test: every class holds a train folder, and only splits."""
    found: Listing = {"train": {}}
    for folder in classes:
        inner = {path: split_in(path.name) for path in subfolders(folder)}
        if "train" not in inner.values() or None in inner.values():
            return None
        for path, split in inner.items():
            found.setdefault(str(split), {}).setdefault(_name(folder), []).extend(image_files(path))
    return found


def _check_classes(classes: list[Path]) -> None:
    """Refuses folders that hold classes, and so are none themselves."""
    inner = {folder: {path.name for path in subfolders(folder)} for folder in classes}
    for folder, names in inner.items():
        if len(names & {other.name for other in classes if other != folder}) > 1:
            raise InputError(
                f"{folder} holds the other classes again. Move it away if it is a copy."
            )
    kinds = {re.sub(r"\d+$", "#", folder.name) for folder in classes}
    first, *others = [*inner.values()] or [set()]
    are_numbered = len(kinds) == 1 and re.search(r"\D#$", kinds.pop())
    if (
        are_numbered
        and others
        and len(first) > 1
        and all(first == names for names in others)
        and not first & _NO_CLASSES
    ):
        raise InputError(
            f"{classes[0]} and its like hold the same folders, so they look like folds and not "
            "classes. Merge them into one folder for each class, or give a CSV of files and labels."
        )


def _classes(folders: list[Path]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for folder in folders:
        found.setdefault(_name(folder), []).extend(image_files(folder))
    return found


def _name(folder: Path) -> str:
    return unicodedata.normalize("NFC", folder.name)  # macOS stores accents decomposed.
