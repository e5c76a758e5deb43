"""Measures the paper's claims that have no table: on its prototypes, and on U_E.

  prob-psenn claims --datasets=mnist,fashion_mnist

Uses the runs of Table 1, and writes tables/claims_prototypes and tables/claims_uncertainty,
as .md, .csv and .tex, in the workdir.
Each dataset's foreign inputs are the test images of the others.
"""

from absl import flags

from experiments.runs import runtime, sweeping
from experiments.runs.loading import load_model
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from experiments.studies.claims import tables as claims_tables
from experiments.studies.comparison import tables as comparison_tables
from experiments.studies.foreign import foreign_to
from experiments.studies.lines import line_of
from experiments.studies.reproduction import paper
from prob_psenn_tf.training.config import Config

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_list("datasets", list(paper.DATASETS), "Dataset names or paths.")
    flags.DEFINE_list("configurations", list(claims_tables.CONFIGURATIONS), "Rows of Table 1.")
    flags.DEFINE_integer("epochs", None, "For every model. Default: its own.", lower_bound=1)
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    options, datasets = shared_flags.sweep_options(), shared_flags.datasets()
    length = {"epochs": FLAGS.epochs} if FLAGS.epochs else {}
    runs = {
        (dataset, name): paper.Protocol(epochs=FLAGS.epochs).config(name, dataset)
        for dataset in datasets
        for name in shared_flags.chosen("configurations", paper.CONFIGURATIONS)
    }
    judges = {
        name: comparison_tables.config("black_box", dataset=name, **length) for name in datasets
    }
    advice = "To run less, use --configurations, --datasets or --epochs."
    records = sweeping.sweep([*runs.values(), *judges.values()], options, advice=advice)
    runtime.start()
    from experiments.studies.claims.measures import of_prototypes, of_uncertainty
    from prob_psenn_tf.models.prob_psenn import ProbPSENN

    data, lines = {name: Config(name).load(options.setup.data_dir) for name in datasets}, []
    tests = {name: own.test for name, own in data.items()}
    for (dataset, name), config in runs.items():
        model, judge = (load_model(records[c].folder) for c in (config, judges[dataset]))
        metrics = of_prototypes(model, judge, data[dataset])
        if isinstance(model, ProbPSENN):
            metrics |= of_uncertainty(model, data[dataset], foreign_to(tests[dataset], tests))
        lines.append(line_of(name, config, records[config], metrics=metrics))
    measurements.publish("claims", lines, options.workdir)


if __name__ == "__main__":
    cli.run(main, define_flags)
