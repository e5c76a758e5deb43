"""Foreign inputs: other datasets' images, which a model should be unsure of."""

from collections.abc import Mapping

import numpy as np

from prob_psenn_tf.data.dataset import Split
from prob_psenn_tf.data.resizing import resize


def foreign_to(own: Split, splits: Mapping[str, Split]) -> dict[str, np.ndarray]:
    """The images of each split but `own`, in the shape of its images."""
    _, height, width, channels = own.images.shape
    return {
        name: resize(other.images, (height, width), channels)
        for name, other in splits.items()
        if other is not own
    }
