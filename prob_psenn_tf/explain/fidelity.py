"""Whether a decoder's pictures owe their class to what a person can see. Ours, not the paper's."""

from typing import Any

import numpy as np

from prob_psenn_tf.data.images import blurred

BELIEVABLE = 0.8
"""The least fidelity at which an explanation leads with decoded pictures."""

_IMAGES = 1000


def measure(model: Any, images: np.ndarray) -> float:
    """How often reconstructions keep their image's class under a blur of one pixel.

    The result is relative to how often the images themselves do, and at most 1.
    """
    images = np.reshape(images[:_IMAGES], (-1, *model.image_shape))
    said = model.assess(images)
    reconstructions = model.decode(said.outputs["codes"]).reshape(images.shape)
    drawn, real = (
        np.mean(model.assess(blurred(pictures, 1.0)).labels == said.labels)
        for pictures in (reconstructions, images)
    )
    return float(drawn / real) if drawn < real else 1.0


def warning(fidelity: float | None) -> str | None:
    if fidelity is None or fidelity >= BELIEVABLE:
        return None
    return (
        "Do not rely on the decoded pictures: under a slight blur, reconstructions keep their "
        f"class only {fidelity:.0%} as often as real images do."
    )
