"""Models of earlier formats."""

from collections.abc import Mapping
from typing import Any

import numpy as np

_PLACES = {
    "distances": "distances.values",
    "counts": "distances.counts",
    **{name: f"novelty.{name}" for name in ("whitening", "class_means", "centre", "spread")},
    "held_out": "novelty.held_out",
    **{f"exemplar_{n}": f"examples.{n}" for n in ("codes", "labels", "ids", "files", "bounds")},
    "grounding": "grounding.images",
}


def config(arguments: Mapping[str, Any], version: int) -> dict[str, Any]:
    """A model's arguments. One that trained with the cycle loss goes on without it."""
    if version > 1:
        return dict(arguments)
    return {name: v for name, v in arguments.items() if name != "cycle_weight"} | {
        "reading_version": 1
    }


def fitted(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What was fitted after training, which format 1 kept in one flat group."""
    renamed = {_PLACES.get(name, name): array for name, array in arrays.items()}
    if "fidelity" in renamed:
        renamed["fidelity.share"] = renamed.pop("fidelity").reshape(())
    if "held_out" in arrays:
        renamed["novelty.least"] = np.full(2, -np.inf)
    if "novelty.whitening" in renamed:  # Until format 3, it was always one matrix.
        renamed = dict.fromkeys(("novelty.diagonal", "novelty.back"), np.empty(0)) | renamed
    return renamed
