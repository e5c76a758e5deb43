"""What gives a class away in the training photos without being that class."""

import dataclasses
from typing import NamedTuple

import numpy as np

SAME_PIXELS, SAME_PLACE, SIZE, BRIGHTNESS, SHARPNESS = KINDS = (
    "same pixels",
    "same place",
    "size",
    "brightness",
    "sharpness",
)


class Finding(NamedTuple):
    """One shortcut.

    Attributes:
        label: The class that it gives away.
        kind: One of `KINDS`.
        parts: [K] booleans, the class's parts that lie on it.
        strength: Of a mark, the share of the class's photos that were seen to have it. Of a
            measure, the AUC with which it alone tells the class from the others.
        example: The kept example that shows it, or -1.
        box: Around the mark there, in the model's pixels. For a measure it is the whole image.
    """

    label: int
    kind: str
    parts: np.ndarray
    strength: float
    example: int
    box: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class Shortcuts:
    """`Finding`s, as a column for each of their fields."""

    labels: np.ndarray
    kinds: np.ndarray
    parts: np.ndarray
    strengths: np.ndarray
    examples: np.ndarray
    boxes: np.ndarray

    @classmethod
    def of(cls, findings: list[Finding]) -> "Shortcuts":
        rows = [(x.label, KINDS.index(x.kind), *x[2:]) for x in findings]
        return cls(*(np.array([row[i] for row in rows]) for i in range(len(Finding._fields))))

    @property
    def findings(self) -> list[Finding]:
        rows = zip(*vars(self).values(), strict=True)
        return [Finding(int(label), KINDS[kind], *rest) for label, kind, *rest in rows]
