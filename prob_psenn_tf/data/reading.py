"""Reads all of a source's images at one size and on one scale, and names every bad file at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from prob_psenn_tf import progress
from prob_psenn_tf.data.images import decode, photos, scale
from prob_psenn_tf.data.images.decode import SKETCH
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.data.request import UNSPLIT, Request
from prob_psenn_tf.data.sources.listed import Listed
from prob_psenn_tf.data.storage import cache
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.machine import cores
from prob_psenn_tf.text import some_of

T = TypeVar("T")


class Read(NamedTuple):
    """`sketches` are the images at 32x32, whatever the size asked for. Vectors have none."""

    images: Any
    sketches: np.ndarray | None = None
    reading: Reading = Reading()
    side: int | None = None


def read(listed: Listed, request: Request) -> Read:
    items = listed.items
    if listed.holds_vectors:
        return Read(items)
    problems: dict[int, str] = {}
    headers = _each(decode.peek, items, problems)
    if len(problems) == len(items):
        raise _unreadable(problems)
    known = [header for header in headers if header]
    size = decode.working_size(request.image_size, (header.size for header in known))
    if not request.crop:
        depth = request.channels or max(header.channels for header in known)
        decode.check_dataset_size(len(items), size, depth)
    reading = _reading(listed, headers, request)

    lazy = photos.of(items, request.image_size, reading) if request.crop else None
    if lazy is None:
        shapes = [(SKETCH, 3), (size, request.channels)]
        results = _each(lambda item: decode.read_at(item, shapes, reading), items, problems)
    else:
        results = [[sketch] for sketch in _sketches(lazy, problems)]
    if problems:
        raise _unreadable(problems)
    small_ones, *pixels = zip(*results, strict=True)
    if np.ptp(sketches := np.stack(small_ones)) <= 2 and request.splits != UNSPLIT:
        raise InputError(
            "All the training images came out blank. If their values fill only a part of their "
            "type's range, pass `pixel_range=(LOW, HIGH)`."
        )
    if lazy is not None:
        return Read(lazy, sketches, reading)
    shape = (*size, max(image.shape[-1] for image in pixels[0]))
    side = None if request.fixes_pixels else int(np.median([max(header.size) for header in known]))
    return Read(np.stack([np.broadcast_to(x, shape) for x in pixels[0]]), sketches, reading, side)


def _sketches(lazy: Any, problems: dict[int, str]) -> list[Any]:
    """Of photographs. Files that the cache lacks are decoded on every core."""
    frame, items = lazy.read, lazy.sources
    if not isinstance(lazy, photos.PhotoFiles):
        return _each(frame.sketch, items, problems)
    readable = {path: index for index, path in enumerate(items) if index not in problems}

    def sketch(path: Path) -> np.ndarray | None:
        try:
            return frame.sketch(path)
        except InputError as error:
            problems[readable[path]] = str(error)
            return None

    with (
        cache.opened(f"sketch {frame.reading}") as kept,
        ThreadPoolExecutor(cores()) as pool,
        progress.bar(len(readable), "Reading") as bar,
    ):
        found = kept.arrays(
            list(readable), lambda paths: list(pool.map(sketch, paths)), 64, bar.update
        )
    return list(map(dict(zip(readable, found, strict=True)).get, items))


def _each(
    function: Callable[[Any], T], items: Sequence[Any], problems: dict[int, str]
) -> list[Any]:
    results: list[T | None] = []
    with progress.bar(len(items), "Reading") as bar:
        for index, item in enumerate(items):
            results.append(None)
            try:
                results[-1] = None if index in problems else function(item)
            except InputError as error:
                problems[index] = str(error)
            except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
                problems[index] = f"Cannot use {item}: {error.strerror}."
            bar.update()
    return results


def _unreadable(problems: dict[int, str]) -> InputError:
    lines = list(dict.fromkeys(problems[index] for index in sorted(problems)))
    count = [f"{len(lines)} files cannot be read."] if len(lines) > 1 else []
    return InputError(some_of([*count, *lines], "\n  ", 200))


def _reading(listed: Listed, headers: list[decode.Header | None], request: Request) -> Reading:
    extremes: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for split, header in zip(listed.splits, headers, strict=True):
        if header and header.extremes:
            extremes.setdefault((header.kind, split), []).append(header.extremes)
    kinds = [(kind, np.array(own)) for (kind, _), own in extremes.items()]
    return scale.decide(kinds, request.pixel_range, request.reading)
