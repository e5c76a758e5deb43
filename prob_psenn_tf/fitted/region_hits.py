"""How often a class's strongest part lies inside the regions of photos that did not train it."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from prob_psenn_tf.text import printable, some_of

TITLE = "How often the evidence lies inside the regions, in photos that did not train it"

_DOUBT = 0.05


@dataclasses.dataclass(frozen=True, eq=False)
class RegionHits:
    """Each array has a value for each class.

    Attributes:
        counts: Its photos that have a region.
        groups: The groups that those are in.
        inside: The share of them in which its strongest part's patch touches the region.
        chance: The share in which a random patch would.
    """

    counts: np.ndarray
    groups: np.ndarray
    inside: np.ndarray
    chance: np.ndarray

    @classmethod
    def of(
        cls,
        classes: int,
        labels: np.ndarray,
        groups: np.ndarray,
        covered: np.ndarray,
        places: np.ndarray,
    ) -> "RegionHits":
        """From the [n, P] shares of the patches that regions cover, and the parts' [n] patches."""
        touched = covered > 0
        is_marked = touched.any(axis=1)
        labels, groups, touched = labels[is_marked], groups[is_marked], touched[is_marked]
        hits = touched[np.arange(len(labels)), places[is_marked]]
        counts = np.bincount(labels, minlength=classes)
        inside, chance = (
            np.bincount(labels, x, classes) / np.maximum(counts, 1)
            for x in (hits, touched.mean(axis=1))
        )
        distinct = [len(np.unique(groups[labels == label])) for label in range(classes)]
        return cls(counts, np.array(distinct), inside, chance)

    @property
    def are_by_chance(self) -> np.ndarray:
        """Marks the classes that a binomial test, with a trial for each group, cannot clear."""
        from scipy.stats import binom  # Slow to import.

        hits = np.round(self.inside * self.groups)
        return (self.counts > 0) & (binom.sf(hits - 1, self.groups, self.chance) > _DOUBT)

    def rows(self, names: Sequence[str]) -> list[dict[str, str]]:
        return [
            {
                "Class": printable(names[label]),
                "Photos with a region": str(self.counts[label]),
                "Inside (%)": f"{100 * self.inside[label]:.0f}",
                "By chance (%)": f"{100 * self.chance[label]:.0f}",
            }
            for label in np.flatnonzero(self.counts).tolist()
        ]

    def warning(self, names: Sequence[str]) -> str | None:
        labels = np.flatnonzero(self.are_by_chance).tolist()
        if not (named := [printable(names[label]) for label in labels]):
            return None
        return (
            f"No better than chance, as far as these photos can tell: {some_of(named, most=8)}. "
            "Give such a class more regions, and look at its parts in a review."
        )
