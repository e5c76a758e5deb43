"""Finds the masks among a folder's images, by their pixels and by the image that each belongs to.

That image is the mask's twin: it has the mask's size, and its name but for a word or the suffix.
"""

import collections
import dataclasses
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from prob_psenn_tf.data.images import formats
from prob_psenn_tf.data.request import NONE
from prob_psenn_tf.data.sources.inventory import stem_of
from prob_psenn_tf.errors import InputError

_MASK_OF = re.compile(r"(.+?)[ _.-](mask|seg|segmentation|gt)([ _-]?\d+)?", re.IGNORECASE)
_SAYS_MASKS = re.compile(r"mask|seg|annot|label|truth|trimap|(?<![a-z])gt", re.IGNORECASE)
_LOOKED_AT, _MOST = 8, 0.75
_SIDE, _MOST_VALUES = 128, 32


@dataclasses.dataclass(frozen=True)
class Masks:
    """`twins` has each mask, with its image if that is known.

    Attributes:
        doubtful: Folders that hold only masks, and whose names do not say so. Each may be a class
            of drawings.
    """

    twins: dict[str, str | None] = dataclasses.field(default_factory=dict)
    doubtful: tuple[str, ...] = ()


class _Look(NamedTuple):
    """`is_picture` is more than not being flat: a thin drawing is neither."""

    size: tuple[int, int] = (0, 0)
    is_flat: bool = False
    is_picture: bool = False


def find(root: Path, images: Sequence[str], pattern: str | None) -> Masks:
    """With a `pattern`, the masks are the files whose paths it matches."""
    if pattern == NONE:
        return Masks()
    names = _Names(images)
    if pattern is not None:
        try:
            matched = set(filter(re.compile(pattern).search, images))
        except re.error as error:
            raise InputError(f"`mask_pattern` is no regular expression: {error}.") from None
        others = _Names([name for name in images if name not in matched])
        return Masks({mask: others.twin(mask) for mask in sorted(matched)})
    twins = dict(_named_as_masks(images))
    by_pixels = dict(_by_pixels(root, [name for name in images if name not in twins], names))
    twins = by_pixels | twins
    others = _Names([name for name in images if name not in twins]) if twins else names
    occupied = {posixpath.dirname(name) for name in images if name not in twins}
    emptied = {posixpath.dirname(name) for name in by_pixels} - occupied
    return Masks(
        {mask: twins[mask] or others.twin(mask) for mask in sorted(twins)},
        tuple(sorted(folder for folder in emptied if not _SAYS_MASKS.search(folder))),
    )


def images_of(masks: Sequence[str], images: Sequence[str]) -> dict[str, str | None]:
    """For masks that lie in a folder of their own, the image that each is named after."""
    names = _Names(images)
    by_path = {posixpath.splitext(image)[0]: image for image in images}
    paths = {mask: posixpath.splitext(mask)[0] for mask in masks}
    return {
        mask: by_path.get(path) or by_path.get(_MASK_OF.sub(r"\1", path)) or names.twin(mask)
        for mask, path in paths.items()
    }


def are_flat(root: Path, names: Sequence[str]) -> bool:
    """Whether these images have the pixels of masks."""
    return _mostly(lambda name: _look(root / name).is_flat, names)


def _named_as_masks(images: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """A name that says so is believed, since a mask may be soft or painted over its image."""
    by_stem = {posixpath.splitext(name)[0]: name for name in images}
    folders = {posixpath.split(posixpath.dirname(name)) for name in images}
    with_images = {above for above, own in folders if own.lower() in ("images", "image", "img")}
    for name in images:
        above, own = posixpath.split(folder := posixpath.dirname(name))
        match = _MASK_OF.fullmatch(stem_of(name))
        if twin := match and by_stem.get(posixpath.join(folder, match[1])):
            yield name, twin
        elif own.lower() in ("masks", "mask") and above in with_images:
            yield name, None


def _by_pixels(root: Path, images: list[str], every: "_Names") -> Iterator[tuple[str, str | None]]:
    """Files that are named alike are judged together, by a few of them."""
    families = collections.defaultdict(list)
    for name in images:
        if (kinship := every.kinship(name)) is not None:
            families[posixpath.dirname(name), posixpath.splitext(name)[1], kinship].append(name)
    flat = [family for family in families.values() if are_flat(root, family)]
    if not flat:
        return
    suspects = {name for family in flat for name in family}
    others = _Names([name for name in images if name not in suspects])

    def fits_its_twin(mask: str) -> bool:
        twin = others.twin(mask)
        look = _look(root / twin) if twin else _Look()
        return look.is_picture and look.size == _look(root / mask).size

    for family in flat:
        if _mostly(fits_its_twin, family):
            yield from ((mask, others.twin(mask)) for mask in family)


def _mostly(holds: Callable[[str], bool], names: Sequence[str]) -> bool:
    sample = names[:: max(1, len(names) // _LOOKED_AT)][:_LOOKED_AT]
    failures = 0
    for name in sample:
        failures += not holds(name)
        if failures > (1 - _MOST) * len(sample):
            return False
    return bool(sample)


def _look(path: Path) -> _Look:
    """A mask is black and white, or else a few values in patches, one for each kind of region."""
    try:
        with formats.opened(path) as picture:
            image, size = picture.image, picture.size
            if isinstance(image, Image.Image):
                image.draft(None, (_SIDE, _SIDE))
                image = np.asarray(image.convert("RGB"))
    except (InputError, OSError):
        return _Look()  # Reading it says what is wrong.
    step = max(1, min(image.shape[:2]) // _SIDE)
    values = np.atleast_3d(image)[::step, ::step].mean(axis=-1)
    extreme_share = np.mean((values < 24) | (values > 231)) if np.ptp(values) > 200 else 0
    level_share = np.mean(values[:, 1:] == values[:, :-1]) if values.shape[1] > 1 else 0
    has_few_values = len(np.unique(values)) <= min(_MOST_VALUES, values.size // 64 + 2)
    is_flat = bool(extreme_share > 0.97 or (has_few_values and level_share > 0.6))
    return _Look(size, is_flat, not is_flat and extreme_share < 0.9)


class _Names:
    """Knows which images are named alike."""

    def __init__(self, images: Sequence[str]) -> None:
        self.by_core: dict[str, list[str]] = collections.defaultdict(list)
        self.by_place: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
        for name in images:
            for core in _cores(name):
                self.by_core[core].append(name)
                for place in _places(name):
                    self.by_place[core, place].append(name)

    def kinship(self, name: str) -> tuple[str, bool] | None:
        """The word by which it differs from another image, and whether that is in its folder."""
        cores, folder = _cores(name), posixpath.dirname(name)
        for core, affix in cores.items():
            if len(self.by_place[core, folder]) > 1:
                return affix, True
        return next(((a, False) for core, a in cores.items() if len(self.by_core[core]) > 1), None)

    def twin(self, mask: str) -> str | None:
        """The nearest image of a like name, if only one is nearest."""
        cores = _cores(mask)
        nearby = (self.by_place.get((core, place), []) for place in _places(mask) for core in cores)
        anywhere = (self.by_core.get(core, []) for core in cores)
        return next((own[0] for own in (*nearby, *anywhere) if len(own) == 1), None)


def _cores(name: str) -> dict[str, str]:
    """A file's stem, also without its last or first words. Each comes with the words cut off."""
    stem = stem_of(name)
    cores = {stem: ""}
    for pattern in (r"(.*\d\)?)(\D+?)[ _.-]?\d*", r"(.+)([ _.-][^\W\d_]+)"):
        if (match := re.fullmatch(pattern, stem)) and re.search(r"[^\W\d_]", match[2]):
            cores.setdefault(match[1], match[2])
    if match := re.fullmatch(r"([^\W\d_]+)[ _.-]?(.*\d.*)", stem):
        cores.setdefault(match[2], match[1])
    return cores


def _places(name: str) -> list[str]:
    """Its folder, and then that path with each of its steps left out."""
    steps = name.split("/")[:-1]
    shorter = ("/".join(["*", *steps[:i], *steps[i + 1 :]]) for i in range(len(steps)))
    return list(dict.fromkeys(["/".join(steps), *shorter, "/".join(["*", *steps])]))
