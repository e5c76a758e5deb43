"""Whether parts lie where a person would look. Body parts and masks train nothing."""

import csv
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from prob_psenn_tf.answers import PartMatches
from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.data import Split
from prob_psenn_tf.explain.part_matches import found_parts
from prob_psenn_tf.models.part_psenn import PartPSENN

_NEAR = 36 / 227
"""Of the side: how near to a body part is on the bird, and half the side of consistency's box."""

_USUALLY, _GREY = 0.8, 128


@dataclasses.dataclass(frozen=True, eq=False)
class Shown:
    """The answer's parts in each photo: [n, K, 2] centres as shares of the sides, x first, whether
    they are found, and which is the strongest."""

    labels: np.ndarray
    centres: np.ndarray
    found: np.ndarray
    strongest: np.ndarray

    @classmethod
    def of(cls, model: PartPSENN, assessment: Assessment, labels: np.ndarray) -> "Shown":
        """The parts of the classes in `labels`."""
        matches = _matches(assessment)
        rows, grid = np.arange(len(labels)), model.distance.grid
        places, strengths = matches.places[rows, labels], matches.strengths[rows, labels]
        centres = (np.stack(np.unravel_index(places, grid), axis=-1) + 0.5) / grid
        found = found_parts(model.reference.fitted, matches.gaps)[rows, labels]
        return cls(
            labels, centres[..., ::-1], found, np.where(found, strengths, -np.inf).argmax(axis=1)
        )


def on_bodies(answers: Shown, own: Shown, test: Split, table: Path) -> dict[str, float]:
    """`table` has a row for each file, and each visible body part as "x y"."""
    with table.open(newline="") as file:
        rows = {name: cells for name, *cells in csv.reader(file)}
    sizes = np.array([Image.open(path).size for path in test.images.sources])
    points = np.array([[cell.split() or ["nan"] * 2 for cell in rows[i]] for i in test.ids], float)
    points /= sizes[:, None]

    def offsets(shown: Shown) -> np.ndarray:
        return points[:, None] - shown.centres[:, :, None]

    near = (np.linalg.norm(offsets(answers), axis=-1) <= _NEAR).any(axis=-1)
    inside, visible = np.abs(offsets(own)).max(axis=-1) <= _NEAR, np.isfinite(points[..., 0])
    shares = [
        inside[members].sum(axis=0) / np.maximum(visible[members].sum(axis=0), 1)
        for members in (test.labels == label for label in np.unique(test.labels))
    ]
    strongest = near[np.arange(len(near)), answers.strongest][answers.found.any(axis=1)]
    return {
        "strongest_on_body": 100 * strongest.mean(),
        "shown_on_body": 100 * near[answers.found].mean(),
        "consistency": 100 * float(np.mean(np.max(shares, axis=-1) >= _USUALLY)),
    }


def on_defects(shown: Shown, test: Split, masks: Path, grid: Sequence[int]) -> dict[str, float]:
    """Over the photos whose mask marks something. A hit's patch, or one beside it, touches that."""
    rows = []
    for index, name in enumerate(test.ids):
        path = masks / f"{Path(name).stem}.png"
        if path.exists() and (mask := np.asarray(Image.open(path).convert("L")) > 127).any():
            marked = (np.argwhere(mask) + 0.5) / mask.shape
            centre = shown.centres[index, shown.strongest[index], ::-1]
            is_hit = (np.abs(marked - centre) * grid <= 1.5).all(axis=1).any()
            is_boxed = shown.found[index].any()
            rows.append(
                (is_hit and is_boxed, is_boxed and shown.labels[index] == test.labels[index])
            )
    hits, right = np.array(rows).T
    return {"on_defect": 100 * hits.mean(), "on_defect_if_right": 100 * hits[right].mean()}


def margins_lost(model: PartPSENN, images: np.ndarray, seed: int) -> dict[str, float]:
    """In percent of the summed margins, when the strongest part's box or a random one is grey."""
    assessment, random = model.assess(images), np.random.default_rng(seed)
    assert assessment.box is not None
    boxed = np.flatnonzero(np.isfinite(assessment.box[:, 0]))
    every = model.boxes
    classes = np.argsort(-assessment.probabilities[boxed], axis=1)[:, :2]

    def margin(photos: np.ndarray) -> float:
        d = model.distances(photos).mean(axis=1)
        return float(np.diff(np.take_along_axis(d, classes, axis=1)).sum())

    result, whole = {}, margin(images[boxed])
    for name, boxes in {
        "part": assessment.box[boxed],
        "random": random.choice(every, len(boxed)),
    }.items():
        painted = images[boxed]
        for image, (left, top, right, bottom) in zip(painted, boxes.astype(int), strict=True):
            image[top:bottom, left:right] = _GREY
        result[f"lost_{name}"] = 100 * (1 - margin(painted) / whole)
    return result


def _matches(assessment: Assessment) -> PartMatches:
    assert assessment.answers.matches
    return assessment.answers.matches
