"""Shows what each change of the recommended preset is worth, by undoing one at a time.

  prob-psenn ablate --dataset=kmnist --variants=preset,mixtures,redrawing

Measures on the validation split, with the black box of `compare` as the judge, and writes
tables/ablation and tables/pictures, as .md, .csv and .tex, in the workdir.
"""

from absl import flags

from experiments.runs import runtime, sweeping
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from experiments.studies.comparison import tables as comparison_tables
from experiments.studies.recommended import tables as recommended_tables

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_string("dataset", "kmnist", "A name or a path.")
    flags.DEFINE_list("variants", list(recommended_tables.VARIANTS), "Which to train and measure.")
    flags.DEFINE_integer("epochs", None, "Of each variant. Default: the preset's.", lower_bound=1)
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    options = shared_flags.sweep_options()
    shared = {"dataset": FLAGS.dataset} | ({"epochs": FLAGS.epochs} if FLAGS.epochs else {})
    names = shared_flags.chosen("variants", recommended_tables.VARIANTS)
    variants = {
        name: comparison_tables.config(
            "recommended", **shared, **recommended_tables.VARIANTS[name].settings
        )
        for name in names
    }
    yardsticks = [comparison_tables.config("black_box", dataset=FLAGS.dataset)]
    advice = 'To run less, use --variants or --epochs (with make: FLAGS="--variants=...", EPOCHS).'
    records = sweeping.sweep([*variants.values(), *yardsticks], options, advice=advice)
    runtime.start()
    from experiments.studies.comparison.measures import measure

    runs = list(variants.items())
    lines = list(measure(runs, yardsticks, records, "validation", options.setup.data_dir))
    measurements.publish("ablate", lines, options.workdir)


if __name__ == "__main__":
    cli.run(main, define_flags)
