"""Fits a Prob-PSENN's parts to training images."""

import dataclasses
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from prob_psenn_tf.data import Split
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.distances import Distances
from prob_psenn_tf.fitted.examples import CROPPED_SIDE, Examples, choose
from prob_psenn_tf.fitted.fidelity import IMAGES, Fidelity
from prob_psenn_tf.fitted.novelty import Cues, Novelty
from prob_psenn_tf.fitted.part_statistics import PartLocations, PartStatistics
from prob_psenn_tf.fitted.state import Fitted
from prob_psenn_tf.fitted.trials import Trials
from prob_psenn_tf.inputs import Kind
from prob_psenn_tf.inputs.batching import batches, joined
from prob_psenn_tf.inputs.checking import class_indices, in_our_order, labels_from

_LOCATED = 2000

_FEATURE_VALUES = 2**24
"""The most that novelty is fitted on, shared evenly by the classes. MNIST stays within it."""


@dataclasses.dataclass(frozen=True)
class Probe:
    """What fitting asks of a model.

    Attributes:
        cues: Gives inputs' codes, features, distances and answers.
        locate: Of a model with parts. Given labelled inputs, it gives the codes and the boxes that
            their own classes' parts find, and every part's gap.
    """

    class_names: tuple[str, ...]
    kind: Kind
    cues: Callable[[Any], dict[str, np.ndarray]]
    decode: Callable[[Any], np.ndarray]
    locate: Callable[[Any, np.ndarray], dict[str, np.ndarray]] | None = None


def reference(
    probe: Probe, images: Any, labels: Any, held_out: Any, outdated: Fitted | None = None
) -> dict[str, Any]:
    """The distances, the novelty given `held_out`, and whichever `outdated` parts these allow."""
    split = images if isinstance(images, Split) else None
    if split is not None:
        images, labels = split.images, split.labels
    tried = held_out if isinstance(held_out, Split) else None
    held_out = held_out if tried is None else tried.images
    seen = _survey(probe, in_our_order(probe.class_names, probe.kind.batch(images)), labels)
    labels = seen["labels"]
    parts: dict[str, Any] = {"distances": Distances.fit(labels, seen["mean_distances"])}
    if held_out is not None:
        own = Cues(seen["features"], seen["mean_distances"][seen["is_sampled"]])
        said = probe.cues(held_out)
        unseen = Cues(said["features"], said["mean_distances"])
        parts["novelty"] = novelty = Novelty.fit(
            labels[seen["is_sampled"]], own, unseen, not probe.kind.is_drawn
        )
        if tried is not None:
            tried = dataclasses.replace(tried, labels=labels_from(probe.class_names, tried.labels))
            parts["trials"] = Trials.of(tried, said["probabilities"], novelty.held_out, False)
    if probe.locate:
        if isinstance(images, tf.data.Dataset):
            raise InputError("A model with parts takes a split or arrays here, not a tf.data one.")
        parts["part_statistics"] = part_statistics(probe, _as_split(probe.kind, images, labels))
    if outdated and not isinstance(images, tf.data.Dataset):
        if kept := outdated.examples:
            split = _as_split(probe.kind, images, labels) if split is None else split
            parts |= examples(probe, split, len(kept.labels), bool(len(kept.files)))
        if outdated.fidelity:
            has_others = held_out is not None and not isinstance(held_out, tf.data.Dataset)
            parts["fidelity"] = fidelity(probe, held_out if has_others else images)
    return parts


def examples(
    probe: Probe, split: Split, at_most: int, thumbnails: bool, prepared: Any = None
) -> dict[str, Any]:
    """The examples, and where any parts lie in them. `prepared` spares embedding them again."""
    kept = split.take(chosen := choose(split.labels, at_most))
    inputs = kept.images if prepared is None else prepared[chosen]
    shown = thumbnails and probe.kind.has_pictures and kept.images.shape[1:] == probe.kind.shape
    pictures = probe.kind.to_pixels(kept.images) if shown else ()
    if not probe.locate:
        return {
            "examples": Examples.of(probe.cues(inputs)["codes"], kept.labels, kept.ids, pictures)
        }
    found = probe.locate(inputs, kept.labels)
    sizes = np.broadcast_to(probe.kind.sizes(kept.images), (len(kept), 2))
    gaps = found["gaps"][np.arange(len(kept)), kept.labels]
    return {
        "examples": Examples.of(found["codes"], kept.labels, kept.ids, pictures, CROPPED_SIDE),
        "part_locations": PartLocations(found["boxes"], gaps, sizes),
    }


def part_statistics(probe: Probe, split: Split) -> PartStatistics:
    assert probe.locate
    some = split.take(choose(split.labels, _LOCATED))
    return PartStatistics.fit(some.labels, probe.locate(some.images, some.labels)["gaps"])


def fidelity(probe: Probe, images: Any) -> Fidelity:
    images = np.reshape(probe.kind.batch(images)[:IMAGES], (-1, *probe.kind.image_shape))
    decoded = probe.decode(probe.cues(images)["codes"]).reshape(images.shape)
    return Fidelity.fit(images, decoded, lambda x: probe.cues(x)["probabilities"].argmax(axis=1))


def _as_split(kind: Kind, images: Any, labels: np.ndarray) -> Split:
    """Files are known by their paths, and arrays by their places."""
    images = images if isinstance(images, LazyImages) else kind.listed(images)
    if not isinstance(images, LazyImages):
        return Split(np.asarray(images), labels)
    are_paths = all(isinstance(source, str | os.PathLike) for source in images.sources)
    return Split(images, labels, np.array(list(map(str, images.sources))) if are_paths else None)


def _survey(probe: Probe, images: Any, labels: Any) -> dict[str, np.ndarray]:
    """The labels and distances of images of all the classes, and the features of a sample."""
    results, counts = [], np.zeros(len(probe.class_names), int)
    for x, y in batches(images, labels):
        if y is None:
            raise InputError("A reference needs the images' labels.")
        label, cues = class_indices(labels_from(probe.class_names, y)).numpy(), probe.cues(x)
        sampled = counts[label] * len(counts) * cues["features"].shape[1] < _FEATURE_VALUES
        counts += np.bincount(label, minlength=len(counts))
        own = {"mean_distances": cues["mean_distances"], "features": cues["features"][sampled]}
        results.append({"labels": label, "is_sampled": sampled, **own})
    seen = joined(results)
    if not counts.all():
        missing = probe.class_names[int(counts.argmin())]
        raise InputError(f"A reference needs images of every class; {missing!r} has none.")
    return seen
