"""Makes an explanation from where each part was found."""

from typing import TYPE_CHECKING

import numpy as np

from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.explain import explaining, part_matches
from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.explain.part_explanation import Match, Part, PartExplanation
from prob_psenn_tf.explain.part_matches import crop, in_file
from prob_psenn_tf.extensions import patches
from prob_psenn_tf.extensions.patches import Found, NearestPatches

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas


def explain(
    explainer: Explainer,
    phi: NearestPatches,
    image: np.ndarray,
    size: np.ndarray,
    assessment: Assessment,
    seen: tuple[np.ndarray, Found],
) -> PartExplanation:
    """From the assessment of a batch of one image, with its codes and what the parts found."""
    fitted, shape, answers = explainer.fitted, image.shape, assessment.answers
    statistics, matches = fitted.part_statistics, answers.matches
    assert statistics
    assert matches
    z, found = seen
    terms, places, gaps, strengths = (
        x[0] for x in (matches.terms, matches.places, matches.gaps, matches.strengths)
    )
    codes, is_found = found.codes[0][..., :-1], part_matches.found_parts(fitted, gaps)
    boxes, spots, draws = (
        patches.boxes(phi.grid, shape),
        patches.spots(phi.grid),
        phi.split(explainer.sets).numpy(),
    )
    whole = explaining.explain(explainer, image, assessment, found.terms[0].sum(axis=-1))

    def of_class(label: int, other: int) -> tuple[Part, ...]:
        itself = part_matches.itself(fitted, label, codes[label].ravel(), boxes[places[label]])
        weights = part_matches.weights(terms, strengths, label, other)
        searches = phi.gaps(z, draws[:, label, : phi.parts]).numpy()[0]  # [N, K, P]

        def like(k: int, code: np.ndarray | None) -> tuple[Match, ...]:
            indices = part_matches.likest(fitted, label, k, code, left_out=itself)
            return tuple(part_matches.match(fitted, index, k, shape) for index in indices)

        def part(k: int) -> Part:
            box, is_there = boxes[places[label, k]], is_found[label, k]
            nearest = spots[np.argsort(searches[:, k], axis=-1)[:, : phi.pooled]]
            agrees = (np.abs(nearest - spots[places[label, k]]).max(axis=-1) <= 1).any(axis=1)
            closest = Match(None, in_file(box, shape, size), crop(image, box, shape))
            return Part(
                label,
                k,
                closest.box if is_there else None,
                closest.image if is_there else None,
                weight=float(weights[k]),
                agreement=float(agrees.mean()),
                typicality=statistics.nearer_than(label, k, gaps[label, k]),
                matches=like(k, codes[label, k] if is_there else None),
                closest=closest,
            )

        rows = sorted(map(part, range(phi.parts)), key=lambda part: (part.missing, -part.weight))
        if matches.whole is not None:
            weight = part_matches.whole_weight(matches.whole[0], label, other)
            all_of_it = Match(None, in_file(part_matches.whole_box(shape), shape, size), image)
            alike = like(phi.parts, codes[label, -1])
            rows.append(
                Part(label, phi.parts, all_of_it.box, image, weight, 1, 1, alike, all_of_it, True)
            )
        return tuple(rows)

    to_means = phi.gaps(z, draws.mean(axis=0)[:, : phi.parts]).numpy()[0]  # [c, K, P]
    nearness = phi.unit.numpy() * np.maximum(statistics.limits[..., None] - to_means, 0).sum(axis=1)
    strangest = None
    if answers.strange_patches is not None:
        strangest = in_file(boxes[answers.strange_patches[0].argmax()], shape, size)
    return PartExplanation(
        **{**vars(whole), "layout": _draw},
        parts=of_class(whole.label, whole.rivals[0]),
        parts_against=of_class(whole.rivals[0], whole.label),
        size=tuple(size.tolist()),
        codes=codes.reshape(len(codes), -1),
        nearness=nearness.reshape(-1, *phi.grid),
        strangest=strangest,
    )


def _draw(canvas: "Canvas", explanation: PartExplanation, ours: bool) -> None:
    from prob_psenn_tf.explain import part_picture  # matplotlib is slow to import.

    part_picture.draw(canvas, explanation)
