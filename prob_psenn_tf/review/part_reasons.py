"""A model's parts as the page shows them: what each class relies on, and where in each image."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from prob_psenn_tf.explain import part_explanation, part_matches
from prob_psenn_tf.explain.shortcut import Shortcut
from prob_psenn_tf.fitted import region_hits
from prob_psenn_tf.models.part_psenn import PartPSENN
from prob_psenn_tf.review.findings import Findings
from prob_psenn_tf.review.thumbnails import Thumbnails
from prob_psenn_tf.text import printable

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
    boxes = np.round(np.float64(model.boxes) / np.tile(shape[1::-1], 2), 4).tolist()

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
        terms, places, gaps, whole, strengths = (
            np.empty(0) if values is None else values[index] for values in every_match
        )
        answer, rival = found.assessment.classes_in_order(index)[:2].tolist()
        shown = dict.fromkeys([answer, rival, *found.classes_to_show(index)])
        there = part_matches.found_parts(fitted, gaps)

        def located(label: int, k: int, other: int) -> Json:
            typicality = part_statistics.nearer_than(label, k, gaps[label, k])
            where = {
                "box": boxes[places[label, k]],
                "match": part_explanation.closeness(typicality),
            }
            weight = round(float(part_matches.weights(terms, strengths, label, other)[k]), 1)
            return {"part": k, "weight": weight, **(where if there[label, k] else {})}

        def of_class(label: int) -> Json:
            other = rival if label == answer else answer
            order = np.lexsort((-strengths[label], ~there[label])).tolist()
            result = {"label": label, "found": [located(label, k, other) for k in order]}
            if len(whole):
                result["whole"] = round(part_matches.whole_weight(whole, label, other), 1)
            return result

        return {"parts": list(map(of_class, shown)), "size": sizes[index]}

    sizes = np.broadcast_to(model.kind.sizes(found.collection.images), (len(found.groups), 2))
    sizes = sizes[:, ::-1].tolist()
    every = [[relied_on(label, k) for k in range(phi.parts)] for label in range(model.num_classes)]
    shortcuts = [_shortcut(shortcut, n, thumbnails) for n, shortcut in enumerate(model.shortcuts)]
    shared = {"parts": every, "shortcuts": shortcuts, "regions": _regions(model)}
    return shared, map(one, kept)


def _shortcut(shortcut: Shortcut, number: int, thumbnails: Thumbnails) -> Json:
    source = "" if shortcut.source is None else str(shortcut.source)
    return {
        "label": shortcut.label,
        "parts": shortcut.parts,
        "reason": printable(shortcut.reason),
        "remedy": shortcut.remedy,
        "picture": thumbnails.add(("shortcut", number), lambda: shortcut.image, source),
        "box": " ".join(map(str, shortcut.box)) if shortcut.is_mark and shortcut.box else None,
    }


def _regions(model: PartPSENN) -> Json | None:
    hits = model.reference.fitted.region_hits
    if not (hits and (rows := hits.rows(model.class_names))):
        return None
    return {
        "summary": region_hits.TITLE,
        "header": list(rows[0]),
        "rows": [list(row.values()) for row in rows],
        "warning": hits.warning(model.class_names),
    }
