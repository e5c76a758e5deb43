"""Measures trained models side by side, on one dataset and seed."""

from collections.abc import Mapping

import numpy as np

from experiments.runs.loading import load_model
from experiments.runs.store import Record
from prob_psenn_tf import metrics
from prob_psenn_tf.batching import in_batches
from prob_psenn_tf.classifier import Classifier
from prob_psenn_tf.data.dataset import Split
from prob_psenn_tf.outputs import probabilities_and_uncertainties

_SCORES = {"total": "entropy", "explanation_epistemic": "u_e"}


def measure(
    records: Mapping[str, Record], test: Split, foreign: Mapping[str, np.ndarray]
) -> dict[str, dict[str, float]]:
    """Each model's metrics. "black_box" judges the prototypes, and "psenn" sets their number."""
    models = {name: load_model(record.folder) for name, record in records.items()}
    budget = np.bincount(models["psenn"].decoded_prototypes()[1])
    return {
        name: {
            "parameters": records[name].metrics["parameters"],
            "training_minutes": records[name].metrics["training_seconds"] / 60,
            **_predictions(model, test, foreign),
            **_prototypes(model, models["black_box"], test, budget),
        }
        for name, model in models.items()
    }


def _predictions(
    model: Classifier, test: Split, foreign: Mapping[str, np.ndarray]
) -> dict[str, float]:
    probabilities, scores = probabilities_and_uncertainties(model, test.images)
    elsewhere = {name: probabilities_and_uncertainties(model, x)[1] for name, x in foreign.items()}
    correct = probabilities.argmax(axis=1) == test.labels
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
    return result


def _prototypes(
    model: Classifier, judge: Classifier, test: Split, budget: np.ndarray
) -> dict[str, float]:
    """`budget[i]` prototypes of class i count towards the coverage at an equal number."""
    if not hasattr(model, "decoded_prototypes"):
        return {}
    images, labels = model.decoded_prototypes()
    members = [np.flatnonzero(labels == label) for label in range(len(budget))]

    def coverage(chosen: np.ndarray) -> float:
        distance = metrics.nearest_prototype_distance(
            test.images, test.labels, images[chosen], labels[chosen]
        )
        return float(distance[np.isin(test.labels, np.flatnonzero(budget))].mean())

    # A model with more prototypes than the budget is averaged over disjoint draws from them.
    pairs = list(zip(members, budget, strict=True))
    draws = [
        np.concatenate([own[draw * n : (draw + 1) * n] for own, n in pairs])
        for draw in range(min(len(own) // n for own, n in pairs if n))
    ]
    return {
        "prototypes": len(images),
        "classes_covered": len(np.unique(labels)),
        "validity": 100 * float((in_batches(judge, images).argmax(axis=1) == labels).mean()),
        "coverage_equal": float(np.mean([coverage(chosen) for chosen in draws])),
        "coverage_all": coverage(np.arange(len(images))),
    }
