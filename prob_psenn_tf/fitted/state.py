"""All that a model has fitted since its weights last changed."""

import dataclasses
import typing
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.distances import Distances
from prob_psenn_tf.fitted.examples import Examples, Grounding
from prob_psenn_tf.fitted.fidelity import Fidelity
from prob_psenn_tf.fitted.novelty import Novelty
from prob_psenn_tf.fitted.part_statistics import PartLocations, PartStatistics
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.fitted.trials import Trials

PICTURES = ("examples", "part_locations", "grounding")
"""The parts that hold the training examples which explanations show."""

PERSONAL = (*PICTURES, "seen", "trials")
"""Those that tell of single examples or groups. A run folder keeps them beside its model."""

ELSEWHERE = (
    "This model's file holds no training pictures. They are in examples.npz in its run folder: "
    "open that folder, with --checkpoint=RUN or prob_psenn_tf.load(RUN)."
)


class NotFittedError(RuntimeError, InputError):
    """A part that is needed has not been fitted since the weights last changed."""


@dataclasses.dataclass(frozen=True, eq=False)
class Fitted:
    """Each part is a dataclass of arrays, or `None`.

    Attributes:
        checksum: Of the weights that the parts are for.
        outdated: The parts that were fitted for earlier weights, and not again.
        left_out: The parts that the model had, and its file did not hold.
    """

    distances: Distances | None = None
    novelty: Novelty | None = None
    trials: Trials | None = None
    part_statistics: PartStatistics | None = None
    part_locations: PartLocations | None = None
    fidelity: Fidelity | None = None
    examples: Examples | None = None
    grounding: Grounding | None = None
    seen: Seen | None = None
    checksum: int | None = None
    outdated: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """Of the parts that depend on the weights."""
        return [name for name in _PARTS if getattr(self, name) and name != "seen"]

    def adding(self, checksum: int, **parts: Any) -> "Fitted":
        """With `parts`, which are for the weights of `checksum`. Any for others become outdated."""
        kept = self
        if checksum != self.checksum:
            lost = tuple(n for n in (*self.outdated, *self.names, *self.left_out) if n != "seen")
            elsewhere = tuple(name for name in self.left_out if name == "seen")
            kept = Fitted(seen=self.seen, outdated=lost, left_out=elsewhere)
        outdated, left_out = (
            tuple(name for name in names if name not in parts)
            for names in (kept.outdated, kept.left_out)
        )
        return dataclasses.replace(
            kept, checksum=checksum, outdated=outdated, left_out=left_out, **parts
        )

    def shareable(self) -> "Fitted":
        """Without anything that belongs to one example or group."""
        dropped: dict[str, Any] = {n: None for n in (*PICTURES, "seen") if getattr(self, n)}
        novelty = self.novelty
        return dataclasses.replace(
            self,
            novelty=novelty and dataclasses.replace(novelty, held_out=np.sort(novelty.held_out)),
            trials=self.trials and self.trials.anonymous(),
            left_out=(*self.left_out, *dropped),
            **dropped,
        )

    @property
    def personal(self) -> dict[str, Any]:
        """Those that it has of the `PERSONAL` parts."""
        return {name: part for name in PERSONAL if (part := getattr(self, name))}

    @property
    def lacks_pictures(self) -> bool:
        """Whether the model had training examples to show, and its file did not hold them."""
        return bool(set(self.left_out) & set(PICTURES))

    def arrays(self, names: Collection[str] | None = None) -> dict[str, np.ndarray]:
        """The parts, or those of them in `names`, as `from_arrays` takes them."""
        arrays = {
            f"{name}.{field.name}": np.asarray(getattr(getattr(self, name), field.name))
            for name in (_PARTS if names is None else names)
            if getattr(self, name)
            for field in dataclasses.fields(_PARTS[name])
        }
        notes = {f"{note}.{name}": np.ones(1) for note in _NOTES for name in getattr(self, note)}
        return (
            arrays
            | notes
            | ({} if self.checksum is None else {"checksum": np.array([self.checksum])})
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Fitted":
        def under(prefix: str) -> dict[str, Any]:
            keys = (key for key in arrays if key.startswith(f"{prefix}."))
            return {key.partition(".")[2]: arrays[key][()] for key in keys}

        fields: dict[str, Any] = {note: tuple(under(note)) for note in _NOTES}
        fields |= {name: part(**under(name)) for name, part in _PARTS.items() if under(name)}
        return cls(**fields, checksum=int(arrays["checksum"][0]) if "checksum" in arrays else None)


_NOTES = ("outdated", "left_out")
_PARTS = {
    field.name: typing.get_args(field.type)[0]
    for field in dataclasses.fields(Fitted)
    if field.name not in ("checksum", *_NOTES)
}
