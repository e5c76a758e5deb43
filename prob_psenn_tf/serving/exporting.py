"""Writes the graph behind `assess` as a SavedModel, or for LiteRT."""

import dataclasses
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from prob_psenn_tf import files, notices
from prob_psenn_tf.answers import Answers
from prob_psenn_tf.decisions.abstention import REASONS
from prob_psenn_tf.decisions.policy import Policy
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs import Kind
from prob_psenn_tf.inputs.batching import each_array
from prob_psenn_tf.inputs.kind import in_own_pixels
from prob_psenn_tf.method.distances import PRODUCT
from prob_psenn_tf.serving import decoding
from prob_psenn_tf.text import printable

UNREADABLE = "not readable"

Columns = dict[str, tf.Tensor]


@dataclasses.dataclass(frozen=True, eq=False)
class Served:
    """What an export is made from. `owner` holds the variables that `answers` reads."""

    owner: keras.Layer
    kind: Kind
    class_names: tuple[str, ...]
    answers: Callable[[tf.Tensor], Answers]
    policy: Policy | None

    def assess(self, images: tf.Tensor) -> Columns:
        """The columns of `predict`'s CSV. An input that is not finite gets no answer."""
        # Asked in a form that no converter can turn round, and before a ReLU can swallow a NaN.
        is_finite = tf.abs(images) <= np.finfo(np.float32).max
        readable = tf.reduce_all(is_finite, axis=list(range(1, images.shape.rank)))
        count = tf.shape(images)[0]
        # No network takes an empty batch.
        blank = tf.zeros((tf.maximum(1 - count, 0), *self.kind.shape), images.dtype)
        padded = tf.concat([tf.where(is_finite, images, tf.zeros_like(images)), blank], axis=0)
        answers = each_array(lambda values: values[:count], self.answers(padded))

        p, names = answers.probabilities, list(map(printable, self.class_names))
        abstain, reason = ~readable, tf.where(readable, "", UNREADABLE)
        labels, more = tf.argmax(p, axis=1), {}
        if self.policy:
            verdict = self.policy.apply(answers)
            labels = verdict.labels
            if self.policy.novelty:
                abstain |= verdict.abstain
                reason = tf.where(abstain & readable, tf.gather(REASONS, verdict.reason), reason)
            if verdict.shortlist is not None:  # Nothing rules a class out for an unread input.
                more["shortlist"] = verdict.shortlist | ~readable[:, None]
        if answers.boxes is not None:
            box = tf.gather(answers.boxes, labels, batch_dims=1)
            more["box"] = tf.where(readable[:, None], box, np.nan)
        numbers = {**answers.scores, "probability": tf.gather(p, labels, batch_dims=1)}
        return {
            **more,
            **{k: tf.where(readable, tf.cast(v, tf.float32), np.nan) for k, v in numbers.items()},
            "probabilities": tf.where(readable[:, None], p, np.nan),
            "label": tf.where(
                ~abstain if len(names) == 1 else readable, tf.gather(names, labels), ""
            ),
            "class_index": tf.where(readable, tf.cast(labels, tf.int32), -1),
            "abstain": abstain,
            "decision": tf.where(abstain, "abstain", "answer"),
            "reason": reason,
        }

    def assess_files(self, contents: tf.Tensor) -> Columns:
        images, sizes = decoding.prepare(self.kind, contents)
        columns = self.assess(images)
        if "box" in columns:
            columns["box"] = in_own_pixels(columns["box"], self.kind.shape, sizes)
        return columns


def write(served: Served, path: str | os.PathLike[str], format: str) -> None:
    with files.replacing(path) as new:
        try:
            FORMATS[format](served, new)
        except tf.errors.OpError as error:
            cause = error.message.rpartition("; ")[2].partition(" [Op")[0]
            raise OSError(
                f"Cannot write {path}: {cause}. Put that right, or write elsewhere."
            ) from error


def _saved_model(served: Served, folder: Path) -> None:
    kind, archive = served.kind, keras.export.ExportArchive()
    archive.track(served.owner)
    images = tf.TensorSpec((None, *kind.shape), kind.dtype, name="images")
    unnamed = tf.TensorSpec(images.shape, kind.dtype, name="args_0")
    archive.add_endpoint("serve", lambda x: served.assess(x)["probabilities"], [unnamed])
    archive.add_endpoint("assess", served.assess, [images])
    if kind.reading.ink:
        notices.warn("`assess_files` is left out: a graph cannot prepare ink.")
    elif kind.has_pictures and kind.image_shape[2] in (1, 3):
        contents = tf.TensorSpec([None], tf.string, "files")
        archive.add_endpoint("assess_files", served.assess_files, [contents])
    archive.write_out(os.fspath(folder), verbose=False)


def _litert(served: Served, path: Path) -> None:
    """LiteRT has no float64, so the five uncertainties are left out."""
    if served.kind.dtype != "float32":
        raise InputError(
            "A column of this table is too far from zero for LiteRT's float32. Export a "
            "SavedModel, or subtract that column's mean and train again."
        )

    def assess(images: tf.Tensor) -> Columns:
        columns = served.assess(images)
        return {
            k: columns[k]
            for k in ("probabilities", "class_index", "novelty", "abstain", "shortlist", "box")
            if k in columns
        }

    archive = keras.export.ExportArchive()
    archive.track(served.owner)
    archive.add_endpoint(
        "assess", assess, [tf.TensorSpec((None, *served.kind.shape), name="images")]
    )
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        archive.write_out(folder, verbose=False)
        _products_in_float32(Path(folder, "saved_model.pb"))
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["assess"])
        try:
            content = converter.convert()
        except Exception as error:  # The converter's own class is not public.
            raise InputError(
                "LiteRT cannot convert this model's networks. Export a SavedModel instead."
            ) from error
    path.write_bytes(content)


def _products_in_float32(path: Path) -> None:
    """The distances' float64 guards against a GPU's TF32, which LiteRT has no more than float64."""
    saved = SavedModel.FromString(path.read_bytes())
    for function in saved.meta_graphs[0].graph_def.library.function:
        for node in (node for node in function.node_def if PRODUCT in node.name):
            for attribute in node.attr.values():
                if attribute.type == tf.float64.as_datatype_enum:
                    attribute.type = tf.float32.as_datatype_enum
    path.write_bytes(saved.SerializeToString())


FORMATS = {"tf_saved_model": _saved_model, "litert": _litert}
