"""Writes a trained model for use without this package.

  prob-psenn export --checkpoint=my_run --abstain_rate=0.05 --output=model.onnx
  prob-psenn export --checkpoint=my_run --abstain_rate=0.05 --output=served
  prob-psenn export --checkpoint=my_run --abstain_rate=0.05 --output=model.tflite

An .onnx file is for ONNX Runtime, and `predict` opens it without TensorFlow. A folder is a
SavedModel with serve, assess and assess_files; a .tflite is for LiteRT.
"""

import contextlib
import os
from pathlib import Path

from absl import flags

from experiments.runs import runtime
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from prob_psenn_tf import files
from prob_psenn_tf.serving import suffixes

FLAGS = flags.FLAGS


def define_flags() -> None:
    shared_flags.define_reading()
    shared_flags.define_promise()
    flags.DEFINE_string("output", "served", "An .onnx file, a .tflite file or a folder.")


def main(_: list[str]) -> None:
    output = Path(FLAGS.output).expanduser()
    shared_flags.check_outside_datasets(output)
    kind = suffixes.format_of(os.path.expanduser(FLAGS.output))
    files.check(output)
    model = shared_flags.model()
    with runtime.without_stderr() if kind == "litert" else contextlib.nullcontext():  # It chatters.
        model.export(output, kind, **shared_flags.promise())


if __name__ == "__main__":
    cli.run(main, define_flags)
