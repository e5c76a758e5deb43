"""Measures a trained model on a dataset, and writes one self-contained HTML page.

prob-psenn evaluate --checkpoint=my_run --dataset=my_images --output=report.html
"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from absl import flags

from experiments import cli
from experiments import flags as shared_flags
from experiments.runs import files, store
from experiments.runs.loading import load_dataset_for

if TYPE_CHECKING:
    from prob_psenn_tf.data import Dataset
    from prob_psenn_tf.models.classifier import Classifier

FLAGS = flags.FLAGS

_SPLITS = ("train", "validation", "test")


def define_flags() -> None:
    shared_flags.define_reading()
    shared_flags.define_abstain_rate()
    flags.DEFINE_string("dataset", None, "A name or a path. Default: the one the run trained on.")
    flags.DEFINE_enum("split", "test", [*_SPLITS, "all"], "Use all for a folder of new images.")
    flags.DEFINE_string("output", "report.html", "The page.")
    shared_flags.define_data_dir()


def main(_: list[str]) -> None:
    checkpoint, output = Path(FLAGS.checkpoint).expanduser(), Path(FLAGS.output).expanduser()
    if output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--output must end in .html, not {output.name!r}.")
    model = shared_flags.model()
    folder = checkpoint.parent if checkpoint.name == store.MODEL else checkpoint
    record = store.read_record(folder) if folder.is_dir() else None
    name = FLAGS.dataset or (record and record.config.dataset)
    if not name:
        raise ValueError("This model has no record of its dataset. Pass --dataset.")
    data = load_dataset_for(model, name, FLAGS.data_dir)
    if record and name == record.config.dataset and data.fingerprint() != record.fingerprint:
        warnings.warn(
            f"{name} has changed since training, so its test split may now hold images that the "
            "model trained on.",
            stacklevel=1,
        )
    images, labels = _examples(model, data)

    from tabulate import tabulate

    from experiments.reports import page

    about = f"{name} ({FLAGS.split} images)"
    report = page.evaluate(model, images, labels, about, record, FLAGS.abstain_rate)
    files.write_text(output, page.render(report))
    print(*(f"{label}: {value}" for label, value in report.headline.items()), sep="\n")
    if report.note:
        print(
            tabulate(report.classes, report.columns, disable_numparse=True), report.note, sep="\n"
        )
    print(f"Report in {output}")


def _examples(model: "Classifier", data: "Dataset") -> tuple[np.ndarray, np.ndarray]:
    """The chosen images, with the labels that the model has for their classes' names."""
    known = list(model.class_names)
    if set(data.class_names) <= set(known):
        label_of = np.array([known.index(name) for name in data.class_names])
    elif known == [str(label) for label in range(len(data.class_names))]:  # It was given no names.
        label_of, model.class_names = np.arange(len(known)), data.class_names
    else:
        unknown = next(name for name in data.class_names if name not in known)
        raise ValueError(
            f"The model has no class {unknown!r}. Evaluate it on its own classes, or use `predict`."
        )
    splits = [getattr(data, name) for name in _SPLITS if FLAGS.split in (name, "all")]
    images = np.concatenate([split.images for split in splits])
    return model.from_pixels(images), label_of[np.concatenate([split.labels for split in splits])]


if __name__ == "__main__":
    cli.run(main, define_flags)
