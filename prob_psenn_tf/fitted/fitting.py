"""Fits a Prob-PSENN's parts to training images."""

import dataclasses
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data import Split
from prob_psenn_tf.data.lazy import LazyImages
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.distances import Distances
from prob_psenn_tf.fitted.examples import Examples, choose
from prob_psenn_tf.fitted.fidelity import IMAGES, Fidelity
from prob_psenn_tf.fitted.novelty import Cues, Novelty
from prob_psenn_tf.fitted.parts import Fitted
from prob_psenn_tf.inputs import Kind
from prob_psenn_tf.inputs.batching import batches, joined
from prob_psenn_tf.inputs.checking import class_indices, labels_from


@dataclasses.dataclass(frozen=True)
class Probe:
    """What fitting asks of a model. `cues` gives inputs' codes, features, distances and answers."""

    class_names: tuple[str, ...]
    kind: Kind
    cues: Callable[[Any], dict[str, np.ndarray]]
    decode: Callable[[Any], np.ndarray]


def reference(
    probe: Probe, images: Any, labels: Any, held_out: Any, outdated: Fitted | None = None
) -> dict[str, Any]:
    """The distances, the novelty given `held_out`, and whichever `outdated` parts these allow."""
    split = images if isinstance(images, Split) else None
    if split is not None:
        images, labels = split.images, split.labels
    held_out = held_out.images if isinstance(held_out, Split) else held_out
    seen = _survey(probe, probe.kind.batch(images), labels)
    labels = seen["labels"]
    parts: dict[str, Any] = {"distances": Distances.fit(labels, seen["mean_distances"])}
    if held_out is not None:
        cues = (Cues(*(of[name] for name in Cues._fields)) for of in (seen, probe.cues(held_out)))
        parts["novelty"] = Novelty.fit(labels, *cues)
    if outdated and not isinstance(images, tf.data.Dataset):
        if kept := outdated.examples:
            split = _as_split(probe.kind, images, labels) if split is None else split
            parts["examples"] = examples(probe, split, len(kept.labels), bool(len(kept.files)))
        if outdated.fidelity:
            unseen = held_out is not None and not isinstance(held_out, tf.data.Dataset)
            parts["fidelity"] = fidelity(probe, held_out if unseen else images)
    return parts


def examples(probe: Probe, split: Split, at_most: int, thumbnails: bool) -> Examples:
    kept = split.take(choose(split.labels, at_most))
    shown = thumbnails and probe.kind.has_pictures and len(kept.images.shape) > 2
    pictures = probe.kind.to_pixels(kept.images) if shown else ()
    return Examples.of(probe.cues(kept.images)["codes"], kept.labels, kept.ids, pictures)


def fidelity(probe: Probe, images: Any) -> Fidelity:
    images = np.reshape(probe.kind.batch(images)[:IMAGES], (-1, *probe.kind.image_shape))
    decoded = probe.decode(probe.cues(images)["codes"]).reshape(images.shape)
    return Fidelity.fit(images, decoded, lambda x: probe.cues(x)["probabilities"].argmax(axis=1))


def _as_split(kind: Kind, images: Any, labels: np.ndarray) -> Split:
    """Files are known by their paths, and arrays by their places."""
    images = kind.batch(images) if isinstance(images, list | tuple) else images
    if not isinstance(images, LazyImages):
        return Split(np.asarray(images), labels)
    are_paths = all(isinstance(source, str | os.PathLike) for source in images.sources)
    return Split(images, labels, np.array(list(map(str, images.sources))) if are_paths else None)


def _survey(probe: Probe, images: Any, labels: Any) -> dict[str, np.ndarray]:
    """The cues of images of all the classes, and their class indices as "labels"."""
    results = []
    for x, y in batches(images, labels):
        if y is None:
            raise InputError("A reference needs the images' labels.")
        label = class_indices(labels_from(probe.class_names, y)).numpy()
        results.append({"labels": label, **probe.cues(x)})
    seen = joined(results)
    counts = np.bincount(seen["labels"], minlength=len(probe.class_names))
    if not counts.all():
        missing = probe.class_names[int(counts.argmin())]
        raise InputError(f"A reference needs images of every class; {missing!r} has none.")
    return seen
