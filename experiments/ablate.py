"""Shows what each change of the recommended preset is worth, by undoing one at a time.

  prob-psenn ablate --dataset=kmnist --epochs=2

Measures on the validation split, with the black box and the PSENN of `compare` as yardsticks, and
writes tables/ablation.md, .csv and .tex in the workdir.
"""

from absl import flags

from experiments import cli
from experiments import flags as shared_flags
from experiments.reports import comparison, measurements, recommended
from experiments.runs import runtime, sweeping

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_string("dataset", "kmnist", "A name or a path.")
    flags.DEFINE_integer("epochs", None, "Of each variant. Default: the preset's.", lower_bound=1)
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    options = shared_flags.sweep_options()
    shared = {"dataset": FLAGS.dataset} | ({"epochs": FLAGS.epochs} if FLAGS.epochs else {})
    variants = {  # None of them abstains, so none needs to hold images out.
        name: comparison.config("recommended", **shared, **settings, held_out=0)
        for name, settings in recommended.UNDONE.items()
    }
    yardsticks = comparison.yardsticks([FLAGS.dataset])
    advice = "To run less, use --epochs (with make: EPOCHS)."
    records = sweeping.sweep([*variants.values(), *yardsticks], options, advice=advice)
    runtime.start()
    from experiments.measures.comparison import measure

    runs = list(variants.items())
    lines = list(measure(runs, yardsticks, records, "validation", options.setup.data_dir))
    measurements.publish("ablate", lines, options.workdir)


if __name__ == "__main__":
    cli.run(main, define_flags)
