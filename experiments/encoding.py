"""Sets the variational encoder beside the paper's, and asks what its uncertainty adds.

  prob-psenn encoding --dataset=fashion_mnist --foreign=mnist,kmnist

Writes tables/encoding_models and tables/encoding_scores, as .md, .csv and .tex, in the workdir.
"""

from absl import flags

from experiments.runs import runtime, sweeping
from experiments.runs.loading import load_model
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from experiments.studies.comparison import tables as comparison_tables
from experiments.studies.foreign import foreign_to
from experiments.studies.lines import line_of
from prob_psenn_tf.training.config import Config

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_string("dataset", "fashion_mnist", "To train on: a name or a path.")
    flags.DEFINE_list("foreign", ["mnist", "kmnist"], "Datasets whose test images are foreign.")
    flags.DEFINE_integer("seeds", 3, "How many seeds, from 0.", lower_bound=1)
    flags.DEFINE_integer("epochs", Config.epochs, "For every model.", lower_bound=1)
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    options = shared_flags.sweep_options()
    shared = {"dataset": FLAGS.dataset, "epochs": FLAGS.epochs}
    runs = [
        (name, comparison_tables.config("prob_psenn", seed=seed, variational=is_on, **shared))
        for seed in range(FLAGS.seeds)
        for name, is_on in (("plain", False), ("variational", True))
    ]
    black_box = comparison_tables.config("black_box", **shared)
    data = black_box.load(options.setup.data_dir)
    others = {name: Config(name).load(options.setup.data_dir).test for name in FLAGS.foreign}
    foreign = foreign_to(data.test, others)
    advice = "To run less, use --seeds or --epochs."
    records = sweeping.sweep([*(config for _, config in runs), black_box], options, advice=advice)
    runtime.start()
    from experiments.studies.claims.measures import of_prototypes
    from experiments.studies.encoding.measures import measure

    judge, lines = load_model(records[black_box].folder), []
    for name, config in runs:
        model = load_model(records[config].folder)
        metrics = measure(model, data.test, foreign)
        metrics["validity"] = of_prototypes(model, judge, data)["validity"]
        lines.append(line_of(name, config, records[config], metrics=metrics))
    measurements.publish("encoding", lines, options.workdir)


if __name__ == "__main__":
    cli.run(main, define_flags)
