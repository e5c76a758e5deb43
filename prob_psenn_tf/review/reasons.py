"""Each image's explanation as the page shows it, as far as the model has one."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from prob_psenn_tf import progress
from prob_psenn_tf.explain import exemplars, prototypes
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.models.protocols import HasConcepts, HasPrototypes
from prob_psenn_tf.review.album import Album
from prob_psenn_tf.review.findings import Findings

_GALLERY, _DISTANCES, _AT_A_TIME, _DIMMED = 8, 30, 256, 0.15

Json = dict[str, Any]


def explained(found: Findings, kept: np.ndarray, album: Album) -> tuple[Json, Iterator[Json]]:
    """What the page needs of the model, and what it needs for each image in `kept`."""
    if isinstance(found.model, ProbPSENN):
        return _by_sampled_prototypes(found, kept, album)
    if isinstance(found.model, HasPrototypes):
        return _by_point_prototypes(found, kept, album)
    if isinstance(found.model, HasConcepts):
        return _by_concepts(found, kept, album)
    return {}, ({} for _ in kept)


def heat_maps(found: Findings, chosen: np.ndarray, album: Album) -> dict[int, list[int]]:
    """For each image, two copies that are lit where it speaks for the answer and the runner-up."""
    model, result = found.model, dict[int, list[int]]()
    if not isinstance(model, ProbPSENN) or len(model.example_shape) == 1:
        return result
    with progress.bar(len(chosen), "Heat maps") as bar:
        for index in chosen.tolist():
            pixels = np.atleast_3d(found.collection.images[index])
            heat = model.explain(model.from_pixels(pixels)).heat_map[..., None]
            for sign in (1, -1):
                light = np.clip(sign * heat / (np.quantile(np.abs(heat), 0.95) + 1e-12), _DIMMED, 1)
                lit = functools.partial(np.multiply, pixels, light)
                result.setdefault(index, []).append(album.add(("heat", index, sign), lit))
            bar.update()
    return result


def _by_sampled_prototypes(
    found: Findings, kept: np.ndarray, album: Album
) -> tuple[Json, Iterator[Json]]:
    model, sets = found.model, found.model.inference_sets()
    stand_ins = model.exemplars.stand_ins(sets) if model.shows_stand_ins else None

    def example(index: int) -> int:
        picture = functools.partial(model.exemplars.picture, index)
        return album.add(("example", index), picture, str(model.exemplars.sources[index]))

    def prototype(place: prototypes.Place) -> int:
        if stand_ins is not None:
            return example(int(stand_ins[place]))
        return album.add(place, lambda: model.to_pixels(model.decode(sets[place])))

    def neighbours(index: int, label: int) -> list[list[float]]:
        near = exemplars.nearest_to(model, found.codes[index], label, exemplars.NEIGHBOURS + 1)
        name = found.collection.names[index]
        others = [k for k in near if str(model.exemplars.sources[k]) != name]
        return [[example(k), _short(near[k])] for k in others[: exemplars.NEIGHBOURS]]

    def one(index: int, d: np.ndarray) -> Json:
        kinds = prototypes.choose(d, found.said.probabilities[index], stand_ins)
        places = kinds["evidence"] + kinds["counter_arguments"]
        classes: list[Json] = [
            {
                "label": label,
                "prototypes": [[prototype(p), _short(d[p])] for p in places if p[1] == label],
                "distances": list(map(_short, d[:_DISTANCES, label])),
            }
            for label in dict.fromkeys(label for _, label in places)
        ]
        for own in classes[:2] if model.exemplars else []:
            own["neighbours"] = neighbours(index, own["label"])
        return {"classes": classes}

    def each() -> Iterator[Json]:
        for part in np.split(kept, range(_AT_A_TIME, len(kept), _AT_A_TIME)):
            yield from map(one, part, model.latent_distances(found.codes[part]))

    def gallery(label: int) -> list[int]:
        count = _GALLERY if stand_ins is None else len(sets)
        return list(dict.fromkeys(prototype((n, label)) for n in range(len(sets))[:count]))

    galleries = [gallery(label)[:_GALLERY] for label in range(model.num_classes)]
    return {"galleries": galleries, "standIns": stand_ins is not None}, each()


def _by_point_prototypes(
    found: Findings, kept: np.ndarray, album: Album
) -> tuple[Json, Iterator[Json]]:
    model = found.model
    images, labels = model.decoded_prototypes()
    pictures = _add_all(album, "prototype", model.to_pixels(images))

    def one(index: int, d: np.ndarray) -> Json:
        order = d.argsort()
        nearest = dict.fromkeys([int(found.said.probabilities[index].argmax()), *labels[order]])
        tiles = {
            int(label): [[pictures[j], _short(d[j])] for j in order[labels[order] == label]]
            for label in list(nearest)[: 1 + prototypes.RIVALS]
        }
        return {"classes": [{"label": label, "prototypes": own} for label, own in tiles.items()]}

    galleries = [
        [pictures[j] for j in np.flatnonzero(labels == i)] for i in range(model.num_classes)
    ]
    return {"galleries": galleries}, map(one, kept, model.distances(found.inputs[kept]))


def _by_concepts(found: Findings, kept: np.ndarray, album: Album) -> tuple[Json, Iterator[Json]]:
    model, x = found.model, found.inputs[kept]
    grounding = model.explain(x[0]).grounding
    concepts = [{"name": name, "pictures": []} for name in model.concept_names]
    for concept, images in zip(concepts, [] if grounding is None else grounding, strict=False):
        concept["pictures"] = _add_all(album, concept["name"], model.to_pixels(images))
    theta = model.relevances(x)[np.arange(len(x)), :, found.said.labels[kept]]
    return {"concepts": concepts}, (
        {"contributions": list(map(_short, row))} for row in theta * model.encode(x)
    )


def _add_all(album: Album, kind: str, images: np.ndarray) -> list[int]:
    return [album.add((kind, index), image.copy) for index, image in enumerate(images)]


def _short(value: float) -> float:
    rounded = float(f"{value:.3g}")
    return int(rounded) if rounded.is_integer() else rounded
