"""Notices a batch that is clearly unlike the examples which the promises rest on."""

from collections.abc import Sequence

import numpy as np

_USUAL, _CLEARLY = 0.1, 0.35
"""The share of familiar inputs that count as novel here, and the share of a batch that must."""

_FEWEST, _CHANCE = 20, 1e-3


def warning(novelty: np.ndarray, familiar: np.ndarray, notes: Sequence[str] = ()) -> str | None:
    """Any `notes` on the promise, and then any sentence on this batch."""
    return " ".join(filter(None, [*notes, _of_batch(novelty, familiar)])) or None


def _of_batch(novelty: np.ndarray, familiar: np.ndarray) -> str | None:
    """From a batch's novelty scores and those of held-out examples, by Fisher's exact test."""
    limit = np.quantile(familiar, 1 - _USUAL, method="higher")
    new, old = int(np.sum(novelty > limit)), int(np.sum(familiar > limit))
    if len(novelty) < _FEWEST or new < _CLEARLY * len(novelty):
        return None
    from scipy.stats import hypergeom  # Slow to import.

    if hypergeom.sf(new - 1, len(novelty) + len(familiar), new + old, len(novelty)) > _CHANCE:
        return None
    return (
        f"These inputs are unlike the training data, so the promised rates no longer hold: "
        f"{new / len(novelty):.0%} of them are more novel than nine in ten familiar ones. "
        "Train on examples like them."
    )
