"""Attacks and distorts the inputs of Prob-PSENN and its baselines.

  prob-psenn robustness --datasets=mnist --models=prob_psenn,psenn

Uses the runs of `compare`, and needs the `robustness` extra. Writes tables/robustness_*.md, .csv
and .tex, and figures/robustness_*.png, in the workdir.
"""

import dataclasses
import functools
import importlib.util
import sys

from absl import flags

from experiments.runs import runtime, store, sweeping
from experiments.runs.loading import load_model
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from experiments.studies.comparison import tables as comparison_tables
from experiments.studies.formats import dataset_title
from experiments.studies.lines import line_of
from experiments.studies.robustness.tables import MODELS
from prob_psenn_tf.errors import InputError

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_list("datasets", ["mnist", "fashion_mnist"], "Dataset names or paths.")
    flags.DEFINE_list("models", list(MODELS), "Columns of `compare`.")
    flags.DEFINE_integer("images", 300, "Test images to attack.", lower_bound=2)
    flags.DEFINE_integer("steps", 50, "Of each search.", lower_bound=1)
    flags.DEFINE_integer("epochs", None, "For every model. Default: its own.", lower_bound=1)
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    if not importlib.util.find_spec("foolbox"):
        raise InputError("This needs Foolbox: pip install '.[robustness]'.")
    options = shared_flags.sweep_options()
    length = {"epochs": FLAGS.epochs} if FLAGS.epochs else {}
    runs = {
        (store.label(dataset), name): comparison_tables.config(name, dataset=dataset, **length)
        for dataset in shared_flags.datasets()
        for name in shared_flags.chosen("models", MODELS)
    }
    advice = "To run less, use --models, --datasets or --epochs (with make: DATASETS, EPOCHS)."
    records = sweeping.sweep(runs.values(), options, advice=advice)
    runtime.start()
    import numpy as np

    from experiments.studies.robustness import curves, examples
    from experiments.studies.robustness.alarms import Alarms
    from experiments.studies.robustness.measures import Attacks
    from prob_psenn_tf.models.prototype_classifier import PrototypeClassifier
    from prob_psenn_tf.plots.canvas import stacked

    lines = []
    panels: dict[str, list[functools.partial]] = {label: [] for label, _ in runs}
    for (label, name), config in runs.items():
        title = f"{comparison_tables.MODELS[name]} on {dataset_title(label)}"
        print(f"Attacking {title}.", file=sys.stderr, flush=True)
        model, data = load_model(records[config].folder), config.load(options.setup.data_dir)
        if isinstance(model, PrototypeClassifier):  # A floor under probabilities hides gradients.
            model.set_scaling(dataclasses.replace(model.scaling, misleading=()))
        test = data.test.take(np.random.default_rng(0).permutation(len(data.test))[: FLAGS.images])
        alarms = Alarms.of(model, data.validation.images)
        metrics, found = Attacks(model, alarms, test, FLAGS.steps).measure()
        measured = {"images": len(test), "steps": FLAGS.steps, "metrics": metrics}
        lines.append(line_of(name, config, records[config], **measured))
        panels[label].append(
            functools.partial(
                examples.draw, title=title, model=model, found=found["unnoticed_error"]
            )
        )
    measurements.publish("robustness", lines, options.workdir)
    figures = {f"robustness_{label}_examples": stacked(*own) for label, own in panels.items()}
    for name, figure in (figures | curves.figures(lines)).items():
        figure.savefig(options.workdir / "figures" / f"{name}.png")


if __name__ == "__main__":
    cli.run(main, define_flags)
