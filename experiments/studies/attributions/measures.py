"""Faithfulness and stability of SENN's explanations and of post-hoc ones, on equal terms.

Inputs are in [0, 1], and removing a feature sets it to 0. An explanation is a score per feature,
for the class that its model predicts.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy.special import softmax
from sklearn import datasets, model_selection, preprocessing

from baselines import SENN, attributions
from baselines import explanation_quality as quality
from prob_psenn_tf.data import Dataset

PATCH = 4

TABLES = {"breast cancer": datasets.load_breast_cancer, "wine": datasets.load_wine}

Predict = Callable[[np.ndarray], np.ndarray]


@dataclasses.dataclass(frozen=True)
class Task:
    """Flat inputs in [0, 1], and a SENN that takes them times `white`, in its own shape."""

    name: str
    train: tuple[np.ndarray, np.ndarray]
    test: tuple[np.ndarray, np.ndarray]
    feature_of: np.ndarray
    """The feature that each value of an input belongs to."""
    epochs: int
    senn: SENN
    white: float = 1

    def for_senn(self, x: np.ndarray) -> np.ndarray:
        return (x * self.white).astype(np.float32).reshape(-1, *self.senn.kind.shape)


def tabular(name: str) -> Task:
    """One of `TABLES`, split 80/20, with a SENN on its raw features."""
    table = TABLES[name]()
    x, x_test, y, y_test = model_selection.train_test_split(
        table.data, table.target, test_size=0.2, stratify=table.target, random_state=0
    )
    scaler = preprocessing.MinMaxScaler(clip=True).fit(x)
    x, x_test = (scaler.transform(part).astype(np.float32) for part in (x, x_test))
    keras.utils.set_random_seed(0)
    k, c, epochs = x.shape[1], len(table.target_names), 60
    relevance = attributions.relu_network(k, c * k, hidden=64)
    relevance.add(keras.layers.Reshape((k, c)))
    senn = SENN(None, None, relevance, c, value_range=None, concept_names=table.feature_names)
    senn.compile(keras.optimizers.Adam(1e-3))
    senn.fit(x, y, epochs=epochs, batch_size=32, verbose=0)
    return Task(name, (x, y), (x_test, y_test), np.arange(k), epochs, senn)


def images(name: str, data: Dataset, senn: SENN) -> Task:
    """Images, whose features for the post-hoc methods are square patches."""
    rows, columns, _ = np.indices(data.image_shape) // PATCH
    train, test = (
        (split.images.reshape(len(split), -1) / np.float32(255), split.labels)
        for split in (data.train, data.test)
    )
    patches = (rows * (columns.max() + 1) + columns).ravel()
    return Task(name, train, test, patches, epochs=3, senn=senn, white=255)


def measure(task: Task, examples: int, samples: int) -> Iterator[dict[str, Any]]:
    """Yields a line for each method."""
    keras.utils.set_random_seed(0)
    network = attributions.relu_network(len(task.feature_of), task.senn.num_classes)
    network.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    network.fit(*task.train, epochs=task.epochs, batch_size=32, verbose=0)
    senn = tf.function(task.senn, reduce_retracing=True)
    models: dict[str, Predict] = {
        "SENN": lambda x: senn(task.for_senn(x)).numpy(),
        "ReLU network": lambda x: softmax(network(x), axis=1),
    }

    def relevances(points: np.ndarray, label: int) -> np.ndarray:
        return task.senn.relevances(task.for_senn(points))[:, :, label]

    def contributions(points: np.ndarray, label: int) -> np.ndarray:
        return relevances(points, label) * task.senn.encode(task.for_senn(points))

    def sampled(method: Callable[..., np.ndarray], points: np.ndarray, label: int) -> np.ndarray:
        games = (_game(task, models["SENN"], point, label) for point in points)
        return np.stack([method(game, task.feature_of.max() + 1, samples) for game in games])

    def lrp(points: np.ndarray, label: int) -> np.ndarray:
        by_value = attributions.epsilon_lrp(network, points, label)
        return np.stack([np.bincount(task.feature_of, weights=row) for row in by_value])

    methods = (
        ("SENN's relevances", "SENN", relevances),
        ("SENN's contributions", "SENN", contributions),
        ("LIME", "SENN", functools.partial(sampled, attributions.lime_scores)),
        ("Kernel SHAP", "SENN", functools.partial(sampled, attributions.shap_scores)),
        ("Epsilon-LRP", "ReLU network", lrp),
    )
    x, y = task.test
    for method, model, explain in methods:
        of_concepts = task.senn.learns_concepts and explain in (relevances, contributions)
        yield {
            "data": task.name,
            "method": method,
            "explains": model,
            "accuracy": 100 * float((models[model](x).argmax(axis=1) == y).mean()),
            "examples": len(x[:examples]),
            "samples": samples,
            **_score(task, models[model], explain, x[:examples], of_concepts),
        }


def _game(task: Task, predict: Predict, x: np.ndarray, label: int) -> attributions.Game:
    return lambda masks: predict(masks[:, task.feature_of] * x)[:, label].astype(np.float64)


def _score(
    task: Task,
    predict: Predict,
    explain: Callable[[np.ndarray, int], np.ndarray],
    inputs: np.ndarray,
    of_concepts: bool,
) -> dict[str, float]:
    rng, rows = np.random.default_rng(0), []
    for x in inputs:
        probabilities = predict(x[None])[0]
        label, points = int(probabilities.argmax()), quality.with_neighbours(x, 1, rng)
        scores = explain(points, label)
        features = scores.shape[1]
        if of_concepts:
            drops = quality.concept_drops(task.senn.explain(task.for_senn(x)[0]).contributions)
        else:
            drops = probabilities[label] - _game(task, predict, x, label)(1 - np.eye(features))
        stability = (
            quality.instability(scores, points),
            quality.relative_instability(scores, points),
        )
        rows.append((quality.faithfulness(scores[0], drops), *stability))
    names = ("faithfulness", "instability", "relative_instability")
    return {"features": features, **dict(zip(names, np.mean(rows, axis=0).tolist(), strict=True))}
