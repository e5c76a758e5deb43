"""What travels in an ONNX or LiteRT file beside the graph: names, promises and preprocessing."""

import dataclasses
import json
from typing import TYPE_CHECKING, Any

from prob_psenn_tf.data.columns import VectorColumns
from prob_psenn_tf.data.images import decode
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.data.readers import PhotoReader, PixelReader, Reader, RowReader
from prob_psenn_tf.decisions.abstention import REASONS
from prob_psenn_tf.errors import InputError

if TYPE_CHECKING:
    from prob_psenn_tf.decisions.policy import Policy

KEY = "prob_psenn"
"""Among an ONNX file's metadata. A LiteRT file holds it as prob_psenn.json."""

FORMAT_VERSION = 1


def written(
    reader: Reader, class_names: tuple[str, ...], policy: "Policy | None", precision: str
) -> str:
    content = {
        "format_version": FORMAT_VERSION,
        "class_names": class_names,
        "reasons": REASONS,
        "precision": precision,
        "input": _input(reader),
        "policy": policy and _policy(policy),
    }
    return json.dumps(content, allow_nan=False)


def read(text: str) -> dict[str, Any]:
    content = json.loads(text)
    if content["format_version"] > FORMAT_VERSION:
        raise InputError("It was exported by a later release. Upgrade prob-psenn-tf.")
    return dict(content)


def reader_of(stored: dict[str, Any]) -> Reader:
    value_range = stored["value_range"] and tuple(stored["value_range"])
    scales = tuple(stored["shape"]), value_range, (-1.0, 1.0), Reading.from_dict(stored["reading"])
    if stored["kind"] == "vectors":
        return RowReader(*scales, VectorColumns(tuple(stored["columns"]), tuple(stored["origin"])))
    if stored["kind"] == "pixels":
        return PixelReader(*scales, lambda: stored["background"])
    return PhotoReader(*scales)


def _input(reader: Reader) -> dict[str, Any]:
    stored: dict[str, Any] = {
        "shape": reader.shape,
        "dtype": reader.dtype,
        "value_range": reader.value_range if isinstance(reader, RowReader) else reader.own_range,
        "reading": dataclasses.asdict(reader.reading),
    }
    if isinstance(reader, RowReader):
        columns = {"columns": reader.columns.names, "origin": reader.columns.origin}
        return {"kind": "vectors", **stored, **columns}
    is_drafted = reader.reading.decoding.draft_jpegs
    stored["jpeg_draft"] = decode.DECODED_SIDE if is_drafted else None
    if isinstance(reader, PixelReader):
        own = {"resample": "BILINEAR", "background": reader.background()}
        return {"kind": "pixels", **stored, **own}
    return {"kind": "photos", **stored, "resample": "BICUBIC"}


def _policy(policy: "Policy") -> dict[str, Any]:
    return {
        "promise": dataclasses.asdict(policy.promise),
        "novelty": policy.novelty and dataclasses.asdict(policy.novelty),
        "sensitivities": list(map(dataclasses.asdict, policy.sensitivities)),
        "notes": policy.notes,
        "familiar": sorted(policy.familiar.tolist()),
    }
