"""Measures regions and the model of one class, on photos of defects that have masks.

  prob-psenn defects --dataset=tiles --regions=tiles_masks --group_column=tile --sound=free \\
    --tagged=crack

Writes tables/regions.md and tables/one_class.md, with .csv and .tex, in the workdir.
"""

import sys
from pathlib import Path

from absl import flags

from experiments.runs import runtime, store
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training import presets

FLAGS = flags.FLAGS

_DATA = ("dataset", "regions", "group_column", "image_size")


def define_flags() -> None:
    shared_flags.define_fields([*_DATA, "backbone", "epochs", "folds"])
    flags.DEFINE_string("sound", None, "The class without a defect.", required=True)
    flags.DEFINE_string("tagged", None, "The class to put a misleading tag on.", required=True)
    flags.DEFINE_integer("seeds", 3, "For the regions. 0 leaves them out.", lower_bound=0)
    flags.DEFINE_integer("splits", 5, "For one class. 0 leaves it out.", lower_bound=0)
    flags.DEFINE_integer("threads", 0, "Cores to compute on. 0 is all.", lower_bound=0)
    flags.DEFINE_string("workdir", "workdir", "Where the tables go.")


def main(_: list[str]) -> None:
    settings = {"preset": "photos", **shared_flags.values_of(["backbone", "epochs", "folds"])}
    data = presets.resolve(settings | shared_flags.values_of(_DATA)).load()
    if data.train.regions is None or not {FLAGS.sound, FLAGS.tagged} <= set(data.class_names):
        raise InputError("The dataset needs masks, and the classes of `sound` and `tagged`.")
    runtime.start(FLAGS.threads)
    from experiments.studies.defects import one_class, regions

    settings |= {"verbose": 0, "thumbnails": False}
    studies = {
        "one_class": (FLAGS.splits, lambda n: one_class.measure(data, FLAGS.sound, n, settings)),
        "regions": (
            FLAGS.seeds,
            lambda n: regions.measure(data, FLAGS.tagged, settings | {"seed": n}),
        ),
    }
    for name, (count, measure) in studies.items():
        lines = []
        for seed in range(count):
            lines.append(
                {"label": store.label(FLAGS.dataset), "seed": seed, "metrics": measure(seed)}
            )
            print(lines[-1], file=sys.stderr)
        if lines:
            measurements.publish(name, lines, Path(FLAGS.workdir))


if __name__ == "__main__":
    cli.run(main, define_flags)
