"""Measures the error rate and the shortlist beside MAPIE, and how doubt falls with data.

  prob-psenn decisions --datasets=trashnet,birds --promised=trashnet,birds --with_parts=trashnet

Writes tables/promises and tables/doubt, as .md, .csv and .tex, in the workdir.
"""

import sys
from pathlib import Path

from absl import flags

from experiments.runs import runtime, store
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from prob_psenn_tf.data.dataset import joined
from prob_psenn_tf.training import presets

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_list("datasets", None, "Folders of photographs.", required=True)
    flags.DEFINE_list("promised", [], "The names of those to try the promises on.")
    flags.DEFINE_list("with_parts", [], "The names of those to train parts on as well.")
    flags.DEFINE_list("groups", [], "NAME=COLUMN: a table's column of groups.")
    flags.DEFINE_string("backbone", presets.PRESETS["photos"]["backbone"], "A name or a folder.")
    flags.DEFINE_integer("splits", 30, "Random splits, for the promises.", lower_bound=1)
    flags.DEFINE_integer("seeds", 3, "How many seeds, from 0.", lower_bound=1)
    flags.DEFINE_string("workdir", "workdir", "Where the tables go.")


def main(_: list[str]) -> None:
    sources = {store.label(name): name for name in shared_flags.datasets()}
    promised, with_parts, groups = (
        shared_flags.by_dataset(flag, sources) for flag in ("promised", "with_parts", "groups")
    )
    runtime.start()
    from experiments.studies.decisions import doubt, promises
    from prob_psenn_tf.inputs.embedding import Embedder
    from prob_psenn_tf.networks import backbones

    lines = []

    def add(**line: object) -> None:
        print(line, file=sys.stderr)
        lines.append(line)

    for name, source in sources.items():
        settings = {"dataset": source, "group_column": groups.get(name), "backbone": FLAGS.backbone}
        data = presets.resolve(settings).load()
        embed = Embedder(backbones.load(FLAGS.backbone, (data.image_shape[0], data.image_shape[1])))
        vectors = data.with_images(lambda split: embed(split.images))  # noqa: B023
        if name in promised:
            found = promises.measure(joined(vectors.splits.values()), FLAGS.splits)
            add(label=name, splits=FLAGS.splits, metrics=found)
        for seed in range(FLAGS.seeds):
            add(label=name, seed=seed, metrics=doubt.measure(vectors, seed, doubt.SIZES))
        if name in with_parts:  # One seed, as each figure is a training.
            found = doubt.measure(data, 0, doubt.SIZES[::2], backbone=FLAGS.backbone)
            add(label=f"{name}, parts (1 seed)", seed=0, metrics=found)
    measurements.publish("decisions", lines, Path(FLAGS.workdir))


if __name__ == "__main__":
    cli.run(main, define_flags)
