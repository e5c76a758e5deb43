"""Regions: where in an image a person would look to tell its class.

A split's `regions` are [n, SIDE, SIDE] bytes. Each says how much of that cell of the image is
marked, from 0 to 255, and an image without a region has zeros.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from prob_psenn_tf import notices
from prob_psenn_tf.data import account, naming
from prob_psenn_tf.data.dataset import Dataset, Split
from prob_psenn_tf.data.images import decode
from prob_psenn_tf.data.regions import boxes, coverage
from prob_psenn_tf.data.regions.coverage import SIDE, EmptyRegionError, MisfitError
from prob_psenn_tf.data.request import NONE
from prob_psenn_tf.data.sources import inventory, masks
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.machine import cores
from prob_psenn_tf.text import some_of

_MISREAD = 0.2
"""If more than this share of a table's boxes do not fit their images, none is trusted."""


@dataclasses.dataclass(frozen=True)
class _Region:
    """What messages call it, its image, and its coverage given that image's source.

    Either function raises `LookupError` with the reason why it cannot be used.
    """

    name: str
    image: Callable[[naming.Names], naming.Named]
    coverage: Callable[[Any], np.ndarray]


def attached(data: Dataset, source: str | None) -> Dataset:
    """With the regions of `source`, and those among the corrections.

    `source` is a folder of masks, a table of boxes or "none". By default it is the masks that lie
    beside the images.
    """
    if source in (None, NONE) and not (data.masks or data.corrections):
        return data
    whole = {name: data.uncorrected(name).split for name in data.splits}
    names = naming.Names(whole)
    given = list(_given(data, source, names))
    if not (every := [*given, *_corrections(data)]):
        return data
    if data.holds_vectors:
        raise InputError("Embeddings have no places, so they take no regions. Leave those out.")

    def read(region: _Region) -> tuple[naming.Named, np.ndarray] | LookupError:
        try:
            image = region.image(names)
            own = naming.source_of(data.root, whole[image.split], image.row)
            return image, region.coverage(own)
        except LookupError as error:
            return error

    found: dict[tuple[str, str], np.ndarray] = {}
    empty, unusable, misfits = [], [], list[str]()
    with ThreadPoolExecutor(cores()) as pool:
        for region, result in zip(every, pool.map(read, every), strict=True):
            if isinstance(result, EmptyRegionError):
                empty.append(region.name)
            elif isinstance(result, LookupError):
                unusable.append(f"{region.name}, as {result}")
                misfits += unusable[-1:] * isinstance(result, MisfitError)
            else:
                (file, split, _), cells = result
                found[split, file] = np.maximum(found.get((split, file), 0), cells)
    if len(misfits) > max(2, _MISREAD * len(given)):
        raise InputError(
            f"{len(misfits):,} of the {len(given):,} boxes of {source} do not fit their images, so "
            f"the others may be misread too. One is {misfits[0]}. If the boxes are a corner and a "
            "size, title four columns x, y, width and height. If they were drawn on resized "
            "images, give those sizes as image_width and image_height."
        )
    if source not in (None, NONE) and not found:
        cause = f"One is {unusable[0]}" if unusable else "They are all empty"
        raise InputError(f"No region of {source} can be used. {cause}. Check `regions`.")
    if unusable:
        notices.warn(f"Left out {len(unusable):,} region(s): {some_of(unusable, '; ', 3)}.")
    origin = "your corrections" if not given else source or "the masks beside them"
    entries = (
        *account.used(f"image(s) with a region to look at, from {origin}", [f for _, f in found]),
        *account.left_out("empty region(s)", empty, False),
    )
    data = _holding(data, found) if found else data
    return dataclasses.replace(data, account=(*data.account, *entries))


def _holding(data: Dataset, found: dict[tuple[str, str], np.ndarray]) -> Dataset:
    def marked(name: str, split: Split) -> Split:
        cells = np.zeros((len(split), SIDE, SIDE), np.uint8)
        for row, file in enumerate(split.ids):
            cells[row] = found.get((name, str(file)), 0)
        return dataclasses.replace(split, regions=cells)

    train, validation, test = (marked(*pair) for pair in data.splits.items())
    originals = {name: marked(name, split) for name, split in data.originals.items()}
    return dataclasses.replace(
        data, train=train, validation=validation, test=test, originals=originals
    )


def _given(data: Dataset, source: str | None, names: naming.Names) -> Iterator[_Region]:
    if source is None and data.root:
        for file, own in data.masks.items():
            yield from (_of_mask(data.root, mask, file) for mask in own)
    if source is None or source == NONE:
        return
    path = Path(source).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no {source}. Give `regions` masks or a table of boxes.")
    if path.is_dir():
        if not (found := inventory.of(path).images):
            raise InputError(
                f"{source} holds no masks, and a file of boxes for each image is not read. Give "
                "`regions` masks, or one CSV with a row for each box."
            )
        files = [str(file) for name in data.splits for file in data.uncorrected(name).split.ids]
        yield from (_of_mask(path, *pair) for pair in masks.images_of(found, files).items())
        return
    for box in boxes.read(path, names.has):
        image = functools.partial(naming.Names.loosely, file=box.file, split=box.split)
        cells = functools.partial(_of_row, box)
        yield _Region(f"line {box.line} of {source}", image, cells)


def _of_row(box: boxes.Row, image: Any) -> np.ndarray:
    return coverage.of_box(box.corners(size := decode.peek(image).size), size)


def _of_corners(corners: Sequence[float], image: Any) -> np.ndarray:
    return coverage.of_box(corners, decode.peek(image).size)


def _of_mask(folder: Path, mask: str, file: str | None) -> _Region:
    def image(names: naming.Names) -> naming.Named:
        if file is None:
            raise LookupError("no one image of the dataset has its name")
        return names.exactly(file)

    return _Region(mask, image, functools.partial(coverage.of_mask, folder / mask))


def _corrections(data: Dataset) -> Iterator[_Region]:
    for mark in (mark for mark in data.corrections if mark.is_region):
        image = functools.partial(naming.Names.exactly, file=mark.file, split=mark.split)
        cells = functools.partial(_of_corners, mark.box or ())
        yield _Region(f"a correction of {mark.file}", image, cells)
