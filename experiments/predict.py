"""Classifies image files, and prints CSV: file, label, probability and the five uncertainties.

  prob-psenn predict --checkpoint=my_run photo.jpg more_photos/ > predictions.csv

A model with a novelty score adds that, and --abstain_rate adds the decision and its reason.
A file that cannot be read is named on standard error, and the others are still classified.
"""

import csv
import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from absl import flags

from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.shell.inputs import Inputs
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.loading import model_file
from prob_psenn_tf.text import byte_order_mark, csv_row

if TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier

FLAGS = flags.FLAGS

_BATCH_SIZE = 64


def define_flags() -> None:
    shared_flags.define_reading()
    shared_flags.define_abstain_rate()


def main(arguments: list[str]) -> int:
    if not arguments:
        raise InputError("Name the image files or folders to classify.")
    model_file(FLAGS.checkpoint)
    inputs, model = Inputs(arguments), shared_flags.model()
    from prob_psenn_tf.method.uncertainty import NAMES

    columns = ["file", "label", "probability", *NAMES]
    columns += ["novelty"] if model.reference.parts.novelty else []
    columns += ["decision", "reason"] if FLAGS.abstain_rate else []
    if sys.stdout.seekable():  # It goes to a file.
        print(byte_order_mark("".join([*map(str, inputs.files), *model.class_names])), end="")
    writer = csv.DictWriter(sys.stdout, columns, lineterminator="\n")
    writer.writeheader()
    readable = inputs.read(model)
    while batch := list(itertools.islice(readable, _BATCH_SIZE)):
        rows = _classify(model, [file for file, _ in batch], np.stack([x for _, x in batch]))
        writer.writerows(dict(zip(row, csv_row(row.values()), strict=True)) for row in rows)
        sys.stdout.flush()
    return inputs.status


def _classify(
    model: "Classifier", files: Sequence[Path], images: np.ndarray
) -> Iterator[dict[str, str]]:
    said = model.assess(images, FLAGS.abstain_rate)
    numbers, decision = (
        {"probability": said.probabilities.max(axis=1), **said.scores},
        said.decision,
    )
    for index, (file, label) in enumerate(zip(files, said.labels, strict=True)):
        row = {"file": str(file), "label": model.class_names[label]}
        if decision:
            row["decision"] = "abstain" if decision.abstain[index] else "answer"
            row["reason"] = decision.reason[index]
        yield row | {name: f"{values[index]:.4f}" for name, values in numbers.items()}


if __name__ == "__main__":
    cli.run(main, define_flags, positional=True)
