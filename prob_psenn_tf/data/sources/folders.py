"""Lists a folder of class folders, with or without train, val and test folders."""

from pathlib import Path

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.data.sources import layout
from prob_psenn_tf.data.sources.listed import Listed, natural_order
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of


def listed(root: Path, for_training: bool) -> Listed:
    listing = layout.listing(root)
    if for_training:
        _check(root, listing)
    names = sorted({name for split in listing.values() for name in split}, key=natural_order)
    rows = {
        path: (label, split)
        for split, classes in listing.items()
        for label, name in enumerate(names)
        for path in classes.get(name, [])
    }
    if not rows:
        raise InputError(f"{root} has no class folder with images. Give it one for each class.")
    if skipped := [path for path in layout.walk(root) if path not in rows]:
        notices.warn(
            f"Skipped {len(skipped)} file(s) that are not images in a class folder, such as "
            f"{skipped[0]}."
        )
    if masks := layout.masks_among(list(rows)):
        notices.warn(f"Skipped {len(masks)} mask(s) of other images: {some_of(masks, most=3)}.")
        for path in masks:
            del rows[path]
    labels, splits = map(np.array, zip(*rows.values(), strict=True))
    ids = np.array([path.relative_to(root).as_posix() for path in rows])
    root = root.absolute()
    return Listed([root / name for name in ids], labels, tuple(names), ids, splits, root=root)


def _check(root: Path, listing: layout.Listing) -> None:
    train = listing["train"]
    if len(train) < 2:
        found = f"only one class folder, {next(iter(train))!r}" if train else "no class folders"
        raise InputError(
            f"{root} has {found}. Give it one folder of images for each class, or a CSV with the "
            "columns file and label. For other columns, pass `file_column` and `label_column`."
        )
    for name, paths in train.items():
        if not paths:
            raise InputError(f"Class {name!r} in {root} has no images. Add some, or remove it.")
    for split, classes in listing.items():
        if not classes.keys() & train.keys() or not any(classes.values()):
            raise InputError(
                f"The {split} folder of {root} has no folder of any class. If its labels are in a "
                "list, sort its images into class folders, or give a CSV of every file with its "
                "label and split. If it has no labels, move it away."
            )
        for name in classes.keys() - train.keys():
            raise InputError(
                f"Class {name!r} is in the {split} folder of {root} but not in the train folder. "
                "Rename or remove it."
            )
