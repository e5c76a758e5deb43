"""The training photos that are checked for shortcuts."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np


class Sought(NamedTuple):
    """The patch at which something is best found in each photo, and how far that is from it."""

    places: np.ndarray
    gaps: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class Photos:
    """Each array has a row for each photo.

    Attributes:
        images: As the model sees them.
        groups: Equal within a group. Photos of one thing share pixels without any mark.
        sizes: The files' own heights and widths.
        kept: Its place among the examples that the model keeps, or -1.
        grid: The patches' rows and columns.
    """

    images: Any
    labels: np.ndarray
    groups: np.ndarray
    sizes: np.ndarray
    kept: np.ndarray
    grid: tuple[int, ...]

    def one_a_group(self, rows: np.ndarray) -> np.ndarray:
        """The first of `rows` in each group, in their order."""
        return rows[np.sort(np.unique(self.groups[rows], return_index=True)[1])]

    def ranked(self, among: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """One photo of each group `among` those marked, from the least gap up."""
        rows = np.flatnonzero(among)
        return self.one_a_group(rows[np.argsort(gaps[rows], kind="stable")])
