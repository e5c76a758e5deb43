"""A tag that gives one class away in training, and what one marked box does about it."""

import csv
import dataclasses
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import prob_psenn_tf as pp
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.images.decode import as_pil
from prob_psenn_tf.explain import part_explanation, part_matches

_TAGGED, _SIDE, _CORNER = 0.9, 0.1, 0.06


def measure(data: Dataset, label: int, settings: dict[str, Any]) -> dict[str, float]:
    """The tag is on 90% of class `label` in training, and on the other classes in testing."""
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:

        def tagged(split: Split, name: str) -> Split:
            own = (split.labels == label) & (random.random(len(split)) < _TAGGED)
            files = list(split.images.sources)
            for index in np.flatnonzero(split.labels != label if name == "test" else own):
                files[index] = Path(folder, f"{name}{index}.png")
                as_pil(_with_tag(split.images[index])).save(files[index], compress_level=1)
            return dataclasses.replace(
                split, images=dataclasses.replace(split.images, sources=files)
            )

        train, validation, test = (tagged(split, name) for name, split in data.splits.items())
        spoiled = dataclasses.replace(data, train=train, validation=validation, test=test)
        misled = pp.fit(spoiled, **settings)
        share, match = _tags_part(misled, label)
        with (marks := Path(folder, "corrections.csv")).open("w", newline="") as file:
            row = match.source, "ignore", " ".join(map(str, match.box))
            csv.writer(file).writerows([("file", "action", "box"), row])
        mended = pp.fit(spoiled, corrections=marks, **settings)
        models = {"tag_misled": misled, "tag_ignored": mended}
        found = {k: np.mean(m.assess(test.images).labels == test.labels) for k, m in models.items()}
    return {name: 100 * float(v) for name, v in (found | {"tag_is_a_part": share}).items()}


def _with_tag(image: np.ndarray) -> np.ndarray:
    """A yellow square with a red cross, near the top left corner."""
    start, side = (round(share * len(image)) for share in (_CORNER, _SIDE))
    tag = image[start : start + side, start : start + side]
    tag[:] = 255, 220, 0
    tag[side // 3 : -side // 3] = tag[:, side // 3 : -side // 3] = 200, 0, 0
    return image


def _tags_part(model: pp.Classifier, label: int) -> tuple[float, part_explanation.Match]:
    """How often a part lies on the tag, and the first crop of it that the review page shows."""
    fitted, side = model.reference.fitted, model.kind.shape[0]
    assert fitted.examples
    assert fitted.part_locations
    boxes, centre = (
        fitted.part_locations.boxes[fitted.examples.labels == label],
        (_CORNER + _SIDE / 2) * side,
    )
    shares = ((boxes[..., :2] < centre) & (boxes[..., 2:] > centre)).all(axis=-1).mean(axis=0)
    k = int(shares.argmax())
    return shares[k], part_matches.match(
        fitted, part_matches.likest(fitted, label, k, None)[0], k, model.kind.shape
    )
