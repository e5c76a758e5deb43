"""Which stored values are black and white. A dataset decides that once for each kind of number."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from prob_psenn_tf.errors import InputError

Range = tuple[float, float]

WHITES = {"8-bit": (1, 255), "integer": (1, 255, 65535), "float": (1, 255)}
NARROW = ((0, 1), (0, 255))
"""Ranges that a far brighter file cannot be meant for."""

_ASK = "Pass `pixel_range=(LOW, HIGH)` with the values of black and white"


@dataclasses.dataclass(frozen=True)
class Decoding:
    """What is done to a photograph's pixels. A model must go on as it was trained.

    Attributes:
        resize: Whether a backbone sees the whole photograph, or only its centre.
        colour_profiles: Whether they are applied.
        draft_jpegs: Whether a large JPEG is decoded at a fraction of its size.
    """

    resize: Literal["stretch", "centre_crop"] = "stretch"
    colour_profiles: bool = True
    draft_jpegs: bool = True


@dataclasses.dataclass(frozen=True)
class Reading:
    """How files become 0-255 pixels. A model stores that of its dataset.

    Attributes:
        ranges: For each kind of number that is settled: the kind, black and white.
        ink: Whether to prepare each image as MNIST's digits were.
        decoding: What else is done to a photograph.
    """

    ranges: tuple[tuple[str, float, float], ...] = ()
    ink: bool = False
    decoding: Decoding = Decoding()

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Reading":
        ranges = tuple((kind, low, high) for kind, low, high in stored["ranges"])
        return cls(ranges, stored["ink"], Decoding(**stored["decoding"]))

    def fixed(self, pixel_range: Sequence[float], kinds: Iterable[str]) -> "Reading":
        """8-bit pixels keep their own range beside deeper ones, and under one that bytes exceed."""
        low, high = parse(pixel_range)
        meant = sorted(set(kinds) - {"8-bit"}) or ["8-bit"] * (low >= 0 and high <= 255)
        return dataclasses.replace(self, ranges=tuple((kind, low, high) for kind in meant))

    def range_of(self, kind: str) -> Range | None:
        return next(((low, high) for name, low, high in self.ranges if name == kind), None)

    def to_uint8(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels of an unsettled kind are judged by themselves."""
        settled = self.range_of(kind := kind_of(pixels))
        if kind == "8-bit" and settled in (None, (0, 255)):
            return pixels.astype(np.uint8, copy=False)
        extremes = extremes_of(pixels[None])
        low, high = settled or usual_range(kind, [extremes])
        if kind != "8-bit" and (low, high) in NARROW and extremes.max() > 4 * high:
            raise InputError(f"its pixels reach {extremes.max():g}, and white is {high:g}. {_ASK}")
        scaled = (pixels.astype(np.float32) - low) * (255 / (high - low))
        return np.clip(np.round(scaled), 0, 255).astype(np.uint8)


def kind_of(pixels: np.ndarray) -> str:
    if pixels.dtype.kind not in "buif":
        raise InputError("the pixels are not numbers. Save them as uint8")
    if pixels.dtype in (np.uint8, bool):
        return "8-bit"
    return "float" if pixels.dtype.kind == "f" else "integer"


def extremes_of(images: np.ndarray) -> np.ndarray:
    """Each image's least and greatest value: [n, 2]."""
    flat = images.reshape(len(images), -1)
    extremes = np.stack([flat.min(axis=1), flat.max(axis=1)], axis=1).astype(float)
    if not np.isfinite(extremes).all():
        raise InputError("some pixels are NaN or infinite. Replace them, or remove those images")
    return extremes


def usual_range(kind: str, splits: Sequence[np.ndarray]) -> Range:
    """The smallest of 0-1, 0-255 and 0-65535 that holds all pixels, given each split's extremes.

    Unless the pixels are bytes, or within 0-1, they must also reach a quarter of it.
    """
    low, high = min(s.min() for s in splits), max(s.max() for s in splits)
    for white in WHITES[kind]:
        if low >= -white / 1000 and high <= white * 1.001:  # Resampled floats overshoot a little.
            if white > 1 and kind != "8-bit" and high < white / 4:
                break
            smaller = WHITES[kind][WHITES[kind].index(white) - 1]
            dim = (np.mean((s[:, 1] > 0) & (s[:, 1] <= smaller * 1.001)) for s in splits)
            if white > 1 and max(dim) > 0.25:
                raise InputError(
                    f"some images end at {smaller} and others reach {high:g}. Save all on one "
                    "scale. If they are on one, pass it as `pixel_range=(LOW, HIGH)`"
                )
            return 0, white
    raise InputError(f"the pixels run from {low:g} to {high:g}, which is no usual scale. {_ASK}")


def decide(
    splits: Iterable[tuple[str, np.ndarray]], pixel_range: Sequence[float] | None, known: Reading
) -> Reading:
    """Settles the kinds that `known` leaves open, given each split's kind and extremes."""
    by_kind: dict[str, list[np.ndarray]] = {}
    for kind, extremes in splits:
        by_kind.setdefault(kind, []).append(extremes)
    if pixel_range is not None:
        return known.fixed(pixel_range, by_kind)
    open_kinds = sorted(by_kind.keys() - {kind for kind, *_ in known.ranges})
    new = ((kind, *usual_range(kind, by_kind[kind])) for kind in open_kinds)
    ranges = (*known.ranges, *(r for r in new if r != ("8-bit", 0, 255)))
    return dataclasses.replace(known, ranges=ranges)


def parse(pixel_range: str | Sequence[float]) -> Range:
    try:
        low, high = map(
            float, pixel_range.split(",") if isinstance(pixel_range, str) else pixel_range
        )
        if np.isfinite([low, high]).all() and low < high:
            return low, high
    except (TypeError, ValueError):
        pass
    raise InputError(f"`pixel_range` must be LOW,HIGH, such as 0,4095, not {pixel_range!r}.")
