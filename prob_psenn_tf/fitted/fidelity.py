"""Whether a decoder's pictures owe their class to what a person can see. Ours, not the paper's."""

import dataclasses
from collections.abc import Callable

import numpy as np

from prob_psenn_tf.data.images.decode import blurred

BELIEVABLE = 0.8
"""The least fidelity at which an explanation leads with decoded pictures."""

IMAGES = 1000
"""The most that it is measured on."""


@dataclasses.dataclass(frozen=True, eq=False)
class Fidelity:
    """How often reconstructions keep their image's class under a blur of one pixel.

    The share is relative to how often the images themselves do, and at most 1.
    """

    share: float

    @classmethod
    def fit(
        cls, images: np.ndarray, decoded: np.ndarray, classify: Callable[[np.ndarray], np.ndarray]
    ) -> "Fidelity":
        labels = classify(images)
        drawn, real = (np.mean(classify(blurred(x, 1.0)) == labels) for x in (decoded, images))
        return cls(float(drawn / real) if drawn < real else 1.0)

    @property
    def warning(self) -> str | None:
        if self.share >= BELIEVABLE:
            return None
        return (
            "Do not rely on the decoded pictures: under a slight blur, reconstructions keep their "
            f"class only {self.share:.0%} as often as real images do."
        )
