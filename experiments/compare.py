"""Puts Prob-PSENN, PSENN, SENN and a black-box CNN in one table for each dataset.

  prob-psenn compare --datasets=mnist,fashion_mnist --seeds=3

Reuses the workdir's runs, trains the rest, and writes tables/compare_DATASET.md, .csv and .tex.
Each dataset's foreign inputs are the test images of the others.
"""

from absl import flags

from experiments import cli
from experiments import flags as shared_flags
from experiments.reports import comparison, measurements, paper
from experiments.runs import datasets, store, sweeping
from experiments.runs.config import Config, from_dict

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_list("datasets", list(paper.DATASETS), "Dataset names or paths.")
    flags.DEFINE_integer("seeds", 1, "How many seeds, from 0.", lower_bound=1)
    flags.DEFINE_integer("epochs", None, "For every model. Default: its own.", lower_bound=1)
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    options, names = shared_flags.sweep_options(), list(dict.fromkeys(FLAGS.datasets))
    if len({store.label(name) for name in names}) != len(names) or not names:
        raise ValueError("--datasets needs at least one dataset, and no two of the same name.")
    length = {"epochs": FLAGS.epochs} if FLAGS.epochs else {}
    groups = [
        [
            from_dict({"model": m, "dataset": name, "seed": seed, **length})
            for m in comparison.MODELS
        ]
        for seed in range(FLAGS.seeds)
        for name in names
    ]
    advice = "To run less, use --datasets or --epochs (with make: DATASETS, EPOCHS)."
    records = sweeping.sweep([c for group in groups for c in group], options, advice=advice)
    from experiments.measures.comparison import measure
    from prob_psenn_tf.data.arrays import resize

    tests = {name: datasets.load(Config(name), options.data_dir).test for name in names}
    lines = []
    for group in groups:
        dataset = group[0].dataset
        _, height, width, channels = tests[dataset].images.shape
        foreign = {
            name: resize(test.images, (height, width), channels)
            for name, test in tests.items()
            if name != dataset
        }
        measured = measure({c.model: records[c] for c in group}, tests[dataset], foreign)
        lines += [
            {
                "label": store.label(dataset),
                "run": records[config].folder.name,
                "config": config.as_dict(),
                "metrics": dict(sorted(measured[config.model].items())),
            }
            for config in group
        ]
    measurements.publish("compare", lines, options.workdir)


if __name__ == "__main__":
    define_flags()
    cli.run(main)
