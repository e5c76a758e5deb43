"""Sets Prob-PSENN beside its baselines, in one table for each dataset.

  prob-psenn compare --datasets=mnist,fashion_mnist --seeds=3
  prob-psenn compare --dataset=my_photos --group_column=patient

On small images it trains both presets, their black boxes, PSENN and SENN, or reuses the workdir's
runs. Each dataset's foreign inputs are the test images of the others. On photographs and embeddings
it trains sampled prototypes, point prototypes and logistic regression, on one backbone and in the
same folds. It writes tables/compare_DATASET.md, .csv and .tex.
"""

import sys
from typing import Any

from absl import flags

from experiments.runs import devices, preparing, runtime, store, sweeping
from experiments.shell import choosing, cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements, rows
from experiments.studies.comparison import tables as comparison_tables
from experiments.studies.reproduction import paper
from prob_psenn_tf import checks
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.text import printable
from prob_psenn_tf.training import presets
from prob_psenn_tf.training.config import COLUMNS

FLAGS = flags.FLAGS

_FOR_HEADS = (*COLUMNS, "backbone", "image_size", "pixel_range", "corrections", "parts", "folds")


def define_flags() -> None:
    flags.DEFINE_list("datasets", list(paper.DATASETS), "Dataset names or paths.")
    flags.DEFINE_list(
        "models", None, f"Some of {', '.join(comparison_tables.MODELS)}. Default: all."
    )
    flags.DEFINE_integer("seeds", 1, "How many seeds, from 0.", lower_bound=1)
    flags.DEFINE_integer(
        "preset_seeds", None, "For the recommended Prob-PSENN. Default: --seeds.", lower_bound=1
    )
    flags.DEFINE_integer("epochs", None, "For every model. Default: its own.", lower_bound=1)
    flags.DEFINE_alias("dataset", "datasets")
    flags.DEFINE_enum(
        "preset", None, presets.ON_FROZEN_FEATURES, "Compare heads, whatever the images' size."
    )
    shared_flags.define_fields(_FOR_HEADS)
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    options, own = shared_flags.sweep_options(), shared_flags.values_of(_FOR_HEADS)
    frozen, small = [], []
    for name in shared_flags.datasets():
        settings = {"dataset": name, "preset": FLAGS.preset, **own}
        preparing.prepare(settings, FLAGS.data_dir)
        preset = "paper" if FLAGS.models else choosing.preset(settings, FLAGS.data_dir, {})
        if preset in presets.ON_FROZEN_FEATURES:
            frozen.append(settings | {"preset": preset})
        else:
            small.append(name)
    if small and own:
        raise InputError(f"--{next(iter(own))} is for comparing heads. Add --preset=photos.")
    if frozen:
        _compare_heads(frozen, options)
    if small:
        _compare_models(small, options)


def _compare_heads(each: list[dict[str, Any]], options: sweeping.Options) -> None:
    configs = list(map(presets.resolve, each))
    for config in configs:
        store.check_apart(options.workdir, config)
    datasets = [config.load(FLAGS.data_dir) for config in configs]
    for data in datasets:
        print(*(printable(entry) for entry in data.account), sep="\n", file=sys.stderr)
    runtime.start()
    print(f"Training on {devices.select(FLAGS.device, FLAGS.tf32)}.", file=sys.stderr)
    from experiments.studies.comparison.frozen import measure

    length = {"epochs": FLAGS.epochs} if FLAGS.epochs else {}
    lines = [
        {"label": store.label(settings["dataset"]), **line}
        for settings, data in zip(each, datasets, strict=True)
        for seed in range(FLAGS.seeds)
        for line in measure(settings | length | {"seed": seed}, data)
    ]
    measurements.publish("frozen", lines, options.workdir)


def _compare_models(names: list[str], options: sweeping.Options) -> None:
    length = {"epochs": FLAGS.epochs} if FLAGS.epochs else {}
    for name in rows.own_rows():
        checks.not_taken(name, comparison_tables.MODELS)
    columns = [*comparison_tables.MODELS, *rows.own_rows()]
    if FLAGS.models is not None:
        columns = shared_flags.chosen("models", columns)
    seeds = dict.fromkeys(columns, FLAGS.seeds)
    if "recommended" in seeds and FLAGS.preset_seeds:
        seeds["recommended"] = FLAGS.preset_seeds
    runs = [
        (column, comparison_tables.config(column, dataset=name, seed=seed, **length))
        for seed in range(max(seeds.values()))
        for name in names
        for column in seeds
        if seed < seeds[column]
    ]
    # The judge of pictures, and the PSENN whose number of prototypes others are held to.
    tools = ["black_box", *({"psenn"} & set(columns))]
    yardsticks = [
        comparison_tables.config(m, dataset=name, **length) for name in names for m in tools
    ]
    advice = "To run less, use --models, --datasets or --epochs (with make: DATASETS, EPOCHS)."
    records = sweeping.sweep([*(config for _, config in runs), *yardsticks], options, advice=advice)
    runtime.start()
    from experiments.studies.comparison.measures import measure

    lines = list(measure(runs, yardsticks, records, "test", options.setup.data_dir))
    measurements.publish("compare", lines, options.workdir)


if __name__ == "__main__":
    cli.run(main, define_flags)
