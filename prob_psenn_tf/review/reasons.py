"""Each image's explanation as the page shows it, as far as the model has one."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from prob_psenn_tf import progress
from prob_psenn_tf.explain.explainer import NEIGHBOURS, Explainer
from prob_psenn_tf.method.explanation import RIVALS, Place, choose
from prob_psenn_tf.models.one_class import OneClass
from prob_psenn_tf.models.part_psenn import PartPSENN
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.models.protocols import HasConcepts, HasPrototypes
from prob_psenn_tf.review import part_reasons, strange_reasons
from prob_psenn_tf.review.findings import Findings
from prob_psenn_tf.review.thumbnails import Thumbnails

_GALLERY, _DISTANCES, _AT_A_TIME, _DIMMED = 8, 30, 256, 0.15

Json = dict[str, Any]


def explained(
    found: Findings, kept: np.ndarray, thumbnails: Thumbnails
) -> tuple[Json, Iterator[Json]]:
    """What the page needs of the model, and what it needs for each image in `kept`."""
    if isinstance(found.model, PartPSENN):
        return part_reasons.explained(found.model, found, kept, thumbnails)
    if isinstance(found.model, OneClass):
        return strange_reasons.explained(found.model, found, kept, thumbnails)
    if found.explainer:
        return _by_sampled_prototypes(found.explainer, found, kept, thumbnails)
    if isinstance(found.model, HasPrototypes):
        return _by_point_prototypes(found.model, found, kept, thumbnails)
    if isinstance(found.model, HasConcepts):
        return _by_concepts(found.model, found, kept, thumbnails)
    return {}, ({} for _ in kept)


def heat_maps(found: Findings, chosen: np.ndarray, thumbnails: Thumbnails) -> dict[int, list[int]]:
    """For each image, two copies that are lit where it speaks for the answer and the runner-up."""
    model, result = found.model, dict[int, list[int]]()
    if not (isinstance(model, ProbPSENN) and model.kind.has_pictures):
        return result
    with progress.bar(len(chosen), "Heat maps") as bar:
        for index in chosen.tolist():
            pixels = np.atleast_3d(found.collection.images[index])
            heat = model.explain(model.kind.from_pixels(pixels)).heat_map[..., None]
            for sign in (1, -1):
                light = np.clip(sign * heat / (np.quantile(np.abs(heat), 0.95) + 1e-12), _DIMMED, 1)
                lit = functools.partial(np.multiply, pixels, light)
                result.setdefault(index, []).append(thumbnails.add(("heat", index, sign), lit))
            bar.update()
    return result


def _by_sampled_prototypes(
    explainer: Explainer, found: Findings, kept: np.ndarray, thumbnails: Thumbnails
) -> tuple[Json, Iterator[Json]]:
    kind, sets, stand_ins = explainer.kind, explainer.sets, explainer.stand_ins
    examples = explainer.fitted.examples

    def name_of(index: int) -> str:
        return str(examples.sources[index]) if examples else ""

    def example(index: int) -> int:
        return thumbnails.add(
            ("example", index),
            lambda: examples.picture(index) if examples else None,
            name_of(index),
        )

    def prototype(place: Place) -> int:
        if stand_ins is not None:
            return example(int(stand_ins[place]))
        if not kind.is_drawn:
            return thumbnails.add(place, lambda: None, "no picture")
        return thumbnails.add(place, lambda: kind.to_pixels(explainer.decode(sets[place])))

    def neighbours(index: int, label: int) -> list[list[float]]:
        near = explainer.nearest(found.codes[index], label, NEIGHBOURS + 1)
        others = [k for k in near if name_of(k) != found.collection.names[index]]
        return [[example(k), _short(near[k])] for k in others[:NEIGHBOURS]]

    def one(index: int, d: np.ndarray) -> Json:
        kinds = choose(
            d, found.assessment.probabilities[index], stand_ins, int(found.assessment.labels[index])
        )
        places = kinds["evidence"] + kinds["counter_arguments"]
        for other in (own := found.classes_to_show(index)):
            if other not in (label for _, label in places):
                places += [(int(n), other) for n in d[:, other].argsort()[:RIVALS]]
        classes: list[Json] = [
            {
                "label": label,
                "prototypes": [[prototype(p), _short(d[p])] for p in places if p[1] == label],
                "distances": list(map(_short, d[:_DISTANCES, label])),
            }
            for label in dict.fromkeys(label for _, label in places)
        ]
        for rank, row in enumerate(classes if examples else []):
            if rank < 2 or row["label"] in own:
                row["neighbours"] = neighbours(index, row["label"])
        return {"classes": classes}

    def each() -> Iterator[Json]:
        for part in np.split(kept, range(_AT_A_TIME, len(kept), _AT_A_TIME)):
            yield from map(one, part, explainer.distances(found.codes[part]))

    def gallery(label: int) -> list[int]:
        count = _GALLERY if stand_ins is None else len(sets)
        return list(dict.fromkeys(prototype((n, label)) for n in range(len(sets))[:count]))

    galleries = [gallery(label)[:_GALLERY] for label in range(sets.shape[1])]
    return {"galleries": galleries, "standIns": stand_ins is not None}, each()


def _by_point_prototypes(
    model: HasPrototypes, found: Findings, kept: np.ndarray, thumbnails: Thumbnails
) -> tuple[Json, Iterator[Json]]:
    images, labels = model.decoded_prototypes()
    pictures = _add_all(thumbnails, "prototype", found.model.kind.to_pixels(images))

    def one(index: int, d: np.ndarray) -> Json:
        order = d.argsort()
        nearest = dict.fromkeys(
            [int(found.assessment.probabilities[index].argmax()), *labels[order]]
        )
        tiles = {
            int(label): [[pictures[j], _short(d[j])] for j in order[labels[order] == label]]
            for label in [*list(nearest)[: 1 + RIVALS], *found.classes_to_show(index)]
        }
        return {"classes": [{"label": label, "prototypes": own} for label, own in tiles.items()]}

    galleries = [
        [pictures[j] for j in np.flatnonzero(labels == i)] for i in range(found.model.num_classes)
    ]
    return {"galleries": galleries}, map(one, kept, model.distances(found.inputs[kept]))


def _by_concepts(
    model: HasConcepts, found: Findings, kept: np.ndarray, thumbnails: Thumbnails
) -> tuple[Json, Iterator[Json]]:
    x, grounding = found.inputs[kept], found.model.reference.fitted.grounding
    concepts: list[Json] = [{"name": name, "pictures": []} for name in model.concept_names or ()]
    for concept, images in zip(concepts, grounding.images if grounding else [], strict=False):
        concept["pictures"] = _add_all(
            thumbnails, concept["name"], found.model.kind.to_pixels(images)
        )
    theta = model.relevances(x)[np.arange(len(x)), :, found.assessment.labels[kept]]
    return {"concepts": concepts}, (
        {"contributions": list(map(_short, row))} for row in theta * model.encode(x)
    )


def _add_all(thumbnails: Thumbnails, kind: str, images: np.ndarray) -> list[int]:
    return [thumbnails.add((kind, index), image.copy) for index, image in enumerate(images)]


def _short(value: float) -> float:
    rounded = float(f"{value:.3g}")
    return int(rounded) if rounded.is_integer() else rounded
