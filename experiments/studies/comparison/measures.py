"""Measures trained models side by side, on each of their datasets."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from experiments.runs.loading import load_model
from experiments.runs.store import Record
from experiments.studies.comparison import pictures
from experiments.studies.foreign import foreign_to
from experiments.studies.lines import line_of
from prob_psenn_tf import metrics
from prob_psenn_tf.data.dataset import Split
from prob_psenn_tf.decisions import abstention
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.models.protocols import HasPrototypes
from prob_psenn_tf.training.config import Config

_SCORES = {"total": "entropy", "explanation_epistemic": "u_e", "novelty": "novelty"}

_ABSTAIN_RATE = 0.05


def measure(
    runs: Sequence[tuple[str, Config]],
    yardsticks: Sequence[Config],
    records: Mapping[Config, Record],
    split: str,
    data_dir: str | None,
) -> Iterator[dict[str, Any]]:
    """Yields a line of metrics for each run. Its foreign inputs are the other runs' datasets.

    Args:
        runs: The name that each run is shown under, and its config.
        yardsticks: For each dataset a black box, to judge pictures, and perhaps a PSENN, to ration
            prototypes.
        records: Of the runs and the yardsticks.
        split: "validation" or "test".
        data_dir: As for `load_dataset`.
    """
    datasets = dict.fromkeys(config.dataset for _, config in runs)
    splits = {name: getattr(Config(name).load(data_dir), split) for name in datasets}
    for dataset, own in splits.items():
        foreign = foreign_to(own, splits)
        tools = {c.model: load_model(records[c].folder) for c in yardsticks if c.dataset == dataset}
        judge = tools["black_box"]
        judge_accuracy = 100 * float(np.mean(judge.assess(own.images).labels == own.labels))
        for name, config in (run for run in runs if run[1].dataset == dataset):
            record = records[config]
            model = load_model(record.folder)
            measured = {
                "parameters": record.metrics["parameters"],
                "training_minutes": record.metrics["training_seconds"] / 60,
                **_predictions(model, own, foreign),
            }
            if isinstance(model, HasPrototypes):
                measured |= _prototypes(model, judge, own) | {"judge_accuracy": judge_accuracy}
                if "psenn" in tools:
                    measured |= _beside_psenn(model, tools["psenn"], own)
            if isinstance(model, ProbPSENN) and model.kind.is_drawn:
                measured |= pictures.measure(model, judge, own)
            yield line_of(name, config, record, metrics=dict(sorted(measured.items())))


def _predictions(
    model: Classifier, test: Split, foreign: Mapping[str, np.ndarray]
) -> dict[str, float]:
    assessment = model.assess(test.images)
    probabilities, scores = assessment.probabilities, assessment.scores
    elsewhere = {name: model.assess(x).scores for name, x in foreign.items()}
    correct = assessment.labels == test.labels
    result = {
        "accuracy": 100 * correct.mean(),
        "nll": metrics.negative_log_likelihood(probabilities, test.labels),
        "ece": 100 * metrics.calibration_error(probabilities, test.labels),
    }
    for key in _SCORES.keys() & scores.keys():
        score, curve = _SCORES[key], metrics.accuracy_by_coverage(scores[key], correct)
        result[f"aurc_{score}"] = 100 * (1 - curve.mean())
        result[f"accuracy95_{score}"] = 100 * curve[round(0.95 * len(curve)) - 1]
        for name, theirs in elsewhere.items():
            pair = scores[key], theirs[key]
            result[f"auroc_{score}:{name}"] = metrics.auroc(*pair)
            result[f"fpr95_{score}:{name}"] = 100 * metrics.false_positive_rate(*pair)
    calibration = model.reference.fitted.calibration
    if calibration and abstention.lowest_rate(len(calibration.familiar)) <= _ABSTAIN_RATE:
        limit = abstention.Threshold.at(calibration.familiar, _ABSTAIN_RATE).value
        answered = scores["novelty"] <= limit
        result["set_aside"] = 100 * (1 - answered.mean())
        if answered.any():
            result["accuracy_answered"] = 100 * correct[answered].mean()
        for name, theirs in elsewhere.items():
            result[f"foreign_set_aside:{name}"] = 100 * (theirs["novelty"] > limit).mean()
    return result


def _prototypes(model: HasPrototypes, judge: Classifier, test: Split) -> dict[str, float]:
    images, labels = model.decoded_prototypes()
    result = {
        "prototypes": len(images),
        "classes_covered": len(np.unique(labels)),
        "validity": 100 * float((judge.assess(images).labels == labels).mean()),
    }
    if np.isin(test.labels, labels).all():
        result["coverage"] = _coverage(test, images, labels)
    return result


def _beside_psenn(model: HasPrototypes, psenn: HasPrototypes, test: Split) -> dict[str, float]:
    """Coverage of the classes that PSENN has prototypes for: with as many in each, and with all."""
    budget = np.bincount(psenn.decoded_prototypes()[1])
    test = test.take(np.isin(test.labels, np.flatnonzero(budget)))
    images, labels = model.decoded_prototypes()

    # A model with more prototypes than the budget is averaged over disjoint draws from them.
    pairs = [(np.flatnonzero(labels == i), n) for i, n in enumerate(budget) if n]
    draws = [
        np.concatenate([own[draw * n : (draw + 1) * n] for own, n in pairs])
        for draw in range(min(len(own) // n for own, n in pairs))
    ]
    return {
        "coverage_equal": float(np.mean([_coverage(test, images[d], labels[d]) for d in draws])),
        "coverage_all": _coverage(test, images, labels),
    }


def _coverage(test: Split, images: np.ndarray, labels: np.ndarray) -> float:
    distances = metrics.nearest_prototype_distance(test.images, test.labels, images, labels)
    return float(distances.mean())
