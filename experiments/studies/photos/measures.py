"""What the photos preset reaches, beside plain classifiers on the same backbone."""

import dataclasses
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import prob_psenn_tf as pp
from experiments.studies.photos import places, subjects, wrong_labels
from experiments.studies.photos.plain_classifiers import logistic, nearest_neighbours
from prob_psenn_tf import metrics
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.dataset import joined
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.networks import backbones

_FOREIGN, _IN_FLOAT32, _RATE = 150, 1000, 0.05


@dataclasses.dataclass(frozen=True)
class Subject:
    """A dataset, and how it is measured. `split` is "test", "validation" or "folds"."""

    data: Dataset
    split: str = "test"
    body_parts: Path | None = None
    masks: Path | None = None

    def rounds(self) -> Iterator[Dataset]:
        """Each has what is to be reported as its test split."""
        data = self.data
        if self.split == "validation":
            data = dataclasses.replace(data, validation=data.test, test=data.validation)
        if self.split != "folds":
            yield data
            return
        yield from subjects.in_folds(data)


def measure(
    every: Mapping[str, Subject],
    settings: dict[str, Any],
    seeds: int,
    painted: int,
    with_int8: bool,
) -> Iterator[dict[str, Any]]:
    """Yields a line of metrics for each dataset and seed. Folds count by their sizes."""
    for seed in range(seeds):
        for name, subject in every.items():
            print(f"Seed {seed} on {name} ...", file=sys.stderr)
            foreign = [s.data.test.images[:_FOREIGN] for other, s in every.items() if other != name]
            rounds = list(subject.rounds())
            own = {"preset": "photos", "seed": seed, "verbose": 0, **settings}
            results = [
                _one(data, subject, own, foreign, -(-painted // len(rounds)), with_int8)
                for data in rounds
            ]
            sizes = [len(data.test) for data in rounds]
            found = {
                k: np.average([r[k] for r, _ in results], weights=sizes) for k in results[0][0]
            }
            labels = np.concatenate([data.test.labels for data in rounds])
            found["ece"] = 100 * metrics.calibration_error(
                np.vstack([p for _, p in results]), labels
            )
            yield {
                "label": name,
                "seed": seed,
                "split": subject.split,
                "images": sum(sizes),
                "painted": painted,
                "backbone": settings["backbone"],
                "metrics": {metric: float(value) for metric, value in found.items()},
            }


def _one(
    data: Dataset,
    subject: Subject,
    settings: dict[str, Any],
    foreign: list[Any],
    painted: int,
    with_int8: bool,
) -> tuple[dict[str, float], np.ndarray]:
    seed, test = settings["seed"], data.test
    model: Any = pp.fit(data, **settings)
    marks = [shortcut for shortcut in model.shortcuts if shortcut.is_mark]
    found = {
        "with_whole": 100 * model.distance.whole,
        "parts": model.num_classes * model.distance.parts,
        "flagged": sum(max(1, len(mark.parts)) for mark in marks),
        "by_a_measure": len(model.shortcuts) - len(marks),
    }
    assessment = model.assess(test.images)
    found["accuracy"] = 100 * np.mean(assessment.labels == test.labels)
    if foreign:
        found["auroc"] = min(metrics.auroc(assessment.novelty, model.novelty(x)) for x in foreign)
    shown = places.Shown.of(model, assessment, assessment.labels)
    found["boxed"] = 100 * shown.found.any(axis=1).mean()
    if subject.body_parts:
        own = places.Shown.of(model, assessment, test.labels)
        found |= places.on_bodies(shown, own, test, subject.body_parts)
    if subject.masks:
        found |= places.on_defects(shown, test, subject.masks, model.distance.grid)
    some = np.random.default_rng(seed).permutation(len(test))[:painted]
    found |= places.margins_lost(model, np.asarray(test.images[some]), seed)
    embed = Embedder(model.backbone)
    train = joined([data.train, data.validation])
    vectors = [dataclasses.replace(split, images=embed(split.images)) for split in (train, test)]
    if seed == 0:  # These draw next to nothing at random.
        found |= _plain(*vectors)
        found |= _in_int8(data, settings) if with_int8 else {}
    return found | wrong_labels.found(vectors[0], seed), assessment.probabilities


def _in_int8(data: Dataset, settings: dict[str, Any]) -> dict[str, float]:
    """A float32 export is that model behind the same backbone in float32."""
    model: Any = pp.fit(data, precision="int8", **settings)
    assessment, some = model.assess(data.test.images, _RATE), slice(_IN_FLOAT32)
    exact = Embedder(backbones.load(settings["backbone"], model.backbone.size), patches=True)
    agrees = model.assess(exact(data.test.images[some])).labels == assessment.labels[some]
    return {
        "int8": 100 * np.mean(assessment.labels == data.test.labels),
        "int8_agrees": 100 * agrees[~assessment.decision.abstain[some]].mean(),
    }


def _plain(train: Split, test: Split) -> dict[str, float]:
    """On the whole image's features, and the very photos that the model trained on."""
    rivals = {"logistic": logistic(), "knn": nearest_neighbours()}
    for rival in rivals.values():
        rival.fit(train.images, train.labels)
    rivals["whole"] = pp.ProbPSENNClassifier().fit(train.images, train.labels, train.groups)
    return {name: 100 * rival.score(test.images, test.labels) for name, rival in rivals.items()}
