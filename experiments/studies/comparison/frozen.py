"""Sampled prototypes, point prototypes and a black box, on one backbone and in the same folds."""

import dataclasses
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from experiments.runs.report import Outcomes
from experiments.studies.photos.plain_classifiers import logistic
from prob_psenn_tf import metrics
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.data.dataset import Uncorrected
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.networks import backbones
from prob_psenn_tf.training import fitting, presets
from prob_psenn_tf.training.folds import FOLDS, Folds
from prob_psenn_tf.training.heads import cross_validated
from prob_psenn_tf.training.heads.out_of_fold import OutOfFold


class Result(NamedTuple):
    """One column's answers out of fold and on the test split, and the test's own doubts by name."""

    out_of_fold: Outcomes
    test: Outcomes
    doubts: Mapping[str, np.ndarray]
    seconds: float


def measure(settings: Mapping[str, Any], data: Dataset) -> Iterator[dict[str, Any]]:
    """Yields a line for each column. The first is the preset's own."""
    config: Any = presets.resolve({"folds": FOLDS, **settings})
    heads, embed = {"whole": 0}, None
    if not data.holds_vectors:  # Embedding comes first, so that it counts in nobody's time.
        embed = Embedder(
            backbones.load(config.backbone, (data.image_shape[0], data.image_shape[1]))
        )
        if config.parts and embed.grid != (1, 1):
            heads = {"parts": config.parts, **heads}
        for split in data.splits.values():
            dataclasses.replace(embed, patches="parts" in heads)(split.images)
    test = data.uncorrected("test")
    test = test.take(~Seen.of(data.train, data.validation).among(test.split))

    results = {}
    for head, parts in heads.items():
        for name, points in ((head, False), (f"{head}_points", True)):
            own = {**settings, "folds": config.folds, "parts": parts, "point_prototypes": points}
            results[name] = _of_prototypes(own, data, test)
    results["logistic"] = _of_logistic_regression(config, data, test, embed)
    first = next(iter(results.values()))
    for name, result in results.items():
        yield {
            "name": name,
            "seed": config.seed,
            "backbone": config.backbone,
            "examples": [len(result.out_of_fold.labels), len(test.split)],
            "folds": config.folds,
            "metrics": _metrics(result, first),
        }


def _of_prototypes(settings: Mapping[str, Any], data: Dataset, test: Uncorrected) -> Result:
    started = time.perf_counter()
    model = fitting.train(presets.resolve({**settings, "thumbnails": False}), data, verbose=0)
    seconds, assessment = time.perf_counter() - started, model.assess(test.split.images)
    held_out = Outcomes.held_out(model.reference.current(CalibrationSet), model.num_classes)
    names = ["total", "explanation_epistemic"]
    if not settings["point_prototypes"]:  # These need a spread of prototypes.
        names += ["epistemic", "explanation_aleatoric"]
    doubts = {name: assessment.scores[name] for name in names}
    return Result(
        held_out, Outcomes.of(test, assessment.probabilities, assessment.labels), doubts, seconds
    )


def _of_logistic_regression(
    config: Any, data: Dataset, test: Uncorrected, embed: Embedder | None
) -> Result:
    """Its probabilities are calibrated as the heads' are, so that only the classifier differs."""
    started, examples = time.perf_counter(), cross_validated.examples_of(data)
    real, trained = cross_validated.features_of(examples, data, embed)
    folds = Folds.of(examples, config.folds)
    shares = ClassShares.of(config.class_shares, data.class_names, folds.labels[folds.is_kept])

    def fitted(trains: np.ndarray) -> Any:
        return logistic().fit(trained[trains], folds.labels[trains])

    def distances(regression: Any, rows: np.ndarray) -> np.ndarray:
        p = np.maximum(regression.predict_proba(rows), 1e-30)
        return -np.log(p[:, None]).astype(np.float32)

    d = folds.answered(lambda trains, is_held: distances(fitted(trains), real[is_held]))
    heat = temperature.of_distances(d, folds.original[folds.is_tried], shares, False).value
    final = fitted(folds.is_kept)
    result = OutOfFold.of(folds, d / heat, distances(final, real) / heat, shares, False)
    seconds = time.perf_counter() - started

    rows = embed(test.split.images) if embed else test.split.images
    p = result.scaling.probabilities(distances(final, rows) / heat)
    held_out = Outcomes.of(examples, result.probabilities, result.probabilities.argmax(axis=1))
    doubts = {"total": special.entr(p).sum(axis=1)}
    return Result(held_out, Outcomes.of(test, p, p.argmax(axis=1)), doubts, seconds)


def _metrics(result: Result, first: Result) -> dict[str, float]:
    found = {"seconds": result.seconds}
    for name, outcomes in (("accuracy", result.out_of_fold), ("test", result.test)):
        low, high = metrics.interval(outcomes.right, outcomes.groups)
        found |= {
            name: 100 * outcomes.right.mean(),
            f"{name}_low": 100 * low,
            f"{name}_high": 100 * high,
        }
    right, p, labels = (
        result.out_of_fold.right,
        result.out_of_fold.probabilities,
        result.out_of_fold.labels,
    )
    if result is not first:
        found["gain"], found["gain_margin"] = _paired(
            1.0 * right - first.out_of_fold.right, result.out_of_fold.groups
        )
    if p is not None:
        found["ece"] = 100 * metrics.calibration_error(p, labels)
        found["nll"] = metrics.negative_log_likelihood(p, labels)
        if 0 < right.mean() < 1:
            found["finds_errors"] = metrics.auroc(-p.max(axis=1)[right], -p.max(axis=1)[~right])
    if 0 < (right := result.test.right).mean() < 1:
        for name, doubt in result.doubts.items():
            found[f"finds_errors_{name}"] = metrics.auroc(doubt[right], doubt[~right])
    return {name: float(value) for name, value in found.items()}


def _paired(differences: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """Their mean and its 95% margin, in points, with the variance taken between groups."""
    members = np.unique(groups, return_inverse=True)[1]
    totals = np.bincount(members, differences - differences.mean())
    return 100 * differences.mean(), 196 * float(np.linalg.norm(totals)) / len(differences)
