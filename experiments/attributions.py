"""Measures SENN's faithfulness and stability beside LIME, kernel SHAP and epsilon-LRP.

  prob-psenn attributions

Uses scikit-learn's breast-cancer and wine tables, and a sample of an image dataset. Needs the
`attributions` extra. Writes tables/attributions.md, .csv and .tex in the workdir.
"""

import importlib.util

from absl import flags

from baselines.configs import SENNConfig
from experiments.runs import sweeping
from experiments.runs.loading import load_model
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from experiments.studies.formats import dataset_title
from prob_psenn_tf.errors import InputError

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_string("dataset", "mnist", "The images: a name or a path.")
    flags.DEFINE_integer("epochs", SENNConfig.epochs, "Of the images' SENN.", lower_bound=1)
    flags.DEFINE_integer("rows", 114, "Test rows of each table to explain.", lower_bound=1)
    flags.DEFINE_integer("images", 30, "Test images to explain.", lower_bound=1)
    flags.DEFINE_integer("samples", 500, "Masks that LIME and SHAP draw.", lower_bound=100)
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    if not all(importlib.util.find_spec(name) for name in ("lime", "shap")):
        raise InputError("This needs lime and shap: pip install '.[attributions]'.")
    options, config = shared_flags.sweep_options(), SENNConfig(FLAGS.dataset, epochs=FLAGS.epochs)
    senn = load_model(sweeping.sweep([config], options)[config].folder)
    from experiments.studies.attributions import measures as attributions_measures

    data = config.load(options.setup.data_dir)
    images = attributions_measures.images(dataset_title(config.dataset), data, senn)
    tasks = [
        (attributions_measures.tabular(name), FLAGS.rows) for name in attributions_measures.TABLES
    ]
    lines = [
        line
        for task, examples in (*tasks, (images, FLAGS.images))
        for line in attributions_measures.measure(task, examples, FLAGS.samples)
    ]
    measurements.publish("attributions", lines, options.workdir)


if __name__ == "__main__":
    cli.run(main, define_flags)
