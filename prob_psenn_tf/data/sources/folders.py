"""Labels images by the folders that they lie in."""

import collections
from collections.abc import Mapping, Sequence

from prob_psenn_tf import notices
from prob_psenn_tf.data.sources import layout
from prob_psenn_tf.data.sources.labelling import Labelling
from prob_psenn_tf.data.sources.layout import Layout, Place
from prob_psenn_tf.errors import InputError


def labellings(found: Layout, class_level: int | None) -> list[Labelling]:
    """One for each level of folders that may be the classes, or for the level that is asked for."""
    levels = [class_level] if class_level else layout.class_levels(found.places.values())
    is_nested = len(levels) > 1 or class_level
    return [
        Labelling(
            labels := _labels(found.places, level),
            f"the folders of level {level}" if is_nested else "the folders",
            {"class_level": level},
            {name: place.split for name, place in found.places.items()},
            refusal=_copy_among(found.places, labels) if not class_level and level == 1 else None,
            is_by_folders=True,
        )
        for level in levels
    ]


def training_classes(labelling: Labelling) -> set[str]:
    return {label for name, label in labelling.labels.items() if labelling.splits[name] == "train"}


def check(labelling: Labelling, empty: Sequence[str]) -> None:
    """Refuses folders that cannot be trained on. `empty` are the classes without an image."""
    classes: dict[str, set[str]] = {split: set() for split in ("train", *labelling.splits.values())}
    for name, label in labelling.labels.items():
        classes[labelling.splits[name]].add(label)
    train = classes["train"]
    if not (train or empty):
        raise InputError(
            "It has no class folders. Give it one folder of images for each class, or a table of "
            'its files and their labels. If all its images are normal, pass `normal="good"`.'
        )
    for name in empty:
        raise InputError(f"Class {name!r} has no images that we read. Add some, or remove it.")
    for split, own in classes.items() if len(train) > 1 else ():  # One class has no others.
        if not own & train:
            raise InputError(
                f"Its {split} folder has no folder of any class. If its labels are in a list, give "
                "that the classes' names. If it has no labels, move it away."
            )
        for name in own - train:
            raise InputError(
                f"Class {name!r} is in the {split} folder but not in the train folder. Rename or "
                "remove it."
            )


def warn_of_groups(labelling: Labelling) -> None:
    """Of a level of many folders that each hold several images, as patients' folders do."""
    paths = [name.split("/")[:-1] for name in labelling.labels]
    for depth in range(min(map(len, paths))):
        names = sorted({path[depth] for path in paths})
        if max(2 * len(labelling.classes), 5) < len(names) < 0.8 * len(paths):
            notices.warn(
                f"Folders such as {names[0]} hold several images each. If they name what was "
                f'photographed, pass `group_pattern="^{"[^/]+/" * depth}([^/]+)/"`, or the same '
                "thing will be trained on and tested."
            )
            return


def _labels(places: Mapping[str, Place], level: int) -> dict[str, str]:
    """A test folder may hold its classes at another depth than the training folder does."""
    labels = {name: p.levels[level - 1] for name, p in places.items() if len(p.levels) >= level}
    if level > 1:
        classes = {label for name, label in labels.items() if places[name].split == "train"}
        for name, (split, levels) in places.items():
            if split != "train" and labels.get(name) not in classes:
                labels.update((name, folder) for folder in levels if folder in classes)
    return labels


def _copy_among(places: Mapping[str, Place], labels: Mapping[str, str]) -> str | None:
    """The refusal of a class folder that holds the other classes again."""
    classes, inner = set(labels.values()), collections.defaultdict(set)
    for outer, *others in filter(None, {place.levels for place in places.values()}):
        inner[outer].update(set(others[:1]) & classes - {outer})
    for outer, names in inner.items():
        if len(names) > 1:
            return f"{outer!r} holds the other classes again. Move it away if it is a copy."
    return None
