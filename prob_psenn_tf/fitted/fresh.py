"""Examples to calibrate on, which must be new to the model."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from prob_psenn_tf.data import Dataset, Split, building, loading, resizing
from prob_psenn_tf.data.dataset import joined
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.request import UNSPLIT
from prob_psenn_tf.data.sources import in_memory
from prob_psenn_tf.decisions.calibration_set import UNKNOWN
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.inputs import Kind
from prob_psenn_tf.inputs.checking import class_indices, labels_from

_ROUNDED, _BY_CHANCE = 0.02, 0.05
"""A share of the usual distance between neighbours, and of the rows."""

CANNOT_TELL = (
    "A model's file cannot tell whether it trained on these examples. Open its run folder; or, if "
    "you are sure that they are new, calibrate with `unseen=True`."
)


def labelled(data: Any, groups: Any, kind: Kind, class_names: Sequence[str]) -> Split:
    """All of `data` as the model reads it, with the model's indices for labels."""
    if isinstance(data, Split):
        labels = class_indices(labels_from(class_names, data.labels)).numpy()
        own_groups = data.groups if groups is None else in_memory.group_names(groups, len(data))
        return dataclasses.replace(data, labels=labels, groups=own_groups)
    request = dataclasses.replace(kind.request(), splits=UNSPLIT)
    if isinstance(data, str | os.PathLike | Dataset) and groups is not None:
        raise InputError("`groups` is for data given in Python. Give `load_dataset` the groups.")
    if isinstance(data, str | os.PathLike):
        dataset = loading.load(data, None, request)
    elif isinstance(data, Dataset):
        is_read = not len(data.train) and data.image_shape == kind.shape
        dataset = data if is_read else resizing.as_requested(data, request)
    else:
        if isinstance(data, tuple) and not kind.has_pictures:  # Its columns are matched by name.
            data = (kind.listed(data[0]), *data[1:])
        dataset = building.build(in_memory.listed(data, groups, request.columns), request)
    indices = {name: index for index, name in enumerate(class_names)}
    known = np.array([indices.get(name, UNKNOWN) for name in dataset.class_names])
    if len(class_names) == len(known) == 1:  # Another folder of normal examples has another name.
        known[0] = 0
    if (known == UNKNOWN).all():
        raise InputError(f"The model has no class {dataset.class_names[0]!r}. Use its own names.")
    split = joined(dataset.splits.values())
    images = (
        split.images if isinstance(split.images, LazyImages) else kind.from_pixels(split.images)
    )
    return dataclasses.replace(split, images=images, labels=known[split.labels])


def comparable(examples: Any, kind: Kind) -> Split:
    """A split or bare inputs, in the form by which `Seen` knows them."""
    if isinstance(examples, Split):
        return dataclasses.replace(examples, images=_as_read(examples.images, kind))
    images = _as_read(examples, kind)
    return Split(images, np.zeros(len(images), int))


def check(examples: Any, kind: Kind, seen: Seen | None) -> None:
    """Refuses examples that trained or tuned the model, as it would look too good on them."""
    split = comparable(examples, kind)
    if seen and (marks := seen.among(split, calibrated_too=False)).any():
        raise InputError(
            f"The model has seen {marks.sum():,} of these {len(split):,} examples, or their "
            f"groups, such as {split.ids[marks][0]}. Its promises would not hold. Calibrate it on "
            "examples that were in neither its training nor its validation split."
        )


def check_not_rounded(codes: np.ndarray, kept: np.ndarray) -> None:
    """Refuses rows that are the `kept` training rows but for rounding, which no digest survives."""
    nearest = cdist(codes[:: max(1, len(codes) // 2000)], kept).min(axis=1)
    between = np.sort(cdist(kept[:: max(1, len(kept) // 200)], kept), axis=1)[:, 1]
    if (share := np.mean(nearest < _ROUNDED * np.median(between))) > _BY_CHANCE:
        raise InputError(
            f"The model has seen {share:.0%} of these rows, but for rounding. Its promises would "
            "not hold. Calibrate it on new ones."
        )


def _as_read(images: Any, kind: Kind) -> Any:
    """A dataset of small images holds their pixels, and one of photographs their files."""
    images = images if isinstance(images, LazyImages) else kind.listed(images)
    return images if isinstance(images, LazyImages) and not kind.is_drawn else np.asarray(images)
