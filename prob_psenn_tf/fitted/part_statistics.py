"""Where parts lie in the training images, and how near they come there.

A part's gap in an image is the mean squared distance from its mean to its nearest patches.
"""

import dataclasses

import numpy as np

_LEVELS = np.linspace(0, 1, 21)


@dataclasses.dataclass(frozen=True, eq=False)
class PartStatistics:
    """[c, K, 21] quantiles of each part's gap in its own class, and the [c, K] `limits`.

    Beyond its limit a part is missing. That is halfway from its usual gap in its own class to its
    usual gap in the others.
    """

    quantiles: np.ndarray
    limits: np.ndarray

    @classmethod
    def fit(cls, labels: np.ndarray, gaps: np.ndarray) -> "PartStatistics":
        """From [n, c, K] gaps."""
        classes = range(gaps.shape[1])
        own = np.stack([np.quantile(gaps[labels == i, i], _LEVELS, axis=0).T for i in classes])
        others = np.stack([np.median(gaps[labels != i, i], axis=0) for i in classes])
        return cls(
            np.asarray(own, np.float32),
            np.asarray(np.median(own, axis=-1) + others, np.float32) / 2,
        )

    def strongest(self, labels: np.ndarray, places: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """From [n, c, K] places and gaps, the patch of each labelled class's clearest part: [n]."""
        rows = np.arange(len(labels))
        return places[rows, labels, (self.limits[labels] - gaps[rows, labels]).argmax(axis=1)]

    def nearer_than(self, label: int, part: int, gap: float) -> float:
        """The share of its class's training images in which a part has a larger gap."""
        return 1 - float(np.interp(gap, self.quantiles[label, part], _LEVELS))


@dataclasses.dataclass(frozen=True, eq=False)
class PartLocations:
    """Its own class's parts in each kept example: [n, K, 4] boxes in the model's pixels, and
    [n, K] gaps. `sizes` are the examples' own [n, 2] heights and widths."""

    boxes: np.ndarray
    gaps: np.ndarray
    sizes: np.ndarray
