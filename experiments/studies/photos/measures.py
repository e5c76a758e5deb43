"""What the photos preset reaches, beside plain classifiers on the same backbone."""

import dataclasses
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import prob_psenn_tf as pp
from experiments.studies.photos import places, shortcuts, wrong_labels
from experiments.studies.photos.plain_classifiers import logistic, nearest_neighbours
from prob_psenn_tf import metrics
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.dataset import joined
from prob_psenn_tf.data.splits import by_groups
from prob_psenn_tf.inputs.embedding import Embedder

_FOLDS, _FOREIGN, _IN_FLOAT32 = 3, 150, 1000


@dataclasses.dataclass(frozen=True)
class Subject:
    """A dataset, and how it is measured. `split` is "test", "validation" or "folds"."""

    data: Dataset
    split: str = "test"
    body_parts: Path | None = None
    masks: Path | None = None
    tagged: str | None = None

    def rounds(self) -> Iterator[Dataset]:
        """Each has what is to be reported as its test split."""
        data = self.data
        if self.split == "validation":
            data = dataclasses.replace(data, validation=data.test, test=data.validation)
        if self.split != "folds":
            yield data
            return
        every = joined(data.splits.values())
        folds = by_groups.folds(every.labels, every.groups, _FOLDS)
        for fold in range(_FOLDS):
            train, test = every.take(folds != fold), every.take(folds == fold)
            yield dataclasses.replace(data, train=train, validation=train.take(slice(0)), test=test)


def measure(
    subjects: Mapping[str, Subject], settings: dict[str, Any], seeds: int, painted: int
) -> Iterator[dict[str, Any]]:
    """Yields a line of metrics for each dataset and seed. Folds count by their sizes."""
    for seed in range(seeds):
        for name, subject in subjects.items():
            print(f"Seed {seed} on {name} ...", file=sys.stderr)
            foreign = [
                s.data.test.images[:_FOREIGN] for other, s in subjects.items() if other != name
            ]
            rounds = list(subject.rounds())
            own = {"preset": "photos", "seed": seed, "verbose": 0, **settings}
            results = [
                _one(data, subject, own, foreign, -(-painted // len(rounds))) for data in rounds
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
    data: Dataset, subject: Subject, settings: dict[str, Any], foreign: list[Any], painted: int
) -> tuple[dict[str, float], np.ndarray]:
    seed, test = settings["seed"], data.test
    model: Any = pp.fit(data, **settings)
    found = {"parts": model.distance.parts}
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
        if embed.precision != "float32":
            exact = Embedder(model.backbone, True, "float32")(test.images[:_IN_FLOAT32])
            changed = model.assess(exact).labels != assessment.labels[:_IN_FLOAT32]
            found["precision"] = 100 * changed.mean()
    if seed == 0 and subject.tagged:
        label = data.class_names.index(subject.tagged)
        found |= {"tag_never": found["accuracy"], **shortcuts.measure(data, label, settings)}
    return found | wrong_labels.found(vectors[0], seed), assessment.probabilities


def _plain(train: Split, test: Split) -> dict[str, float]:
    """On the whole image's features, and the very photos that the model trained on."""
    rivals = {"logistic": logistic(), "knn": nearest_neighbours()}
    for rival in rivals.values():
        rival.fit(train.images, train.labels)
    rivals["whole"] = pp.ProbPSENNClassifier().fit(train.images, train.labels, train.groups)
    return {name: 100 * rival.score(test.images, test.labels) for name, rival in rivals.items()}
