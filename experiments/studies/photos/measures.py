"""What the photos preset reaches, beside plain classifiers on the same features."""

import dataclasses
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import prob_psenn_tf as pp
from experiments.studies.photos import heat_maps, wrong_labels
from experiments.studies.photos.plain_classifiers import logistic, nearest_neighbours
from prob_psenn_tf import metrics
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.training import batches, presets

_FEW, _LEFT_OUT = 5, 10


def measure(
    datasets: Mapping[str, Dataset],
    splits: Mapping[str, str],
    settings: dict[str, Any],
    seeds: int,
    maps: int,
) -> Iterator[dict[str, Any]]:
    """Yields a line of metrics for each dataset and seed, on the split that `splits` names."""
    reported = {name: getattr(data, splits[name]) for name, data in datasets.items()}
    for seed in range(seeds):
        for name, data in datasets.items():
            print(f"Seed {seed} on {name} ...", file=sys.stderr)
            model = pp.fit(data, "photos", seed=seed, verbose=0, **settings)
            vectors = _embedded(model, data)
            vectors = dataclasses.replace(vectors, test=getattr(vectors, splits[name]))
            said = model.assess(vectors.test.images)
            found = _beside_baselines(model, vectors)
            found["agreement"] = 100 * model.inference.explainer().agreement(said.outputs["codes"])
            for other in (other for other in datasets if other != name):
                foreign = model.novelty(reported[other].images)
                found[f"auroc:{other}"] = metrics.auroc(said.outputs["novelty"], foreign)
            images = reported[name].images[seed * maps : (seed + 1) * maps]
            found |= heat_maps.margins_removed(model, np.asarray(images), seed)

            found |= wrong_labels.found(vectors.train, seed)

            head = {"seed": seed, "verbose": 0, **settings}
            few = dataclasses.replace(vectors, train=_first(vectors.train, _FEW))
            found |= {f"few_{k}": v for k, v in _beside_baselines(pp.fit(few, **head), few).items()}
            if len(data.class_names) >= 2 * _LEFT_OUT:
                found["auroc_left_out"] = _left_out(vectors, head)
            yield {
                "label": name,
                "seed": seed,
                "split": splits[name],
                "images": len(vectors.test),
                "heat_maps": len(images),
                "backbone": settings["backbone"],
                "metrics": found,
            }


def _embedded(model: pp.Classifier, data: Dataset) -> Dataset:
    return data.with_images(lambda split: model.kind.batch(split.images))


def _beside_baselines(model: pp.Classifier, vectors: Dataset) -> dict[str, float]:
    """The baselines train on the very images that the model did: not on the held-out ones."""
    train = batches.without_held_out(presets.resolve({"preset": "photos"}), vectors)[0].train
    test, said = vectors.test, model.assess(vectors.test.images)
    rivals = {"logistic": logistic(), "knn": nearest_neighbours()}
    found = {
        "accuracy": 100 * float(np.mean(said.labels == test.labels)),
        "ece": 100 * metrics.calibration_error(said.probabilities, test.labels),
    }
    for name, rival in rivals.items():
        found[name] = 100 * rival.fit(train.images, train.labels).score(test.images, test.labels)
    return found


def _first(split: Split, count: int) -> Split:
    classes = np.unique(split.labels)
    return split.take(np.concatenate([np.flatnonzero(split.labels == i)[:count] for i in classes]))


def _left_out(vectors: Dataset, head: dict[str, Any]) -> float:
    """The AUROC of novelty for random classes that the model did not train on."""
    count = len(vectors.class_names)
    known = np.sort(np.random.RandomState(head["seed"]).permutation(count)[_LEFT_OUT:])

    def familiar(split: Split) -> Split:
        kept = split.take(np.isin(split.labels, known))
        return dataclasses.replace(kept, labels=np.searchsorted(known, kept.labels))

    train, validation, test = map(familiar, (vectors.train, vectors.validation, vectors.test))
    model = pp.fit(Dataset(train, validation, test, tuple(map(str, known))), **head)
    novelty, is_known = model.novelty(vectors.test.images), np.isin(vectors.test.labels, known)
    return metrics.auroc(novelty[is_known], novelty[~is_known])
