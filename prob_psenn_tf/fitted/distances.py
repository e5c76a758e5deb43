"""How far the training images lie from their own classes: what U_E (Eq. 4) ranks an input among."""

import dataclasses

import numpy as np


@dataclasses.dataclass(frozen=True, eq=False)
class Distances:
    """[n] mean distances, class after class and sorted within each, and the [c] classes' sizes."""

    values: np.ndarray
    counts: np.ndarray

    @classmethod
    def fit(cls, labels: np.ndarray, mean_distances: np.ndarray) -> "Distances":
        own = mean_distances[np.arange(len(labels)), labels]
        return cls(own[np.lexsort((own, labels))], np.bincount(labels))

    @classmethod
    def of_nearest(cls, mean_distances: np.ndarray) -> "Distances":
        """Ours: from unseen examples, each under its nearest class, as U_E takes a new input.

        A class that was nearest to none gets the median of the others'.
        """
        nearest, count = mean_distances.argmin(axis=1), mean_distances.shape[1]
        missing = np.setdiff1d(np.arange(count), nearest)
        usual = np.full((len(missing), count), np.median(mean_distances.min(axis=1)))
        return cls.fit(np.concatenate([nearest, missing]), np.vstack([mean_distances, usual]))

    @property
    def by_class(self) -> list[np.ndarray]:
        return np.split(self.values, np.cumsum(self.counts)[:-1])
