"""All that a model has fitted since its weights last changed, in one entry for each type."""

import dataclasses
import itertools
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.distances import Distances
from prob_psenn_tf.fitted.examples import Examples, Grounding
from prob_psenn_tf.fitted.fidelity import Fidelity
from prob_psenn_tf.fitted.novelty import Novelty
from prob_psenn_tf.fitted.part_statistics import PartLocations, PartStatistics
from prob_psenn_tf.fitted.region_hits import RegionHits
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.fitted.shortcuts import Shortcuts

T = TypeVar("T")

_PICTURES = (Examples, PartLocations, Grounding)
"""The entries that hold the training examples which explanations show."""

ELSEWHERE = (
    "This model's file holds no training pictures. They are in examples.npz in its run folder: "
    "open that folder, with --checkpoint=RUN or prob_psenn_tf.load(RUN)."
)


class NotFittedError(RuntimeError, InputError):
    """Something that is needed has not been fitted since the weights last changed."""


@dataclasses.dataclass(frozen=True, eq=False)
class Fitted:
    """Each entry is a dataclass of arrays, or `None`. All but `seen` go stale together.

    Attributes:
        checksum: Of the weights that the entries are for.
        outdated: The types that were fitted for earlier weights, and not again.
        left_out: The types that the model had, and its file did not hold.
    """

    distances: Distances | None = None
    novelty: Novelty | None = None
    calibration: CalibrationSet | None = None
    part_statistics: PartStatistics | None = None
    part_locations: PartLocations | None = None
    region_hits: RegionHits | None = None
    shortcuts: Shortcuts | None = None
    fidelity: Fidelity | None = None
    examples: Examples | None = None
    grounding: Grounding | None = None
    seen: Seen | None = None
    checksum: int | None = None
    outdated: frozenset[type] = frozenset()
    left_out: frozenset[type] = frozenset()

    def get(self, kind: type[T]) -> T | None:
        return getattr(self, NAMES[kind])

    @property
    def entries(self) -> list[Any]:
        return [entry for kind in NAMES if (entry := self.get(kind))]

    @property
    def personal(self) -> list[Any]:
        """The entries that tell of single examples or groups, which a run folder keeps."""
        return [x for x in self.entries if isinstance(x, (*_PICTURES, Seen, CalibrationSet))]

    @property
    def lacks_pictures(self) -> bool:
        """Whether the model had training examples to show, and its file did not hold them."""
        return not self.left_out.isdisjoint(_PICTURES)

    def adding(self, checksum: int, *entries: Any) -> "Fitted":
        """With `entries`, for the weights of `checksum`. Any for others become outdated."""
        kept, new = self, set(map(type, entries))
        if checksum != self.checksum:
            had = self.outdated | self.left_out | set(map(type, self.entries))
            kept = Fitted(seen=self.seen, outdated=had - {Seen}, left_out=self.left_out & {Seen})
        return dataclasses.replace(
            kept,
            checksum=checksum,
            outdated=kept.outdated - new,
            left_out=kept.left_out - new,
            **{NAMES[type(entry)]: entry for entry in entries},
        )

    def shareable(self) -> "Fitted":
        """Without anything that belongs to one example or group."""
        dropped = set(map(type, self.personal)) - {CalibrationSet}
        emptied: dict[str, Any] = {NAMES[kind]: None for kind in dropped}
        calibration = self.calibration and self.calibration.anonymous()
        return dataclasses.replace(
            self, calibration=calibration, left_out=self.left_out | dropped, **emptied
        )

    def arrays(self) -> dict[str, np.ndarray]:
        """As `from_arrays` takes them."""
        arrays = dict(
            _stored(f"{NAMES[type(entry)]}.{field.name}", np.asarray(getattr(entry, field.name)))
            for entry in self.entries
            for field in dataclasses.fields(entry)
        )
        for note in _NOTES:
            arrays |= {f"{note}.{NAMES[kind]}": np.ones(1) for kind in getattr(self, note)}
        return arrays | ({} if self.checksum is None else {"checksum": np.array([self.checksum])})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Fitted":
        arrays = dict(itertools.starmap(_restored, arrays.items()))

        def under(prefix: str) -> dict[str, Any]:
            keys = (key for key in arrays if key.startswith(f"{prefix}."))
            return {key.partition(".")[2]: arrays[key][()] for key in keys}

        fields: dict[str, Any] = {n: kind(**under(n)) for kind, n in NAMES.items() if under(n)}
        for note in _NOTES:
            fields[note] = frozenset(kind for kind, name in NAMES.items() if name in under(note))
        return cls(**fields, checksum=int(arrays["checksum"][0]) if "checksum" in arrays else None)


def _stored(name: str, array: np.ndarray) -> tuple[str, np.ndarray]:
    """Keras stores only numbers, so each byte string becomes a row of them."""
    if array.dtype.kind != "S":
        return name, array
    return name + _TEXT, np.ascontiguousarray(array).view(np.uint8).reshape(-1, array.itemsize)


def _restored(name: str, array: np.ndarray) -> tuple[str, np.ndarray]:
    if not name.endswith(_TEXT):
        return name, array
    return name.removesuffix(_TEXT), array.ravel().view(f"S{array.shape[1]}")


_TEXT = ".text"
_NOTES = ("outdated", "left_out")

NAMES: dict[type, str] = {
    typing.get_args(field.type)[0]: field.name
    for field in dataclasses.fields(Fitted)
    if field.name not in ("checksum", *_NOTES)
}
"""What each type of entry is called, in `Fitted` and in a file."""
