"""A model's parts as the page shows them: what each class relies on, and where in each image."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from prob_psenn_tf.explain import part_explanation, part_matches
from prob_psenn_tf.models.part_psenn import PartPSENN
from prob_psenn_tf.review.findings import Findings
from prob_psenn_tf.review.thumbnails import Thumbnails

_CROPS = 8

Json = dict[str, Any]


def explained(
    model: PartPSENN, found: Findings, kept: np.ndarray, thumbnails: Thumbnails
) -> tuple[Json, Iterator[Json]]:
    fitted, phi, shape = model.reference.fitted, model.distance, model.kind.shape
    part_statistics, every_match = fitted.part_statistics, found.assessment.answers.matches
    assert part_statistics
    assert every_match
    # Twice the way from a part's usual gap to its limit is how much nearer it is in its own class.
    weights = (
        2
        * (part_statistics.limits - np.median(part_statistics.quantiles, axis=-1))
        * phi.scale.numpy()
        / phi.parts
    )
    boxes = np.round(np.float64(phi.boxes(shape)) / np.tile(shape[1::-1], 2), 4).tolist()

    def relied_on(label: int, k: int) -> Json:
        """Its crops run from the clearest to the usual, so that they show what it mostly finds."""
        ranked = part_matches.likest(fitted, label, k, None, None)
        places = np.unique(np.linspace(0, len(ranked) // 2, _CROPS).astype(int))[: len(ranked)]
        matches = {ranked[at]: part_matches.match(fitted, ranked[at], k, shape) for at in places}
        crops = [
            thumbnails.add(
                ("part", index, k), functools.partial(getattr, one, "image"), str(one.source)
            )
            for index, one in matches.items()
        ]
        in_files = [" ".join(map(str, one.box)) for one in matches.values()]
        return {"weight": round(float(weights[label, k]), 1), "crops": crops, "boxes": in_files}

    def one(index: int) -> Json:
        terms, places, gaps, strengths = (values[index] for values in every_match)
        answer, rival = found.assessment.classes_in_order(index)[:2].tolist()
        shown = dict.fromkeys([answer, rival, *found.classes_to_show(index)])
        there = part_matches.found_parts(fitted, gaps)

        def located(label: int, k: int) -> Json:
            other, typicality = (
                rival if label == answer else answer,
                part_statistics.nearer_than(label, k, gaps[label, k]),
            )
            where = {
                "box": boxes[places[label, k]],
                "match": part_explanation.closeness(typicality),
            }
            weight = round(float(part_matches.weights(terms, strengths, label, other)[k]), 1)
            return {"part": k, "weight": weight, **(where if there[label, k] else {})}

        order = np.lexsort((-strengths, ~there)).tolist()
        return {"parts": [{"label": i, "found": [located(i, k) for k in order[i]]} for i in shown]}

    every = [[relied_on(label, k) for k in range(phi.parts)] for label in range(model.num_classes)]
    return {"parts": every}, map(one, kept)
