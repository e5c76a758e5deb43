"""Classifies image files, and prints CSV: file, label, probability and the five uncertainties.

  prob-psenn predict --checkpoint=my_run photo.jpg more_photos/ > predictions.csv
  prob-psenn predict --checkpoint=model.onnx photo.jpg

A model adds its novelty score and its strongest part's box, if it has them. A rate adds the
decision and its reason, and --coverage the shortlist. A file that cannot be read is named on
standard error, and the others are still classified.
"""

import csv
import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from absl import flags

from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.shell.inputs import Inputs
from prob_psenn_tf import notices
from prob_psenn_tf.decisions import shift
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.loading import is_onnx, load, model_file
from prob_psenn_tf.text import byte_order_mark, csv_row, printable

if TYPE_CHECKING:
    from prob_psenn_tf.assessment import Assessment

FLAGS = flags.FLAGS

_BATCH_SIZE = 64


def define_flags() -> None:
    shared_flags.define_reading()
    shared_flags.define_promise()
    flags.DEFINE_boolean("probabilities", False, "Add each class's, in a column p_NAME.")


def main(arguments: list[str]) -> int:
    if not arguments:
        raise InputError("Name the image files or folders to classify.")
    if is_onnx(FLAGS.checkpoint):
        inputs, model = Inputs(arguments), shared_flags.as_asked(load(FLAGS.checkpoint))
    else:
        model_file(FLAGS.checkpoint)
        inputs, model = Inputs(arguments), shared_flags.model()
    policy, novelty = model.policy(Promise(**shared_flags.promise())), []
    for sensitivity in policy.sensitivities if policy else ():
        print(printable(sensitivity), file=sys.stderr)
    for note in policy.notes if policy else ():
        notices.warn(note)
    if sys.stdout.seekable():  # It goes to a file.
        print(byte_order_mark("".join([*map(str, inputs.files), *model.class_names])), end="")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for index, batch in enumerate(inputs.read(model, _BATCH_SIZE)):
        files = [file for file, _ in batch]
        images = dataclasses.replace(model.kind.listed(files), read=dict(batch).__getitem__)
        with notices.muted():  # Each warning is given once, for all the files.
            assessment = model.assess(images, **shared_flags.promise())
        columns = _columns(files, assessment)
        rows = [*([] if index else [columns]), *zip(*columns.values(), strict=True)]
        writer.writerows(map(csv_row, rows))
        sys.stdout.flush()
        novelty += list(assessment.scores.get("novelty", []))
    if policy and (warning := shift.warning(np.array(novelty), policy.familiar)):
        notices.warn(warning)
    return inputs.status


def _columns(files: list[Path], assessment: "Assessment") -> dict[str, list[str]]:
    from prob_psenn_tf.answers import NAMES

    columns = {"file": list(map(str, files))}
    columns |= (
        dict.fromkeys(("label", "probability", *NAMES), [""] * len(files)) | assessment.columns()
    )
    if FLAGS.probabilities:
        for name, values in zip(assessment.class_names, assessment.probabilities.T, strict=True):
            columns[f"p_{name}"] = [f"{value:.6f}" for value in values]
    return columns


if __name__ == "__main__":
    cli.run(main, define_flags, positional=True)
