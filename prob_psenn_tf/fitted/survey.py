"""One pass over a model's training images, for what is fitted to them afterwards."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from prob_psenn_tf.answers import Summary
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.novelty import EVEN, Emphasis, Novelty
from prob_psenn_tf.inputs import Kind
from prob_psenn_tf.inputs.batching import batches, joined
from prob_psenn_tf.inputs.checking import class_indices, in_our_order, labels_from

_FEATURE_VALUES = 2**24
"""The most that novelty is fitted on, shared evenly by the classes. MNIST stays within it."""


class Survey(NamedTuple):
    """Every image's label and [n, c] mean distances, and the features of those that are sampled."""

    labels: np.ndarray
    mean_distances: np.ndarray
    is_sampled: np.ndarray
    features: np.ndarray
    strangest: np.ndarray

    def novelty(self, of_inputs: bool, emphasis: Emphasis = EVEN) -> Novelty:
        labels, mean_distances = (x[self.is_sampled] for x in (self.labels, self.mean_distances))
        return Novelty.fit(
            labels, self.features, mean_distances, of_inputs, self.strangest, emphasis
        )


def survey(
    summarise: Callable[[Any], Summary], class_names: Sequence[str], inputs: Any, labels: Any
) -> Survey:
    results, counts = [], np.zeros(len(class_names), int)
    for x, y in batches(in_our_order(class_names, inputs), labels):
        if y is None:
            raise InputError("A reference needs the images' labels.")
        indices, summary = class_indices(labels_from(class_names, y)).numpy(), summarise(x)
        is_sampled = counts[indices] * len(counts) * summary.features.shape[1] < _FEATURE_VALUES
        counts += np.bincount(indices, minlength=len(counts))
        sampled = summary.features[is_sampled], summary.strangest[is_sampled]
        results.append(Survey(indices, summary.mean_distances, is_sampled, *sampled))
    if not counts.all():
        missing = class_names[int(counts.argmin())]
        raise InputError(f"A reference needs images of every class; {missing!r} has none.")
    return joined(results)


def as_split(kind: Kind, images: Any, labels: np.ndarray) -> Split:
    """Files are known by their paths, and arrays by their places."""
    images = images if isinstance(images, LazyImages) else kind.listed(images)
    if not isinstance(images, LazyImages):
        return Split(np.asarray(images), labels)
    are_paths = all(isinstance(source, str | os.PathLike) for source in images.sources)
    return Split(images, labels, np.array(list(map(str, images.sources))) if are_paths else None)
