"""Measures the error rate and the shortlist beside MAPIE, and how doubt falls with data.

  prob-psenn decisions --datasets=trashnet,birds --promised=trashnet,birds --with_parts=trashnet

Writes tables/promises and tables/doubt, as .md, .csv and .tex, in the workdir.
"""

import dataclasses
import sys
from pathlib import Path

import numpy as np
from absl import flags

from experiments.runs import runtime, store
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from prob_psenn_tf.data.dataset import Dataset
from prob_psenn_tf.training import presets

FLAGS = flags.FLAGS

_SAMPLE = 1000


def define_flags() -> None:
    flags.DEFINE_list("datasets", None, "Folders of photographs, or benchmarks.", required=True)
    flags.DEFINE_list("as_pixels", [], "The names of those whose pixels are their features.")
    flags.DEFINE_list("promised", [], "The names of those to try the promises on.")
    flags.DEFINE_list("promised_with_parts", [], "The same, for the model with parts.")
    flags.DEFINE_list("with_parts", [], "The names of those whose parts' doubt is measured.")
    flags.DEFINE_list("groups", [], "NAME=COLUMN: a table's column of groups.")
    flags.DEFINE_string("backbone", presets.PRESETS["photos"]["backbone"], "A name or a folder.")
    flags.DEFINE_integer("splits", 100, "Random splits, for the promises.", lower_bound=1)
    flags.DEFINE_integer("parts_splits", 20, "The same, with parts.", lower_bound=1)
    flags.DEFINE_integer("seeds", 3, "How many seeds, from 0.", lower_bound=1)
    shared_flags.define_data_dir()
    flags.DEFINE_string("workdir", "workdir", "Where the tables go.")


def main(_: list[str]) -> None:
    sources = {store.label(name): name for name in shared_flags.datasets()}
    as_pixels, promised, promised_with_parts, with_parts, groups = (
        shared_flags.by_dataset(flag, sources)
        for flag in ("as_pixels", "promised", "promised_with_parts", "with_parts", "groups")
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
        settings = {"dataset": source, "group_column": groups.get(name)}
        if name in as_pixels:
            data = vectors = _table_of_pixels(presets.resolve(settings).load(FLAGS.data_dir))
        else:
            data = presets.resolve(settings | {"backbone": FLAGS.backbone}).load(FLAGS.data_dir)
            embed = Embedder(
                backbones.load(FLAGS.backbone, (data.image_shape[0], data.image_shape[1]))
            )
            vectors = data.with_images(lambda split: embed(split.images))  # noqa: B023
        if name in promised:
            add(label=name, splits=FLAGS.splits, metrics=promises.measure(vectors, FLAGS.splits))
        if name in promised_with_parts:
            found = promises.measure(data, FLAGS.parts_splits, backbone=FLAGS.backbone)
            add(label=f"{name}, parts", splits=FLAGS.parts_splits, metrics=found)
        for seed in range(FLAGS.seeds):
            add(label=name, seed=seed, metrics=doubt.measure(vectors, seed, doubt.SIZES))
        if name in with_parts:  # One seed, as each figure is a training.
            found = doubt.measure(data, 0, doubt.SIZES[::2], backbone=FLAGS.backbone)
            add(label=f"{name}, parts (1 seed)", seed=0, metrics=found)
    measurements.publish("decisions", lines, Path(FLAGS.workdir))


def _table_of_pixels(data: Dataset) -> Dataset:
    """Of a sample of each split, as large as a dataset of photographs usually is."""
    random = np.random.default_rng(0)
    train, validation, test = (
        split.take(random.permutation(len(split))[:_SAMPLE]) for split in data.splits.values()
    )
    some = dataclasses.replace(data, train=train, validation=validation, test=test)
    return some.with_images(lambda split: np.float32(split.images).reshape(len(split), -1))


if __name__ == "__main__":
    cli.run(main, define_flags)
