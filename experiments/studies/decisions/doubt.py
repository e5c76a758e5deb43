"""How uncertainty and calibration move with the number of examples, and with wrong labels."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

import prob_psenn_tf as pp
from experiments.studies.photos.plain_classifiers import logistic
from prob_psenn_tf import metrics
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.dataset import joined

SIZES = (5, 10, 20, 40, 80)

_WRONG, _TESTED = 0.05, 600


def measure(data: Dataset, seed: int, sizes: tuple[int, ...], **settings: Any) -> dict[str, float]:
    """`data` holds vectors, or with `settings` for a backbone, photographs."""
    random, every = np.random.default_rng(seed), joined([data.train, data.validation])
    every, test = every.take(random.permutation(len(every))), data.test.take(slice(_TESTED))
    classes, found = len(data.class_names), {}

    def assessed(train: Split) -> Any:
        own = dataclasses.replace(data, train=train, validation=train.take(slice(0)))
        return pp.fit(own, "photos", seed=seed, verbose=0, exemplars=0, **settings).assess(
            test.images
        )

    for size in (size for size in sizes if size <= np.bincount(every.labels).min()):
        assessment = assessed(train := _first(every, lambda label, size=size: size))
        found[f"epistemic_{size}"] = assessment.uncertainty.epistemic.mean()
        found[f"u_e_{size}"] = assessment.uncertainty.explanation_epistemic.mean()
        found[f"ece_{size}"] = 100 * metrics.calibration_error(
            assessment.probabilities, test.labels
        )
        if data.holds_vectors:
            rival = logistic().fit(train.images, train.labels).score(test.images, test.labels)
            found[f"lead_{size}"] = 100 * (np.mean(assessment.labels == test.labels) - rival)
    if np.bincount(every.labels).min() >= SIZES[-1]:
        few = seed % classes
        assessment = assessed(_first(every, lambda label: SIZES[0] if label == few else SIZES[-1]))
        found["epistemic_few"] = assessment.uncertainty.epistemic[test.labels == few].mean()
        found["epistemic_many"] = assessment.uncertainty.epistemic[test.labels != few].mean()
    labels, count = every.labels.copy(), round(_WRONG * len(every))
    labels[:count] = (labels[:count] + random.integers(1, classes, count)) % classes
    trainings = {"ece": every} if data.holds_vectors else {}  # `photos` measures that of parts.
    for name, train in (
        trainings | {"ece_wrong": dataclasses.replace(every, labels=labels)}
    ).items():
        found[name] = 100 * metrics.calibration_error(assessed(train).probabilities, test.labels)
    return {name: float(value) for name, value in found.items()}


def _first(split: Split, count: Callable[..., int]) -> Split:
    own = [np.flatnonzero(split.labels == i)[: count(i)] for i in np.unique(split.labels)]
    return split.take(np.concatenate(own))
