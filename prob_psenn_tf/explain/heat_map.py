"""Which parts of an input speak for the answer, and which for the runner-up. Ours, not the paper's.

These are integrated gradients (Sundararajan et al., 2017) of the margin between the two, along the
line from a blurred copy of the input. So the map shows what the detail in each place adds.
"""

import numpy as np

from prob_psenn_tf.data.images.decode import blurred
from prob_psenn_tf.explain.explainer import Explainer

STEPS = 4
BLUR, SMOOTHING = 1 / 20, 1 / 28
"""The widths of the Gaussians on the input and on the map, as shares of the image's side."""


def heat_map(explainer: Explainer, image: np.ndarray, label: int, rival: int) -> np.ndarray:
    """Returns [H, W] values, which add up to about the margin that blurring the input removes."""
    x = np.asarray(image, np.float32).reshape(explainer.kind.image_shape)
    side = max(x.shape[:2])
    detail = x - blurred(x, BLUR * side)
    path = np.stack([x - (step + 0.5) / STEPS * detail for step in range(STEPS)])
    direction = np.bincount([label, rival], [1, -1], len(explainer.class_names))
    slope = np.mean(explainer.slopes(path, direction), axis=0)
    return blurred((slope * detail).sum(axis=-1, keepdims=True), SMOOTHING * side)[..., 0]
