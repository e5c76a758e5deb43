"""The same short runs on two devices: their accuracies, their answers and their step times."""

import time
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import prob_psenn_tf as pp
from prob_psenn_tf import notices
from prob_psenn_tf.data import Dataset, resizing
from prob_psenn_tf.networks import backbones

MODELS: dict[str, dict[str, Any]] = {
    "Prob-PSENN, CNN": {},
    "Prob-PSENN, MLP": {"autoencoder": "mlp"},
    "Recommended": {"preset": "recommended"},
    "Photos": {"preset": "photos", "image_size": 56, "folds": 2},
    "PSENN": {"model": "psenn"},
    "SENN": {"model": "senn"},
    "Black box": {"model": "black_box"},
}

_PHOTOS, _SAME_PARTS = 200, 0.05
"""Patches are rounded to whole numbers, so a last digit can move an answer by much more."""

_SAME_ANSWERS, _SAME_ACCURACY = 1e-3, 15.0
"""For one set of weights, in probability; for two runs with other random samples, in points."""


def compare(first: str, second: str, epochs: int, backbone: str) -> Iterator[dict[str, str]]:
    digits = pp.load_dataset("digits")
    for name, settings in MODELS.items():
        data, settings, limit = digits, {**settings, "epochs": epochs}, _SAME_ANSWERS
        if settings.get("preset") == "photos":
            try:
                backbones.load(backbone, (settings["image_size"],) * 2)
            except ConnectionError as error:
                notices.warn(f"The photos preset is left out. {error}")
                continue
            train, validation, test = (
                split.take(slice(_PHOTOS)) for split in digits.splits.values()
            )
            few = Dataset(train, validation, test, digits.class_names)
            data = resizing.for_a_backbone(few, settings["image_size"])
            settings, limit = settings | {"backbone": backbone, "epochs": 2}, _SAME_PARTS
        (model, ours, slow), (_, theirs, fast) = (
            _train(x, data, settings) for x in (first, second)
        )
        with tf.device(first):
            expected = model.assess(data.test.images).probabilities
        with tf.device(second):
            copy = model.from_config(model.get_config())
            copy.set_weights(model.get_weights())
            gap = np.abs(copy.run(copy.call, data.test.images) - expected).max()
        yield {
            "Model": name,
            f"Accuracy, {first}": f"{ours:.1f}",
            f"Accuracy, {second}": f"{theirs:.1f}",
            "Largest gap in probability": f"{gap:.1e}",
            f"ms a step, {first}": f"{slow:.1f}",
            f"ms a step, {second}": f"{fast:.1f}",
            "Agree": "yes" if gap < limit and abs(ours - theirs) < _SAME_ACCURACY else "NO",
        }


def _train(
    device: str, data: pp.data.Dataset, settings: dict[str, Any]
) -> tuple[Any, float, float]:
    """The model, its test accuracy, and the milliseconds of a step in its fastest epoch."""
    ends: list[float] = []
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    untested = {"validation_data": None}
    with tf.device(device):
        model = pp.fit(
            data,
            verbose=0,
            callbacks=[clock],
            fit_arguments=untested,
            **settings,
        )
        accuracy = 100 * np.mean(model.assess(data.test.images).labels == data.test.labels)
    return model, float(accuracy), 1000 * np.diff(ends).min() / clock.params["steps"]
