"""Which format an export's name asks for."""

import os
import re
from pathlib import Path

from prob_psenn_tf.errors import InputError

_FORMATS = {".tflite": "litert", ".onnx": "onnx"}

_VERSION = re.compile(r"\.v?\d.*")
"""The end of a folder's name such as served.v2 or 1.0, which is no file's suffix."""


def format_of(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix in _FORMATS:
        return _FORMATS[suffix]
    is_folder = os.path.isdir(path) or os.fspath(path).endswith(os.sep)
    if suffix and not (is_folder or _VERSION.fullmatch(suffix)):
        raise InputError(
            f"There is no export to a {suffix} file. Name an .onnx file, a .tflite file for "
            "LiteRT, or a folder for a SavedModel."
        )
    return "tf_saved_model"
