"""A dataset in memory, and the splitting that does not depend on how it was loaded."""

import dataclasses
import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from prob_psenn_tf.data.lazy import LazyImages
from prob_psenn_tf.data.scale import Reading
from prob_psenn_tf.errors import InputError

VALIDATION_SHARE = 0.1
"""Of the images that are not for testing: 6,000 of MNIST's 60,000, as in the paper."""

TEST_SHARE = 0.2
"""Of all images, when the source has no test split."""


@dataclasses.dataclass(frozen=True, eq=False)
class Split:
    """[n, H, W, C] uint8 images and their [n] class indices.

    Each image has an id: its path within the dataset's folder, or else its index in the source.
    `images` may instead be `LazyImages`, or [n, F] float32 embeddings.
    """

    images: Any
    labels: np.ndarray
    ids: Any = None

    def __post_init__(self) -> None:
        if self.ids is None:
            object.__setattr__(self, "ids", np.arange(len(self)))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, selection: np.ndarray | slice) -> "Split":
        return Split(self.images[selection], self.labels[selection], self.ids[selection])


class Mark(NamedTuple):
    """A correction: an image's id and split, and its right class, or `None` to drop it."""

    file: str
    split: str
    label: str | None


@dataclasses.dataclass(frozen=True, eq=False)
class Dataset:
    """Three splits, and the name of each class index.

    `name` is what `load_dataset` was given, and `root` the folder that the ids are paths in.
    `corrections` are those that have been applied.
    """

    train: Split
    validation: Split
    test: Split
    class_names: tuple[str, ...]
    name: str | None = None
    root: Path | None = None
    reading: Reading = Reading()
    corrections: tuple[Mark, ...] = ()

    @property
    def splits(self) -> dict[str, Split]:
        return {"train": self.train, "validation": self.validation, "test": self.test}

    @property
    def holds_vectors(self) -> bool:
        return len(self.image_shape) == 1

    def with_images(self, images: Callable[[Split], Any]) -> "Dataset":
        """The same splits, each with `images(split)` for its images."""
        train, validation, test = (
            Split(images(split), split.labels, split.ids)
            for split in (self.train, self.validation, self.test)
        )
        return dataclasses.replace(self, train=train, validation=validation, test=test)

    @property
    def image_shape(self) -> tuple[int, ...]:
        return self.train.images.shape[1:]

    def fingerprint(self) -> str:
        """A digest that differs whenever a pixel, a label, a class name or a split does."""
        digest = hashlib.sha256("\0".join(self.class_names).encode(errors="surrogateescape"))
        for split in (self.train, self.validation, self.test):
            digest.update(str(split.images.shape).encode())
            if isinstance(split.images, LazyImages):
                digest.update(split.images.digest())
            else:
                digest.update(np.ascontiguousarray(split.images).data)
            digest.update(split.labels.astype("<i4").data)
        return digest.hexdigest()[:16]


def assemble(
    class_names: Sequence[str],
    train: Split,
    validation: Split | None = None,
    test: Split | None = None,
) -> Dataset:
    """Puts each split in canonical order, and takes the missing ones out of `train`."""
    needed = 1 + (validation is None) + (test is None)
    counts = np.bincount(train.labels, minlength=len(class_names))
    if counts.min() < needed:
        smallest = class_names[int(counts.argmin())]
        raise InputError(
            f"Class {smallest!r} has too few training images: {counts.min()}, "
            f"and splitting needs {needed}. Add images, or remove the class."
        )
    train = _canonical(train)
    train, test = _hold_out(train, TEST_SHARE) if test is None else (train, _canonical(test))
    if validation is None:
        train, validation = _hold_out(train, VALIDATION_SHARE)
    else:
        validation = _canonical(validation)
    return Dataset(train, validation, test, tuple(class_names))


def unsplit(class_names: Sequence[str], splits: Iterable[Split]) -> Dataset:
    """All the images as the test split."""
    every = joined(splits)
    return Dataset(every.take(slice(0)), every.take(slice(0)), every, tuple(class_names))


def joined(splits: Iterable[Split]) -> Split:
    """One after the other. Lazy images stay unread."""
    images, labels, ids = zip(*((s.images, s.labels, s.ids) for s in splits), strict=True)
    every: Any
    if isinstance(images[0], LazyImages):
        every = dataclasses.replace(images[0], sources=[x for one in images for x in one.sources])
    else:
        every = np.concatenate(images)
    return Split(every, np.concatenate(labels), np.concatenate(ids))


def _contents(images: np.ndarray) -> np.ndarray:
    """Views each image as one value that can be sorted and compared: [n]."""
    rows = np.ascontiguousarray(images).reshape(len(images), -1)
    return rows.view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]


def _canonical(split: Split) -> Split:
    """Orders by content, then shuffles with a fixed seed, so that any prefix is a fair sample."""
    order = np.argsort(_contents(split.images), kind="stable")
    order = order[np.argsort(split.labels[order], kind="stable")]
    # NumPy promises never to change RandomState's stream, unlike Generator's.
    order = order[np.random.RandomState(0).permutation(len(order))]
    return Split(split.images[order], split.labels[order].astype(np.int32), split.ids[order])


def _hold_out(split: Split, share: float) -> tuple[Split, Split]:
    """Sets aside the first `share` of each class, and at least one image of it."""
    boundaries = np.round(np.cumsum(np.bincount(split.labels)) * share).astype(int)
    held = np.zeros(len(split), bool)
    for label, quota in enumerate(np.diff(boundaries, prepend=0)):
        held[np.flatnonzero(split.labels == label)[: max(quota, 1)]] = True
    return split.take(~held), split.take(held)
