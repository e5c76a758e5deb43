"""Writes a trained model for use without this package.

  prob-psenn export --checkpoint=my_run --abstain_rate=0.05 --output=served
  prob-psenn export --checkpoint=my_run --abstain_rate=0.05 --output=model.tflite

A folder is a SavedModel with serve, assess and assess_files; a .tflite is for LiteRT.
"""

import tempfile
from pathlib import Path

from absl import flags

from experiments import cli
from experiments import flags as shared_flags
from experiments.runs import files, runtime
from prob_psenn_tf.errors import InputError

FLAGS = flags.FLAGS

_OF_A_SAVED_MODEL = {"saved_model.pb", "fingerprint.pb", "variables", "assets"}


def define_flags() -> None:
    shared_flags.define_reading()
    shared_flags.define_abstain_rate()
    flags.DEFINE_string("output", "served", "A folder, or a .tflite file.")


def main(_: list[str]) -> None:
    output = Path(FLAGS.output).expanduser().absolute()
    is_litert = output.suffix.lower() == ".tflite"
    others = {path.name for path in output.glob("*")} - _OF_A_SAVED_MODEL
    if not is_litert and (others or output.is_file()):
        raise InputError(f"{output} holds something other than an export. Choose another --output.")
    model = shared_flags.model()
    if is_litert:
        with files.atomic(output) as temporary, runtime.without_stderr():  # The converter chatters.
            model.export(temporary, "litert", abstain_rate=FLAGS.abstain_rate)
    else:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".partial-") as scratch:
            model.export(Path(scratch, "new"), abstain_rate=FLAGS.abstain_rate, verbose=False)
            if output.exists():
                output.replace(Path(scratch, "old"))
            Path(scratch, "new").replace(output)
    print(f"Exported to {FLAGS.output}")


if __name__ == "__main__":
    cli.run(main, define_flags)
