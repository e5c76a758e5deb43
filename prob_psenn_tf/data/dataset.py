"""A dataset in memory: three splits of labelled examples."""

import dataclasses
import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from prob_psenn_tf.data.account import Account
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.overlays import Overlay
from prob_psenn_tf.data.images.scale import Reading

SPLITS = ("train", "validation", "test")


@dataclasses.dataclass(frozen=True, eq=False)
class Split:
    """[n, H, W, C] uint8 images and their [n] class indices.

    Each image has an id: its path within the dataset's folder, or else its index in the source.
    `images` may instead be `LazyImages`, or [n, F] embeddings. Examples with equal `groups`
    show the same thing, and stay in one split. `keys` are digests of the examples' content.
    `regions` say where to look in each image, as `data.regions` lays them out.

    Examples:
        >>> len(pp.data.Split(images, labels).take(slice(3)))
        3
    """

    images: Any
    labels: np.ndarray
    ids: Any = None
    groups: Any = None
    keys: Any = None
    regions: Any = None

    def __post_init__(self) -> None:
        for name in ("ids", "groups"):
            given = getattr(self, name)
            object.__setattr__(
                self, name, np.arange(len(self)) if given is None else np.asarray(given)
            )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_grouped(self) -> bool:
        return self.keys is not None or len(np.unique(self.groups)) < len(self)

    def take(self, selection: np.ndarray | slice) -> "Split":
        """Returns some of its examples.

        Args:
            selection: Indices, a boolean for each example, or a slice.
        """
        columns: list[Any] = [None if x is None else x[selection] for x in vars(self).values()]
        return Split(*columns)


class Uncorrected(NamedTuple):
    """Examples with their labels as they came, and the labels to train on: -1 for a dropped one."""

    split: Split
    corrections: np.ndarray

    def take(self, selection: np.ndarray) -> "Uncorrected":
        return Uncorrected(self.split.take(selection), self.corrections[selection])

    def corrected(self) -> Split:
        relabelled = dataclasses.replace(self.split, labels=self.corrections)
        return (
            relabelled.take(self.corrections >= 0) if (self.corrections < 0).any() else relabelled
        )


class Mark(NamedTuple):
    """A correction: an image's id and split, and its right class, or `None` to drop it.

    With a `box`, the image stays as it is, and what lies in that box is to be ignored. If it
    `is_region`, that box is where to look instead.
    """

    file: str
    split: str
    label: str | None
    box: Sequence[int] | None = None
    is_region: bool = False


@dataclasses.dataclass(frozen=True, eq=False)
class Dataset:
    """Three splits, and the name of each class index.

    `name` is what `load_dataset` was given, and `root` the folder that the ids are paths in.
    `corrections` are those that have been applied, and `overlays` what they say to ignore.
    `originals` has, for each split, the examples that they relabelled or dropped, as they were.
    `side` is the longer side that its images usually have, unless they were asked for small.
    `account` says what became of each of its source's files. `masks` has, for the id of each
    image that has any, its masks as paths from `root`.

    Examples:
        >>> list(digits.splits), digits.image_shape
        (['train', 'validation', 'test'], (28, 28, 1))
    """

    train: Split
    validation: Split
    test: Split
    class_names: tuple[str, ...]
    name: str | None = None
    root: Path | None = None
    reading: Reading = Reading()
    corrections: tuple[Mark, ...] = ()
    side: int | None = None
    overlays: tuple[Overlay, ...] = ()
    column_names: tuple[str, ...] = ()
    originals: Mapping[str, Split] = dataclasses.field(default_factory=dict)
    account: Account = ()
    masks: Mapping[str, tuple[str, ...]] = dataclasses.field(default_factory=dict)

    @property
    def splits(self) -> dict[str, Split]:
        return {"train": self.train, "validation": self.validation, "test": self.test}

    @property
    def holds_vectors(self) -> bool:
        return len(self.image_shape) == 1

    @property
    def is_one_class(self) -> bool:
        """Whether only the first class has training examples. It is then what is normal."""
        return len(self.train) > 0 and not self.train.labels.any()

    def with_images(self, images: Callable[[Split], Any]) -> "Dataset":
        """The same splits, each with `images(split)` for its images."""
        train, validation, test = (
            dataclasses.replace(split, images=images(split))
            for split in (self.train, self.validation, self.test)
        )
        originals = {
            name: dataclasses.replace(split, images=images(split))
            for name, split in self.originals.items()
        }
        return dataclasses.replace(
            self, train=train, validation=validation, test=test, originals=originals
        )

    def uncorrected(self, name: str) -> "Uncorrected":
        """A split with the examples and the labels that it came with."""
        split, originals = self.splits[name], self.originals.get(name)
        if originals is None:
            return Uncorrected(split, split.labels)
        dropped = originals.take(~np.isin(originals.ids, split.ids))
        whole = joined([split, dropped])
        before = dict(zip(originals.ids.tolist(), originals.labels.tolist(), strict=True))
        labels = np.array(list(map(before.get, whole.ids.tolist(), whole.labels)), np.int32)
        corrections = np.append(split.labels, np.full(len(dropped), -1, np.int32))
        return Uncorrected(dataclasses.replace(whole, labels=labels), corrections)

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
            if split.is_grouped:
                digest.update(np.unique(split.groups, return_inverse=True)[1].astype("<i4").data)
            if split.regions is not None:
                digest.update(split.regions.tobytes())
        digest.update("".join(overlay.fingerprint() for overlay in self.overlays).encode())
        return digest.hexdigest()[:16]


def unsplit(class_names: Sequence[str], splits: Iterable[Split]) -> Dataset:
    """All the images as the test split."""
    every = joined(splits)
    every = every if every.keys is not None else dataclasses.replace(every, groups=None)
    return Dataset(every.take(slice(0)), every.take(slice(0)), every, tuple(class_names))


def joined(splits: Iterable[Split]) -> Split:
    """One after the other. Lazy images stay unread."""
    images, *columns = zip(*(vars(split).values() for split in splits), strict=True)
    every: Any
    if isinstance(images[0], LazyImages):
        every = dataclasses.replace(images[0], sources=[x for one in images for x in one.sources])
    else:
        every = np.concatenate(images)
    others: list[Any] = [None if c[0] is None else np.concatenate(c) for c in columns]
    return Split(every, *others)
