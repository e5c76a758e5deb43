"""k-means, for the patches in regions and for the mixture of familiar patches."""

from typing import NamedTuple

import numpy as np

from prob_psenn_tf import notices

_ROUNDS = 6


class Clusters(NamedTuple):
    """[k, D] means, and the [n] index of each point's."""

    means: np.ndarray
    members: np.ndarray


def of(points: np.ndarray, count: int, weights: np.ndarray | None = None) -> Clusters:
    """With fewer points than `count`, some means are repeated."""
    from sklearn.cluster import KMeans  # Slow to import.

    start = "k-means++" if count < 16 else "random"  # The first is slow for many.
    means = KMeans(min(count, len(points)), init=start, n_init=1, max_iter=_ROUNDS, random_state=0)
    with notices.muted():  # Points may repeat.
        means.fit(points, sample_weight=weights)
    return Clusters(np.resize(means.cluster_centers_, (count, points.shape[1])), means.labels_)
