"""What a model's graphs return. Each field is a tensor inside a graph, and an array outside it."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

Array = Any


class PartMatches(NamedTuple):
    """What every class's parts find in each photo: [B, c, K] each.

    Attributes:
        terms: What the part adds to its class's mean distance.
        places: The patch at the middle of those that it is compared with.
        gaps: Their mean squared distance from its mean.
        whole: [B, c], what the whole photo adds to each class's mean distance, if it counts.
        strengths: How far its term is below that at which it would be missing.
    """

    terms: Array
    places: Array
    gaps: Array
    whole: Array = None
    strengths: Array = None


class Comparison(NamedTuple):
    """[B, l] codes, the [B, F] features for novelty, and [B, N, c] distances to the prototypes.

    A model with parts adds its `matches`, and how strange each of its [B, P] patches is.
    """

    codes: Array
    features: Array
    distances: Array
    matches: PartMatches | None = None
    strange_patches: Array = None


class Summary(NamedTuple):
    """What fitting needs of a `Comparison`: the [B, c] means over the prototype sets.

    `strangest` is [B, 1], how strange each photo's strangest place is; or [B, 0] without patches.
    """

    codes: Array
    features: Array
    probabilities: Array
    mean_distances: Array
    strangest: Array


class Answers(NamedTuple):
    """All that a model says about a batch. What it does not have is `None`.

    Attributes:
        probabilities: [B, c].
        logits: Their logs.
        scores: Its uncertainties and novelty, [B] each, by their names in `predict`'s CSV.
        codes: [B, l].
        nearest_distance: [B], the mean distance to the nearest class.
        larger_novelty_term: [B], which of novelty's terms is the larger.
        matches: Of a model with parts.
        boxes: [B, c, 4], around each class's strongest part; with one class, its strangest place.
        unspread: [B, c], the probabilities before any were spread for wrong labels.
        strange_patches: [B, P], each patch's squared distance from what is familiar.
    """

    probabilities: Array
    logits: Array
    scores: dict[str, Array]
    codes: Array = None
    nearest_distance: Array = None
    larger_novelty_term: Array = None
    matches: PartMatches | None = None
    boxes: Array = None
    unspread: Array = None
    strange_patches: Array = None


@dataclasses.dataclass(frozen=True)
class Uncertainty:
    """Five uncertainties per input, each in [0, 1].

    Attributes:
        total: The entropy of the mean prediction, over log c.
        aleatoric: The mean entropy of the N predictions, over log c.
        epistemic: Their difference: the mutual information of prediction and prototypes.
        explanation_aleatoric: U_A (Eq. 3). High when two classes are about equally near.
        explanation_epistemic: U_E (Eq. 4). High when even the nearest class is far away.
    """

    total: np.ndarray
    aleatoric: np.ndarray
    epistemic: np.ndarray
    explanation_aleatoric: np.ndarray
    explanation_epistemic: np.ndarray


NAMES = tuple(field.name for field in dataclasses.fields(Uncertainty))
