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

    @property
    def by_class(self) -> list[np.ndarray]:
        return np.split(self.values, np.cumsum(self.counts)[:-1])
