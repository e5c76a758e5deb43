"""Measures the photos preset beside logistic regression and k-NN on the same backbone.

  prob-psenn photos --datasets=trashnet,flowers102,hymenoptera --on_validation=hymenoptera

Each dataset's foreign inputs are the others. Writes tables/photos.md, .csv and .tex in the workdir.
"""

import sys
from pathlib import Path

from absl import flags

from experiments.runs import devices, preparing, runtime, store
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from prob_psenn_tf.training import presets

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_list("datasets", None, "Folders of photographs.", required=True)
    flags.DEFINE_list("on_validation", [], "The names of those to report on the validation split.")
    flags.DEFINE_list("in_folds", [], "The names of those to report in three folds, by group.")
    flags.DEFINE_list("body_parts", [], "NAME=CSV: each file's visible body parts, as 'x y'.")
    flags.DEFINE_list("masks", [], "NAME=FOLDER: a PNG for each file, white where its defect is.")
    flags.DEFINE_boolean("int8", False, "Train seed 0 in int8 too.")
    flags.DEFINE_list("groups", [], "NAME=COLUMN: a table's column of groups.")
    flags.DEFINE_string("backbone", presets.PRESETS["photos"]["backbone"], "A name or a folder.")
    flags.DEFINE_integer("seeds", 3, "How many seeds, from 0.", lower_bound=1)
    flags.DEFINE_integer("painted", 30, "Photos to paint boxes in, each time.", lower_bound=1)
    flags.DEFINE_integer("epochs", None, "Default: the preset's.", lower_bound=1)
    shared_flags.define_fields(["class_shares"])
    shared_flags.define_device()
    flags.DEFINE_integer("threads", 0, "Cores to compute on. 0 is all.", lower_bound=0)
    flags.DEFINE_string("workdir", "workdir", "Where the table goes.")


def main(_: list[str]) -> None:
    settings = {"backbone": FLAGS.backbone, "regions": "none"} | (
        {"epochs": FLAGS.epochs} if FLAGS.epochs else {}
    )
    settings |= shared_flags.values_of(["class_shares"])
    sources = {store.label(name): name for name in shared_flags.datasets()}
    options = ("on_validation", "in_folds", "body_parts", "masks", "groups")
    by_flag = {flag: shared_flags.by_dataset(flag, sources) for flag in options}
    for source in sources.values():
        preparing.prepare({"dataset": source}, None)
    datasets = {
        name: presets.resolve(
            {"dataset": source, "group_column": by_flag["groups"].get(name), **settings}
        ).load()
        for name, source in sources.items()
    }
    runtime.start(FLAGS.threads)
    print(f"Training on {devices.select(FLAGS.device, FLAGS.tf32)}.", file=sys.stderr)
    from experiments.studies.photos import measures

    splits = dict.fromkeys(by_flag["on_validation"], "validation") | dict.fromkeys(
        by_flag["in_folds"], "folds"
    )
    subjects = {
        name: measures.Subject(
            data,
            splits.get(name, "test"),
            Path(by_flag["body_parts"][name]) if name in by_flag["body_parts"] else None,
            Path(by_flag["masks"][name]) if name in by_flag["masks"] else None,
        )
        for name, data in datasets.items()
    }
    lines = []
    for line in measures.measure(subjects, settings, FLAGS.seeds, FLAGS.painted, FLAGS.int8):
        print(*(f"{k} {v:.4g}" for k, v in line["metrics"].items()), sep="  ", file=sys.stderr)
        lines.append(line)
    measurements.publish("photos", lines, Path(FLAGS.workdir))


if __name__ == "__main__":
    cli.run(main, define_flags)
