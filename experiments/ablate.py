"""Shows what each change of the recommended preset is worth, by undoing one at a time.

  prob-psenn ablate --dataset=kmnist --variants=preset,mixtures,redrawing

Measures on the validation split, with the black box of `compare` as the judge, and writes
tables/ablation and tables/pictures, as .md, .csv and .tex, in the workdir.
"""

from absl import flags

from experiments import cli
from experiments import flags as shared_flags
from experiments.reports import comparison, measurements, recommended
from experiments.runs import runtime, sweeping

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_string("dataset", "kmnist", "A name or a path.")
    flags.DEFINE_list("variants", list(recommended.VARIANTS), "Which to train and measure.")
    flags.DEFINE_integer("epochs", None, "Of each variant. Default: the preset's.", lower_bound=1)
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    options = shared_flags.sweep_options()
    shared = {"dataset": FLAGS.dataset} | ({"epochs": FLAGS.epochs} if FLAGS.epochs else {})
    names = shared_flags.chosen("variants", recommended.VARIANTS)
    variants = {
        name: comparison.config("recommended", **shared, **recommended.VARIANTS[name].settings)
        for name in names
    }
    yardsticks = [comparison.config("black_box", dataset=FLAGS.dataset)]
    advice = 'To run less, use --variants or --epochs (with make: FLAGS="--variants=...", EPOCHS).'
    records = sweeping.sweep([*variants.values(), *yardsticks], options, advice=advice)
    runtime.start()
    from experiments.measures.comparison import measure

    runs = list(variants.items())
    lines = list(measure(runs, yardsticks, records, "validation", options.setup.data_dir))
    measurements.publish("ablate", lines, options.workdir)


if __name__ == "__main__":
    cli.run(main, define_flags)
