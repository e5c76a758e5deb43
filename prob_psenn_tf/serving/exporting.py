"""Writes the graph behind `assess` as a SavedModel, for ONNX Runtime or for LiteRT."""

import dataclasses
import os
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from prob_psenn_tf import files, notices, onnx_graphs
from prob_psenn_tf.answers import Answers
from prob_psenn_tf.decisions.abstention import REASONS
from prob_psenn_tf.decisions.policy import Policy
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs import Kind, Photos
from prob_psenn_tf.inputs.batching import each_array
from prob_psenn_tf.inputs.photos import BACKBONE
from prob_psenn_tf.method.distances import PRODUCT
from prob_psenn_tf.serving import decoding, manifest
from prob_psenn_tf.text import printable

UNREADABLE = "not readable"

_ONLY_IN_ONNX = ("logits", "needed", "nearest_distance", "boxes", "reason_index")
_IN_LITERT = (
    "probabilities",
    "class_index",
    "novelty",
    "abstain",
    "reason_index",
    "shortlist",
    "box",
)

Columns = dict[str, tf.Tensor]


@dataclasses.dataclass(frozen=True, eq=False)
class Served:
    """What an export is made from. `owner` holds the variables that `answers` reads."""

    owner: keras.Layer
    kind: Kind
    class_names: tuple[str, ...]
    answers: Callable[[tf.Tensor], Answers]
    policy: Policy | None

    @property
    def precision(self) -> str:
        return self.kind.embed.backbone.precision if isinstance(self.kind, Photos) else "float32"

    def manifest(self, precision: str) -> str:
        return manifest.written(self.kind, self.class_names, self.policy, precision)

    def numbers(self, images: tf.Tensor) -> Columns:
        """All that `assess` gives, but for words. An input that is not finite gets no answer."""
        # Asked in a form that no converter can turn round, and before a ReLU can swallow a NaN.
        is_finite = tf.abs(images) <= np.finfo(np.float32).max
        readable = tf.reduce_all(is_finite, axis=list(range(1, images.shape.rank)))
        answers = self._answers(tf.where(is_finite, images, tf.zeros_like(images)))

        def if_readable(values: tf.Tensor) -> tf.Tensor:
            is_read = tf.reshape(readable, [-1, *[1] * (len(values.shape) - 1)])
            return tf.where(is_read, tf.cast(values, tf.float32), np.nan)

        p, abstain = answers.probabilities, ~readable
        labels, reason = tf.argmax(p, axis=1), tf.zeros_like(readable, tf.int32) - 1
        others, floats = {}, {"probabilities": p, "logits": answers.logits, **answers.scores}
        if self.policy:
            verdict = self.policy.apply(answers)
            labels = verdict.labels
            if self.policy.novelty:
                abstain, floats["needed"] = abstain | verdict.abstain, verdict.needed
                reason = tf.where(abstain & readable, tf.cast(verdict.reason, tf.int32), reason)
            if verdict.shortlist is not None:  # Nothing rules a class out for an unread input.
                others["shortlist"] = verdict.shortlist | ~readable[:, None]
        floats["probability"] = tf.gather(p, labels, batch_dims=1)
        if answers.nearest_distance is not None:
            floats["nearest_distance"] = answers.nearest_distance
        if answers.boxes is not None:
            floats |= {
                "boxes": answers.boxes,
                "box": tf.gather(answers.boxes, labels, batch_dims=1),
            }
        return {
            **others,
            **{name: if_readable(values) for name, values in floats.items()},
            "class_index": tf.where(readable, tf.cast(labels, tf.int32), -1),
            "abstain": abstain,
            "reason_index": reason,
        }

    def _answers(self, images: tf.Tensor) -> Answers:
        """No network takes an empty batch, so a blank input stands in."""
        if images.shape[0]:
            return self.answers(images)
        count = tf.shape(images)[0]
        blank = tf.zeros((tf.maximum(1 - count, 0), *self.kind.shape), images.dtype)
        return each_array(lambda x: x[:count], self.answers(tf.concat([images, blank], axis=0)))

    def assess(self, images: tf.Tensor) -> Columns:
        """The columns of `predict`'s CSV."""
        columns = self.numbers(images)
        index, abstain = columns["class_index"], columns["abstain"]
        reason = tf.gather(("", *REASONS), columns["reason_index"] + 1)
        label = tf.gather(("", *map(printable, self.class_names)), index + 1)
        return {
            **{name: values for name, values in columns.items() if name not in _ONLY_IN_ONNX},
            "label": tf.where(abstain, "", label) if len(self.class_names) == 1 else label,
            "decision": tf.where(abstain, "abstain", "answer"),
            "reason": tf.where(index < 0, UNREADABLE, reason),
        }

    def assess_files(self, contents: tf.Tensor) -> Columns:
        images, sizes = decoding.prepare(self.kind, contents)
        columns = self.assess(images)
        if "box" in columns:
            scale = tf.cast(sizes, tf.float32) / self.kind.shape[:2]
            columns["box"] = tf.round(columns["box"] * tf.gather(scale, [1, 0, 1, 0], axis=-1))
        return columns


def write(served: Served, path: str | os.PathLike[str], format: str) -> None:
    if served.precision == "int8" and format != "onnx":
        notices.warn(
            "This export runs the backbone in float32, and the model was trained on int8, so some "
            "answers will differ. An .onnx file gives the same ones."
        )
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
        return {name: x for name, x in served.numbers(images).items() if name in _IN_LITERT}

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
    with zipfile.ZipFile(path, "a") as appended:  # As LiteRT's own metadata tools attach files.
        appended.writestr(f"{manifest.KEY}.json", served.manifest("float32"))


def _onnx(served: Served, path: Path) -> None:
    """In int8 it takes one image at a time, since a batch would share its scales."""
    is_int8, kind = served.precision == "int8", served.kind
    spec = tf.TensorSpec((1 if is_int8 else None, *kind.shape), kind.dtype, name="images")
    model = onnx_graphs.converted(served.numbers, spec)
    if is_int8:
        model = onnx_graphs.in_int8(model, within=BACKBONE)
    model.metadata_props.add(key=manifest.KEY, value=served.manifest(served.precision))
    path.write_bytes(model.SerializeToString())
    try:
        onnx_graphs.session(path)
    except Exception as error:  # ONNX Runtime's errors share no base.
        cause = str(error).rpartition(" : ")[2].partition("\n")[0][-200:]
        raise InputError(
            f"ONNX lacks something that this model's networks use ({cause}). Export a SavedModel."
        ) from error


def _products_in_float32(path: Path) -> None:
    """The distances' float64 guards against a GPU's TF32, which LiteRT has no more than float64."""
    saved = SavedModel.FromString(path.read_bytes())
    for function in saved.meta_graphs[0].graph_def.library.function:
        for node in (node for node in function.node_def if PRODUCT in node.name):
            for attribute in node.attr.values():
                if attribute.type == tf.float64.as_datatype_enum:
                    attribute.type = tf.float32.as_datatype_enum
    path.write_bytes(saved.SerializeToString())


FORMATS = {"tf_saved_model": _saved_model, "litert": _litert, "onnx": _onnx}
