"""Loads a folder of class folders, with or without train, val and test folders above them."""

import dataclasses
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from prob_psenn_tf import progress
from prob_psenn_tf.data import cache, images
from prob_psenn_tf.data.dataset import Dataset, Split, assemble

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation"), "validation")

_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r", "$recycle.bin"}
_CLUTTER |= {"system volume information", "@eadir"}


def load_folder(
    root: Path, image_size: int | images.Size | None, channels: int | None, cached: bool = False
) -> Dataset:
    """With `cached`, a file is decoded only the first time that its content is seen."""
    listing = {split: _classes(folder) for split, folder in _split_folders(root).items()}
    names = sorted(listing["train"], key=_natural_order)
    _check(root, listing)
    files = {
        split: [(path, label) for label, name in enumerate(names) for path in classes.get(name, [])]
        for split, classes in listing.items()
    }
    used = {path for pairs in files.values() for path, _ in pairs}
    if skipped := [path for path in _walk(root) if path not in used]:
        warnings.warn(
            f"Skipped {len(skipped)} file(s) that are not images in a class folder, such as "
            f"{skipped[0]}.",
            stacklevel=3,
        )

    headers = [images.peek(path) for path in sorted(used)]
    size = images.working_size(image_size, (size for size, _ in headers))
    images.check_dataset_size(len(used), size, channels or max(depth for _, depth in headers))
    pixels = dict(zip(sorted(used), _read(sorted(used), size, channels, cached), strict=True))
    shape = (*size, max(image.shape[-1] for image in pixels.values()))
    splits = {
        split: Split(
            np.stack([np.broadcast_to(pixels.pop(path), shape) for path, _ in pairs]),
            np.array([label for _, label in pairs]),
            np.array([path.relative_to(root).as_posix() for path, _ in pairs]),
        )
        for split, pairs in files.items()
    }
    return dataclasses.replace(assemble(names, **splits), root=root.absolute())


def _read(
    paths: Sequence[Path], size: images.Size, channels: int | None, cached: bool
) -> list[np.ndarray]:
    def read(batch: Sequence[Path]) -> list[np.ndarray]:
        return [images.read(path, size, channels) for path in batch]

    if cached:
        return cache.computed(f"pixels {size} {channels}", paths, read, "Reading", batch_size=64)
    pixels = []
    with progress.bar(len(paths), "Reading") as bar:
        for path in paths:
            pixels += read([path])
            bar.update()
    return pixels


def image_files(folder: Path) -> Iterator[Path]:
    """The images in `folder` and below it, in order of name."""
    return (path for path in _walk(folder) if path.suffix.lower() in images.EXTENSIONS)


def _walk(folder: Path) -> Iterator[Path]:
    for path in _entries(folder):
        if not path.is_dir():
            yield path
        elif not folder.resolve().is_relative_to(path.resolve()):  # A link back up is a loop.
            yield from _walk(path)


def _entries(folder: Path) -> list[Path]:
    """What a person put in `folder`, without what their system and tools left there."""
    paths = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in paths if path.name.lower() not in _CLUTTER)


def _split_folders(root: Path) -> dict[str, Path]:
    folders = [path for path in _entries(root) if path.is_dir()]
    splits = {_SPLITS[path.name.lower()]: path for path in folders if path.name.lower() in _SPLITS}
    # "train" beside "car" and "bus" is a class, unless it holds class folders itself.
    nested = "train" in splits and any(path.is_dir() for path in _entries(splits["train"]))
    if nested or (splits and len(splits) == len(folders)):
        if not nested:
            raise ValueError(f"{root} has no train folder with a folder for each class. Add one.")
        return splits
    return {"train": root}


def _classes(folder: Path) -> dict[str, list[Path]]:
    # macOS stores accented names decomposed.
    folders = (path for path in _entries(folder) if path.is_dir())
    return {unicodedata.normalize("NFC", path.name): list(image_files(path)) for path in folders}


def _check(root: Path, listing: dict[str, dict[str, list[Path]]]) -> None:
    train = listing["train"]
    if len(train) < 2:
        found = f"only one class folder, {next(iter(train))!r}" if train else "no class folders"
        raise ValueError(f"{root} has {found}. Give it one folder of images for each class.")
    for name, paths in train.items():
        if not paths:
            raise ValueError(f"Class {name!r} in {root} has no images. Add some, or remove it.")
    for split, classes in listing.items():
        if not any(classes.values()):
            raise ValueError(f"The {split} folder of {root} has no class with images. Remove it.")
        for name in classes.keys() - train.keys():
            raise ValueError(
                f"Class {name!r} is in the {split} folder of {root} but not in the train folder. "
                "Rename or remove it."
            )


def _natural_order(name: str) -> list[str | int]:
    """Puts "2" before "10"."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))]
