"""Tells from where each image lies which split it is in, and which folders may be its class."""

import collections
import posixpath
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from prob_psenn_tf.data.sources.split_names import PLAIN, split_in
from prob_psenn_tf.errors import InputError


class Place(NamedTuple):
    """`levels` are the folders above an image, outermost first, but for splits and wrappers."""

    split: str
    levels: tuple[str, ...]


class Layout(NamedTuple):
    """`places` has each image that lies in a split, and `empty` the classes that have none."""

    places: dict[str, Place]
    empty: list[str]


class _Tree:
    """Folders are paths from the dataset's, which is itself ""."""

    def __init__(self, images: Sequence[str], empty_folders: Collection[str]) -> None:
        self.with_images = {posixpath.dirname(name) for name in images}
        self.children: dict[str, set[str]] = collections.defaultdict(set)
        for folder in (*self.with_images, *empty_folders):
            while folder:
                self.children[parent := posixpath.dirname(folder)].add(folder)
                folder = parent

    def subfolders(self, folder: str) -> list[str]:
        return sorted(self.children[folder])

    def unwrapped(self, folder: str) -> str:
        """Passes through folders that hold only another folder of folders, as unpacking does."""
        while len(inner := self.subfolders(folder)) == 1 and self.subfolders(inner[0]):
            if inner[0] in self.with_images:
                break
            folder = inner[0]
        return folder


def of(
    images: Sequence[str], empty_folders: Collection[str] = (), split_names: str | None = None
) -> Layout:
    tree = _Tree(images, empty_folders)
    top = tree.unwrapped("")
    splits = _split_folders(tree, top) if split_names is None else _named(tree, top, split_names)
    homes = {"train": tree.unwrapped(splits["train"]) if splits else top}
    classes = {_name(folder) for folder in tree.subfolders(homes["train"])}
    for split in splits.keys() - {"train"}:
        holds_classes = classes & set(map(_name, tree.subfolders(splits[split])))
        homes[split] = splits[split] if holds_classes else tree.unwrapped(splits[split])
    places = {}
    for split, home in sorted(homes.items()):
        prefix = f"{home}/" if home else ""
        for name in filter(lambda name: name.startswith(prefix), images):
            below = unicodedata.normalize("NFC", name.removeprefix(prefix))
            places[name] = Place(split, tuple(below.split("/")[:-1]))
    if not splits:
        places = _splits_inside(places, split_names) or places
    filled = {p.levels[0] for p in places.values() if p.levels and p.split == "train"}
    return Layout(places, sorted(classes - filled))


def class_levels(places: Collection[Place]) -> list[int]:
    """Each level, from 1, that may be the classes: the first, and any that its folders share."""
    paths = {place.levels for place in places if place.split == "train"}
    found = [1]
    for depth in range(1, max(map(len, paths), default=0)):
        pairs = {(path[0], path[depth]) for path in paths if len(path) > depth}
        holders = collections.Counter(inner for _, inner in pairs)
        if len(holders) > 1 and max(holders.values()) > 1:
            found.append(depth + 1)
    return found


def _split_folders(tree: _Tree, top: str) -> dict[str, str]:
    folders = tree.subfolders(top)
    exact = {PLAIN[name]: path for path in folders if (name := _name(path).lower()) in PLAIN}
    loose: dict[str, str] = {}
    for path in filter(tree.subfolders, folders):
        if (split := split_in(_name(path))) is None or split in exact:
            continue
        if (other := loose.setdefault(split, path)) != path:
            raise InputError(f"{other} and {path} both look like the {split} split. Keep one.")
    # "train" beside "car" and "bus" is a class, unless it holds class folders itself.
    if ("train" in exact and tree.subfolders(exact["train"])) or (
        "train" in loose and len(loose | exact) > 1
    ):
        return loose | exact
    meant = [split_in(_name(path)) for path in folders]
    if len(set(meant) - {None}) > 1 or (folders and all(meant)):
        raise InputError(
            "It has no train folder with a folder for each class. Add one, or a table of its files "
            "and their labels."
        )
    return {}


def _named(tree: _Tree, top: str, split_names: str) -> dict[str, str]:
    found = {own: x for x in tree.subfolders(top) if (own := split_in(_name(x), split_names))}
    return found if "train" in found else {}


def _splits_inside(places: dict[str, Place], split_names: str | None) -> dict[str, Place] | None:
    """For CLASS/train and CLASS/test: every class holds a train folder, and only splits."""
    found = {}
    for name, (_, levels) in places.items():
        homes = [split_in(level, split_names) for level in levels]
        if depth := next((i for i in range(1, len(levels)) if homes[i]), None):
            found[name] = Place(str(homes[depth]), levels[:depth] + levels[depth + 1 :])
        elif len(levels) > 1:
            return None
    trained = {place.levels[0] for place in found.values() if place.split == "train"}
    return found if trained == {p.levels[0] for p in places.values() if p.levels} else None


def _name(folder: str) -> str:
    return unicodedata.normalize("NFC", posixpath.basename(folder))  # macOS decomposes accents.
