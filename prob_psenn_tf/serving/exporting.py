"""Writes the graph behind `assess` as a SavedModel, or for LiteRT."""

import os
import tempfile
import warnings
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf.serving import files
from prob_psenn_tf.uncertainty.assessment import SCORES
from prob_psenn_tf.uncertainty.conformal import REASONS


def saved_model(
    model: Any, folder: str | os.PathLike[str], rate: float | None, verbose: bool
) -> None:
    """Writes `serve`, and `assess` and `assess_files` as far as the model can give them."""
    images = tf.TensorSpec((None, *model.example_shape))
    limit = None if rate is None else model.abstention_threshold(rate)

    def assess(images: tf.Tensor) -> dict[str, tf.Tensor]:
        return _columns(model, images, limit)

    def assess_files(contents: tf.Tensor) -> dict[str, tf.Tensor]:
        return assess(files.prepare(model, contents))

    archive = keras.export.ExportArchive()
    archive.track_and_add_endpoint("serve", model, [images])
    if _can_assess(model, rate):
        archive.add_endpoint("assess", assess, [tf.TensorSpec(images.shape, name="images")])
        if model.reading.ink:
            warnings.warn("`assess_files` is left out: a graph cannot prepare ink.", stacklevel=3)
        elif len(model.example_shape) > 1 and model.image_shape[2] in (1, 3):
            archive.add_endpoint(
                "assess_files", assess_files, [tf.TensorSpec([None], tf.string, "files")]
            )
    archive.write_out(os.fspath(folder), verbose=verbose)


def litert(model: Any, path: str | os.PathLike[str], rate: float | None) -> None:
    """Writes the probabilities, novelty and the decision. The five uncertainties need float64."""
    model.assess(np.zeros((0, *model.example_shape)), rate)  # Refuses a stale reference.
    limit = None if rate is None else model.abstention_threshold(rate)

    def assess(images: tf.Tensor) -> dict[str, tf.Tensor]:
        said = _columns(model, images, limit)
        return {
            name: said[name] for name in ("probabilities", "novelty", "abstain") if name in said
        }

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint(
        "assess", assess, [tf.TensorSpec((None, *model.example_shape), name="images")]
    )
    with tempfile.TemporaryDirectory() as folder:
        archive.write_out(folder, verbose=False)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["assess"])
        Path(path).write_bytes(converter.convert())


def _can_assess(model: Any, rate: float | None) -> bool:
    try:
        model.assess(np.zeros((0, *model.example_shape)))
    except RuntimeError as error:  # The reference is missing or stale.
        if rate is not None:
            raise
        warnings.warn(f"Only `serve` is exported. {error}", stacklevel=4)
        return False
    return True


def _columns(model: Any, images: tf.Tensor, limit: float | None) -> dict[str, tf.Tensor]:
    """Those of `predict`'s CSV, with `probabilities` and `abstain`."""
    said = model.answers(images)
    p = said["probabilities"]
    columns = {
        "probabilities": p,
        "label": tf.gather(list(model.class_names), tf.argmax(p, axis=1)),
        "probability": tf.reduce_max(p, axis=1),
        **{name: tf.cast(said[name], tf.float32) for name in SCORES if name in said},
    }
    if limit is not None:
        columns["abstain"] = abstain = ~(said["novelty"] <= limit)  # So that NaN is set aside.
        columns["decision"] = tf.where(abstain, "abstain", "answer")
        columns["reason"] = tf.where(abstain, tf.gather(REASONS, said["larger_part"]), "")
    return columns
