"""A shortcut in words, with an example and the way to mend it."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from prob_psenn_tf.explain.part_explanation import Box
from prob_psenn_tf.explain.part_matches import crop, in_file
from prob_psenn_tf.fitted.shortcuts import SAME_PIXELS, SAME_PLACE, SIZE, Finding
from prob_psenn_tf.fitted.state import Fitted
from prob_psenn_tf.text import printable


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Shortcut:
    """Something that gives a class away in the training photos, and may not be that class.

    Attributes:
        label: The class's index.
        class_name: Its name.
        kind: "same pixels" or "same place" for a mark; else "size", "brightness" or "sharpness".
        reason: What was found, as a sentence.
        parts: Which of the class's parts lie on it.
        source: A training photo that shows it, if the model has its examples.
        box: Where, as left, top, right and bottom in that file's pixels.
        image: That crop.
    """

    label: int
    class_name: str
    kind: str
    reason: str
    parts: tuple[int, ...]
    source: str | int | None
    box: Box | None
    image: np.ndarray | None

    @property
    def is_mark(self) -> bool:
        return self.kind in (SAME_PIXELS, SAME_PLACE)

    @property
    def remedy(self) -> str:
        if self.is_mark:
            return (
                "If it does not belong to the class, ignore it on the review page, or draw about "
                "five regions for each class there, and train again."
            )
        same = "save all the photos at one size" if self.kind == SIZE else "edit them all alike"
        return (
            "If that comes from how they were taken or saved, add photos of each class from each "
            f"source, or {same}, and train again."
        )

    def __repr__(self) -> str:
        place = f" at {' '.join(map(str, self.box))}" if self.box and self.is_mark else ""
        example = f" See {self.source}{place}." if self.source is not None else ""
        return printable(f"{self.reason}{example} {self.remedy}")


def described(
    finding: Finding, fitted: Fitted, names: Sequence[str], shape: tuple[int, ...]
) -> Shortcut:
    name, source, box, image = names[finding.label], None, None, None
    if fitted.examples and fitted.part_locations and finding.example >= 0:
        source = fitted.examples.sources[finding.example]
        box = in_file(finding.box, shape, fitted.part_locations.sizes[finding.example])
        if (picture := fitted.examples.picture(finding.example)) is not None:
            image = crop(picture, finding.box, shape)
    parts = tuple(np.flatnonzero(finding.parts).tolist())
    reason = _reason(finding, name)
    return Shortcut(finding.label, name, finding.kind, reason, parts, source, box, image)


def _reason(finding: Finding, name: str) -> str:
    if finding.kind == SAME_PIXELS:
        return (
            f'At least {finding.strength:.0%} of the photos of "{name}" show one and the same '
            "mark, such as a tag or a watermark, and the other classes' do not."
        )
    if finding.kind == SAME_PLACE:
        return (
            f'The model finds "{name}" at one and the same place at the edge of its photos, as it '
            "would a scanner's marker or a time stamp."
        )
    return (
        f'The {finding.kind} of a photo alone tells "{name}" from the rest, with an AUC of '
        f"{finding.strength:.2f}."
    )
