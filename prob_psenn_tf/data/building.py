"""Reads a source's examples, finds their groups and splits them."""

import dataclasses
import re
from pathlib import Path

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.data import duplicates, reading, splitting
from prob_psenn_tf.data.dataset import SPLITS, Dataset, Split, assemble, check_counts
from prob_psenn_tf.data.listed import Listed, some_of
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.errors import InputError

_AUGMENTED = re.compile(r"(.*)\.rf\.[0-9a-f]{32}\.\w+")
"""Roboflow's name for an augmented copy, which may be cropped or turned by any angle."""


def build(listed: Listed, request: Request) -> Dataset:
    read = reading.read(listed, request)
    keys = duplicates.digests(listed.items if read.sketches is None else read.sketches)
    order = np.lexsort((listed.labels, keys))  # So that neither names nor order matter.
    copies = _copies(read.sketches, keys, order)
    groups = named_groups(listed, request.columns.group_pattern)
    if groups is None:
        groups = _groups_of_copies(copies, listed.ids, keys)
    every = Split(read.images, listed.labels.astype(np.int32), listed.ids, groups, keys)

    if request.splitting == "none":
        places = [order[:0], order[:0], order]
    elif request.splitting in ("stable", "no_test"):
        splits, free = listed.splits.astype("U10"), listed.splits == "train"
        settled = set(splits) | ({"test"} if request.splitting == "no_test" else set())
        check_counts(listed.class_names, listed.labels[free], settled)
        splits[free] = splitting.of_training(listed.labels[free], groups[free], settled)
        _warn_of_leaks(listed, splits, groups if groups.dtype.kind == "U" else None, copies)
        places = [order[splits[order] == name] for name in SPLITS]
    else:
        every = Split(every.images, every.labels, every.ids)
        places = _as_format_1(listed, request)
    train, validation, test = map(every.take, places)
    return Dataset(
        train,
        validation,
        test,
        listed.class_names,
        root=listed.root,
        reading=read.reading,
        side=read.side,
        column_names=listed.column_names,
    )


def _copies(sketches: np.ndarray | None, keys: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Equal for the examples that are copies of each other."""
    if sketches is None:
        return duplicates.firsts(keys)
    return duplicates.of_sketches(sketches[order])[np.argsort(order)]


def _groups_of_copies(copies: np.ndarray, ids: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each is named by the least key in it."""
    copies = duplicates.firsts(copies)
    if ids.dtype.kind == "U":
        matches = enumerate(map(_AUGMENTED.fullmatch, ids))
        originals = duplicates.firsts(np.array([f"of {m[1]}" if m else str(i) for i, m in matches]))
        copies = duplicates.linked(copies, np.column_stack([np.arange(len(ids)), originals]))
    least = np.full(len(keys), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(least, copies, keys)
    return least[copies]


def named_groups(listed: Listed, pattern: str | None) -> np.ndarray | None:
    if pattern is None:
        return listed.groups
    if listed.groups is not None:
        raise InputError("The examples have groups already. Leave out `group_pattern`.")
    try:
        names = (str(name) if "/" in pattern else Path(str(name)).name for name in listed.ids)
        matches = [re.search(pattern, name) for name in names]
    except re.error as error:
        raise InputError(f"`group_pattern` is no regular expression: {error}.") from None
    if missed := [name for name, match in zip(listed.ids, matches, strict=True) if not match]:
        raise InputError(f"`group_pattern` does not match {some_of(missed, most=3)}. Widen it.")
    return np.array([" ".join(m.groups("")) if m.groups() else m[0] for m in matches if m])


def _warn_of_leaks(
    listed: Listed, splits: np.ndarray, named: np.ndarray | None, copies: np.ndarray
) -> None:
    """Of groups and copies that a source's own splits, or its groups, have parted."""
    for later, earlier in (("test", "train"), ("test", "validation"), ("validation", "train")):
        is_later, is_earlier = splits == later, splits == earlier
        where = earlier.replace("train", "training")
        own = (
            [named[listed.splits == name] for name in (later, earlier)]
            if named is not None
            else [[], []]
        )
        if len(shared := np.intersect1d(*own)):
            notices.warn(
                f"{len(shared)} group(s) are in both your {where} and your {later} split, which "
                f"flatters the accuracy: {some_of(shared.tolist())}. Move each into one split."
            )
        elif len(leaked := np.flatnonzero(is_later & np.isin(copies, copies[is_earlier]))):
            twin = np.flatnonzero(is_earlier & (copies == copies[leaked[0]]))[0]
            notices.warn(
                f"{len(leaked)} of the {is_later.sum()} {later} images also occur in {where}, "
                f"perhaps changed a little, which flatters the accuracy: {listed.ids[leaked[0]]} "
                f"is {listed.ids[twin]}. Remove the duplicates; a review lists them."
            )


def _as_format_1(listed: Listed, request: Request) -> list[np.ndarray]:
    """The places of the splits that `assemble` makes, from the pixels that such a run ordered."""
    keeps_size = request.splitting == "by_size" and not request.crop
    sized = request if keeps_size else dataclasses.replace(request, image_size=None, channels=None)
    pixels = reading.read(listed, dataclasses.replace(sized, crop=False)).images
    every = Split(pixels, listed.labels)
    given = {name: every.take(listed.splits == name) for name in SPLITS if name in listed.splits}
    return [split.ids for split in assemble(listed.class_names, **given).splits.values()]
