"""What a Prob-PSENN fits after training, in one pass: U_E's reference and the novelty score."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.batching import batches, joined
from prob_psenn_tf.models.classifier import class_indices
from prob_psenn_tf.models.inputs import labels_from
from prob_psenn_tf.uncertainty import novelty

Arrays = Mapping[str, np.ndarray]


def survey(
    cues: Callable[[Any], Arrays], images: Any, labels: Any, names: Sequence[str]
) -> dict[str, np.ndarray]:
    """Returns the `cues` of images of all the classes, and their class indices as "labels"."""
    results = []
    for x, y in batches(images, labels):
        if y is None:
            raise InputError("A reference needs the images' labels.")
        label = class_indices(labels_from(names, y)).numpy()
        results.append({"labels": label, **cues(x)})
    seen = joined(results)
    counts = np.bincount(seen["labels"], minlength=len(names))
    if not counts.all():
        missing = names[int(counts.argmin())]
        raise InputError(f"A reference needs images of every class; {missing!r} has none.")
    return seen


def fit_distances(seen: Arrays) -> Arrays:
    """Each training image's mean distance to its own class, sorted within the classes."""
    labels = seen["labels"]
    own = seen["mean_distances"][np.arange(len(labels)), labels]
    return {"distances": own[np.lexsort((own, labels))], "counts": np.bincount(labels)}


def distances(stored: Arrays) -> list[np.ndarray]:
    if "distances" not in stored:
        return []
    return np.split(stored["distances"], np.cumsum(stored["counts"])[:-1])


def fit_novelty(seen: Arrays, held_out: Arrays) -> Arrays:
    fitted = novelty.fit_scorer(seen["labels"], seen["features"], seen["mean_distances"])
    parts = fitted.parts(held_out["features"], held_out["mean_distances"])
    return {"held_out": parts.numpy().sum(axis=1), **vars(fitted)}


def scorer(stored: Arrays) -> novelty.Scorer | None:
    if "held_out" not in stored:
        return None
    return novelty.Scorer(*(stored[field.name] for field in dataclasses.fields(novelty.Scorer)))
