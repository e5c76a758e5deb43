"""Loads a folder of class folders, with or without train, val and test folders above them."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from prob_psenn_tf import progress
from prob_psenn_tf.data import cache, images, layout, scale
from prob_psenn_tf.data.dataset import Dataset, Split, assemble, unsplit
from prob_psenn_tf.data.request import Request
from prob_psenn_tf.errors import InputError


def load_folder(root: Path, request: Request) -> Dataset:
    listing = layout.listing(root)
    if request.splitting != "none":
        _check(root, listing)
    names = sorted({name for split in listing.values() for name in split}, key=layout.natural_order)
    files = {
        split: {path: label for label, name in enumerate(names) for path in classes.get(name, [])}
        for split, classes in listing.items()
    }
    used = {path for labels in files.values() for path in labels}
    if not used:
        raise InputError(f"{root} has no class folder with images. Give it one for each class.")
    if skipped := [path for path in layout.walk(root) if path not in used]:
        warnings.warn(
            f"Skipped {len(skipped)} file(s) that are not images in a class folder, such as "
            f"{skipped[0]}.",
            stacklevel=1,
        )

    headers = {path: images.peek(path) for path in sorted(used)}
    usual = images.working_size(None, (header.size for header in headers.values())), None
    wanted: tuple[images.Size, int | None] = usual
    if not request.crop:
        wanted = images.working_size(request.image_size or usual[0], []), request.channels
    depth = max(header.channels for header in headers.values())
    images.check_dataset_size(len(used), wanted[0], wanted[1] or depth)
    reading = _reading(root, files, headers, request)

    def read(size: images.Size, channels: int | None) -> dict[str, np.ndarray]:
        pixels = _read(list(headers), size, channels, reading, request.crop)
        shape = (*size, max(image.shape[-1] for image in pixels))
        return {
            _id(p, root): np.broadcast_to(x, shape) for p, x in zip(headers, pixels, strict=True)
        }

    first = usual if request.splitting == "usual" else wanted
    pixels, splits = read(*first), {}
    for split, labels in files.items():
        if ids := [_id(path, root) for path in labels]:
            stack = np.stack([pixels.pop(name) for name in ids])
            splits[split] = Split(stack, np.array(list(labels.values())), np.array(ids))
    data = (
        unsplit(names, splits.values())
        if request.splitting == "none"
        else assemble(names, **splits)
    )
    if first != wanted:
        pixels = read(*wanted)
        data = data.with_images(lambda split: np.stack([pixels.pop(name) for name in split.ids]))
    return dataclasses.replace(data, root=root.absolute(), reading=reading)


def _id(path: Path, root: Path) -> str:
    return path.relative_to(root).as_posix()


def _reading(
    root: Path,
    files: Mapping[str, Mapping[Path, int]],
    headers: Mapping[Path, images.Header],
    request: Request,
) -> scale.Reading:
    groups = [
        (kind, np.array(extremes))
        for paths in files.values()
        for kind in ("integer", "float")
        if (extremes := [headers[path].extremes for path in paths if headers[path].kind == kind])
    ]
    try:
        return scale.decide(groups, request.pixel_range, request.reading)
    except InputError as error:
        raise InputError(f"Cannot use {root}: {str(error).rstrip('.')}.") from None


def _read(
    paths: Sequence[Path],
    size: images.Size,
    channels: int | None,
    reading: scale.Reading,
    cached: bool,
) -> list[np.ndarray]:
    """With `cached`, a file is decoded only the first time that its content is seen."""

    def read(batch: Sequence[Path]) -> list[np.ndarray]:
        return [images.read(path, size, channels, reading) for path in batch]

    if cached:
        return cache.computed(f"pixels {size} {channels} {reading}", paths, read, "Reading", 64)
    pixels = []
    with progress.bar(len(paths), "Reading") as bar:
        for path in paths:
            pixels += read([path])
            bar.update()
    return pixels


def _check(root: Path, listing: layout.Listing) -> None:
    train = listing["train"]
    if len(train) < 2:
        found = f"only one class folder, {next(iter(train))!r}" if train else "no class folders"
        raise InputError(f"{root} has {found}. Give it one folder of images for each class.")
    for name, paths in train.items():
        if not paths:
            raise InputError(f"Class {name!r} in {root} has no images. Add some, or remove it.")
    for split, classes in listing.items():
        if not any(classes.values()):
            raise InputError(f"The {split} folder of {root} has no class with images. Remove it.")
        for name in classes.keys() - train.keys():
            raise InputError(
                f"Class {name!r} is in the {split} folder of {root} but not in the train folder. "
                "Rename or remove it."
            )
