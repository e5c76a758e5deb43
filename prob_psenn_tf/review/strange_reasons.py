"""A model of one class as the page shows it: each image's strangest place, beside normal ones."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from prob_psenn_tf.explain import strange_explaining
from prob_psenn_tf.models.one_class import OneClass
from prob_psenn_tf.review.findings import Findings
from prob_psenn_tf.review.thumbnails import Thumbnails

Json = dict[str, Any]


def explained(
    model: OneClass, found: Findings, kept: np.ndarray, thumbnails: Thumbnails
) -> tuple[Json, Iterator[Json]]:
    fitted, decision, boxes = model.reference.fitted, found.assessment.decision, model.boxes
    assert decision
    answers, to_examples = model.run(model.with_gaps_to_examples, found.inputs[kept])

    def normal(index: int) -> int:
        assert fitted.examples
        picture = functools.partial(fitted.examples.picture, index)
        return thumbnails.add(("normal", index), picture, str(fitted.examples.sources[index]))

    def one(row: int) -> Json:
        own: Json = {"like": list(map(normal, strange_explaining.likest(fitted, to_examples[row])))}
        if boxes is not None:
            box = boxes[answers.strange_patches[row].argmax()] / np.tile(model.kind.shape[1::-1], 2)
            own["box"] = np.round(np.float64(box), 4).tolist()
        return {"strange": own}

    shared = {"oneClass": {"threshold": decision.threshold, "rate": decision.rate}}
    return shared, map(one, range(len(kept)))
