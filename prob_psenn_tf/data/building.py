"""Reads a source's examples, finds their groups and splits them."""

import dataclasses
import re
from pathlib import Path

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.data import reading
from prob_psenn_tf.data.dataset import SPLITS, Dataset, Split
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.data.sources import normal
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.data.splits import copies, grouping
from prob_psenn_tf.data.splits.dividing import divide
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import some_of


def build(listed: Listed, request: Request) -> Dataset:
    listed, is_one_class = normal.first(listed, request.columns.normal, "train" in request.splits)
    if is_one_class and not (request.columns.normal or request.known_classes):
        normal.warn(listed.class_names[0])
    read = reading.read(listed, request)
    are_joined = request.conventions.joins_copies
    if read.sketches is None and are_joined:
        keys = grouping.keys_of_vectors(listed.items)
    else:
        keys = copies.digests(listed.items if read.sketches is None else read.sketches)
    order = np.lexsort((listed.labels, keys))  # So that neither names nor order matter.
    originals = grouping.originals_of(read.sketches, keys, order)
    if read.sketches is None and are_joined:
        originals = grouping.with_near_copies(originals, listed.items, listed.labels)
    groups = grouping.of_copies(originals, listed.ids, keys)
    if (named := named_groups(listed, request.columns.group_pattern)) is not None:
        groups = grouping.joined(named, groups) if are_joined else named
    every = Split(read.images, listed.labels.astype(np.int32), listed.ids, groups, keys)

    if "train" not in request.splits:
        places = [order[:0], order[:0], order]
    elif request.conventions.split_by == "groups":
        is_other = is_one_class & (listed.labels[order] > 0)  # These are only ever tested.
        rows, names = order[~is_other], listed.class_names[: 1 if is_one_class else None]
        examples = Split(rows, listed.labels[rows], rows, groups[rows], rows)
        places = _places(dataclasses.replace(listed, class_names=names), request, examples)
        places[-1] = np.append(places[-1], order[is_other])
        homes = np.repeat(SPLITS, list(map(len, places)))[np.argsort(np.concatenate(places))]
        _warn_of_leaks(listed, homes, named, originals)
    else:
        every = Split(every.images, every.labels, every.ids)
        places = _places(listed, request, Split(_ordering_pixels(listed, request), listed.labels))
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
        account=listed.account,
        masks=listed.masks,
    )


def _places(listed: Listed, request: Request, examples: Split) -> list[np.ndarray]:
    """The rows of `listed` that go to each split. The ids of `examples` are those rows."""
    homes = listed.splits[examples.ids]
    own = {
        name: examples.take(homes == name) for name in SPLITS if name == "train" or name in homes
    }
    return [split.ids for split in divide(listed.class_names, own, request.splits).values()]


def _ordering_pixels(listed: Listed, request: Request) -> np.ndarray:
    if request.conventions.split_by == "pixels" or request.crop:
        request = dataclasses.replace(request, image_size=None, channels=None, crop=False)
    return reading.read(listed, request).images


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
    listed: Listed, splits: np.ndarray, named: np.ndarray | None, originals: np.ndarray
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
        elif len(leaked := np.flatnonzero(is_later & np.isin(originals, originals[is_earlier]))):
            twin = np.flatnonzero(is_earlier & (originals == originals[leaked[0]]))[0]
            notices.warn(
                f"{len(leaked)} of the {is_later.sum()} {later} images also occur in {where}, "
                f"perhaps changed a little, which flatters the accuracy: {listed.ids[leaked[0]]} "
                f"is {listed.ids[twin]}. Remove the duplicates; a review lists them."
            )
