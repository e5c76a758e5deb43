"""Measures the photos preset beside logistic regression and k-NN on the same features.

  prob-psenn photos --datasets=trashnet,flowers102,hymenoptera --on_validation=hymenoptera

Each dataset's foreign inputs are the others. Writes tables/photos.md, .csv and .tex in the workdir.
"""

import sys
from pathlib import Path

from absl import flags

from experiments.runs import devices, runtime, store
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training import presets

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_list("datasets", None, "Folders of photographs.", required=True)
    flags.DEFINE_list("on_validation", [], "The names of those to report on the validation split.")
    flags.DEFINE_string("backbone", presets.PRESETS["photos"]["backbone"], "A name or a folder.")
    flags.DEFINE_integer("seeds", 3, "How many seeds, from 0.", lower_bound=1)
    flags.DEFINE_integer("heat_maps", 10, "Images for each seed and dataset.", lower_bound=1)
    flags.DEFINE_integer("epochs", None, "Default: the preset's.", lower_bound=1)
    shared_flags.define_device()
    flags.DEFINE_string("workdir", "workdir", "Where the table goes.")


def main(_: list[str]) -> None:
    settings = {"backbone": FLAGS.backbone} | ({"epochs": FLAGS.epochs} if FLAGS.epochs else {})
    datasets = {
        store.label(name): presets.resolve({"dataset": name, **settings}).load()
        for name in shared_flags.datasets()
    }
    for name in set(FLAGS.on_validation) - set(datasets):
        raise InputError(f"--on_validation names {name!r}. Choose from {', '.join(datasets)}.")
    runtime.start(threads=1)
    print(f"Training on {devices.select(FLAGS.device, FLAGS.tf32)}.", file=sys.stderr)
    from experiments.studies.photos import measures as photos_measures

    splits = {name: "validation" if name in FLAGS.on_validation else "test" for name in datasets}
    lines = list(photos_measures.measure(datasets, splits, settings, FLAGS.seeds, FLAGS.heat_maps))
    measurements.publish("photos", lines, Path(FLAGS.workdir))


if __name__ == "__main__":
    cli.run(main, define_flags)
