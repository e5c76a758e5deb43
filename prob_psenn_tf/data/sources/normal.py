"""Datasets of one class, from which a model learns what is normal."""

import collections
import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.data.sources import labels
from prob_psenn_tf.data.sources.inventory import stem_of
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of

_CAMERAS = {"img", "image", "dsc", "dscn", "dscf", "pxl", "photo", "frame", "p", "imag"}
_MANY = 0.15
"""The share of the files that must have a word in their names for it to look like a class."""


def first(listed: Listed, name: str | None, is_for_training: bool) -> tuple[Listed, bool]:
    """With the normal class first, and whether there is one.

    That is the class of that `name`, or else the only one that has training examples.
    """
    names, trained = listed.class_names, np.unique(listed.labels[listed.splits == "train"])
    if name is None and (len(trained) != 1 or not is_for_training):
        return listed, False
    label = int(trained[0]) if name is None else _label_of(name, names)
    order = [label, *(other for other in range(len(names)) if other != label)]
    class_names = tuple(names[index] for index in order)
    renumbered = np.argsort(order)[listed.labels]
    return dataclasses.replace(listed, labels=renumbered, class_names=class_names), True


def warn(name: str) -> None:
    notices.warn(
        f"All the training examples are of one class, {name!r}, so the model is learning what is "
        "normal, and will flag what is not. If they are of several kinds, label them."
    )


def is_among(name: str, names: Sequence[str]) -> bool:
    return labels.meaning(name).casefold() in (labels.meaning(own).casefold() for own in names)


def _label_of(name: str, names: Sequence[str]) -> int:
    if name in names:
        return names.index(name)
    for label, own in enumerate(names):
        if is_among(name, [own]):
            return label
    raise InputError(
        f"`normal` names {name!r}. Choose from {some_of(names)}. If all of those are normal, give "
        "it the name of the folder that holds them."
    )


def check_unlabelled(files: Sequence[str], unread: Sequence[str]) -> None:
    """Refuses to take images for normal ones, if their names or the `unread` files hold labels."""
    fix = 'If they are all normal, pass `normal="good"`'
    if unread:
        raise InputError(
            f"Its images are in no class folders, and {some_of(unread, most=3)} may hold labels "
            f"that could not be read. Give it a folder for each class, or a table. {fix}."
        )
    patterns = (re.sub(r"[\W\d_]+", " ", stem_of(file)).strip().lower() for file in files)
    counts = collections.Counter(words for words in patterns if words not in ("", *_CAMERAS))
    usual = [words for words, count in counts.most_common() if count >= 3 and len(words) > 1]
    is_named = sum(counts[words] for words in usual[1:]) >= _MANY * len(files)
    if len(usual) > 1 and is_named:
        raise InputError(
            f"Its images have no labels, but their names look like classes: "
            f"{some_of(usual, most=4)}. Put each class in a folder of its own. {fix}."
        )
