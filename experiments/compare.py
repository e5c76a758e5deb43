"""Puts both presets of Prob-PSENN, their black boxes, PSENN and SENN in one table per dataset.

  prob-psenn compare --datasets=mnist,fashion_mnist --seeds=3

Reuses the workdir's runs, trains the rest, and writes tables/compare_DATASET.md, .csv and .tex.
Each dataset's foreign inputs are the test images of the others.
"""

from absl import flags

from experiments.runs import runtime, sweeping
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements, rows
from experiments.studies.comparison import tables as comparison_tables
from experiments.studies.reproduction import paper
from prob_psenn_tf import checks

FLAGS = flags.FLAGS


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
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    options, names = shared_flags.sweep_options(), shared_flags.datasets()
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
