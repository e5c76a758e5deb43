"""Makes an explanation from where each part was found."""

from typing import TYPE_CHECKING

import numpy as np

from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.explain import explaining
from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.explain.part_explanation import Part, PartExplanation
from prob_psenn_tf.explain.part_matches import crop, found_parts, in_file, likest, match, weights
from prob_psenn_tf.extensions.patches import NearestPatches

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas


def explain(
    explainer: Explainer,
    phi: NearestPatches,
    image: np.ndarray,
    size: np.ndarray,
    assessment: Assessment,
    z: np.ndarray,
) -> PartExplanation:
    """From one image's assessment, and its [P, l + 2] codes."""
    part_statistics, sets, boxes = (
        explainer.fitted.part_statistics,
        explainer.sets,
        phi.boxes(image.shape),
    )
    assert part_statistics
    assert assessment.answers.matches
    (terms,), (places,), (gaps,), (strengths,) = assessment.answers.matches
    every = phi.gaps(z[None], sets).numpy()[0]  # [P, N, c, K]
    unit = float(phi.scale.numpy()) / phi.parts
    whole = explaining.explain(explainer, image, assessment, unit * every.min(axis=0).sum(axis=-1))
    spots = np.stack(np.unravel_index(np.arange(len(z)), phi.grid), axis=1)

    def part(label: int, k: int, other: int) -> Part:
        place, is_found = places[label, k], found_parts(explainer.fitted, gaps)[label, k]
        drawn = spots[every[:, :, label, k].argmin(axis=0)]
        return Part(
            label,
            k,
            in_file(boxes[place], image.shape, size) if is_found else None,
            crop(image, boxes[place], image.shape) if is_found else None,
            weight=float(weights(terms, strengths, label, other)[k]),
            agreement=float(np.mean(np.abs(drawn - spots[place]).max(axis=1) <= 1)),
            typicality=part_statistics.nearer_than(label, k, gaps[label, k]),
            matches=tuple(
                match(explainer.fitted, index, k, image.shape)
                for index in likest(explainer.fitted, label, k, z[place, :-1] if is_found else None)
            ),
        )

    def of_class(label: int, other: int) -> tuple[Part, ...]:
        parts = (part(label, k, other) for k in range(phi.parts))
        return tuple(sorted(parts, key=lambda part: (part.missing, -part.weight)))

    to_means = phi.gaps(z[None], sets.mean(axis=0, keepdims=True)).numpy()[0, :, 0]
    nearness = unit * np.maximum(part_statistics.limits - to_means, 0).sum(axis=-1)  # [P, c]
    return PartExplanation(
        **{**vars(whole), "layout": _draw},
        parts=of_class(whole.label, whole.rivals[0]),
        parts_against=of_class(whole.rivals[0], whole.label),
        size=tuple(size.tolist()),
        codes=z[places][..., :-1].reshape(len(places), -1),
        nearness=nearness.T.reshape(-1, *phi.grid),
    )


def _draw(canvas: "Canvas", explanation: PartExplanation, ours: bool) -> None:
    from prob_psenn_tf.explain import part_picture  # matplotlib is slow to import.

    part_picture.draw(canvas, explanation)
