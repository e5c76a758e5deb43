"""The term for the whole photo, which a model with parts gets where it pays out of fold."""

from typing import NamedTuple

import numpy as np

from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.decisions.shares import ClassShares

_SHARES = (0.2, 0.4, 0.6, 0.75, 0.85)
"""Of the distance. Parts always keep some, as they are what a person can check."""

_WORTH = 2.0
"""In nats, over all the examples: what a larger share has to gain."""


class Blend(NamedTuple):
    """What the parts' distances and the whole photo's are each multiplied by."""

    parts: float
    whole: float


def blend(
    by_parts: np.ndarray,
    by_whole: np.ndarray | None,
    labels: np.ndarray,
    shares: ClassShares,
    is_balanced: bool,
) -> Blend:
    """From [n, N, c] out-of-fold distances, of which the whole photo's are calibrated already."""
    heat, loss = temperature.of_distances(by_parts, labels, shares, is_balanced)
    options = [(loss, Blend(1 / heat, 0))]
    for share in _SHARES if by_whole is not None else ():
        d = (1 - share) / heat * by_parts + share * np.asarray(by_whole)
        own_heat, loss = temperature.of_distances(d, labels, shares, is_balanced)
        options.append((loss, Blend((1 - share) / heat / own_heat, share / own_heat)))
    least = min(loss for loss, _ in options)
    return next(option for loss, option in options if loss <= least + _WORTH)
