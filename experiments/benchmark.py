"""Measures speed on the CPU, each figure beside its baseline. Needs no dataset, only the backbone.

  prob-psenn benchmark

Takes about twenty minutes, on a machine that should be otherwise idle. Writes
tables/benchmark.md, .csv and .tex in the workdir.
"""

import concurrent.futures
import multiprocessing
import os
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from absl import flags

from experiments.runs import environment, runtime
from experiments.runs.loading import load_model
from experiments.shell import cli
from experiments.studies import measurements
from experiments.studies.speed import photo_speed, sweep_speed, verb_speed
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.presets import PRESETS

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_string("workdir", "workdir", "Where the table goes.")
    flags.DEFINE_integer("epochs", 40, "Of each run in the timed sweep.", lower_bound=1)
    flags.DEFINE_integer("rounds", 7, "Repeats of the short timings.", lower_bound=1)
    flags.DEFINE_string("checkpoint", None, "To time answers on. Default: the shipped model.")
    flags.DEFINE_string("backbone", PRESETS["photos"]["backbone"], "A DINOv2. Empty leaves it out.")
    flags.DEFINE_integer("inputs", 10_000, "For the uncertainties.", lower_bound=100)
    flags.DEFINE_string("earlier", None, "An earlier release's prob-psenn, to compare with.")
    flags.DEFINE_string("photos", None, "A folder of class folders of JPEGs, to compare them on.")


def main(_: list[str]) -> None:
    checkpoint = Path(FLAGS.checkpoint or environment.ROOT / "examples/mnist.keras").expanduser()
    if not checkpoint.exists():
        raise FileNotFoundError(f"There is no {checkpoint}. Pass --checkpoint, a model of digits.")
    if bool(FLAGS.earlier) != bool(FLAGS.photos):
        raise InputError("`earlier` and `photos` go together. Give both.")
    with tempfile.TemporaryDirectory() as folder:
        print("Timing a sweep, then its runs one at a time ...", file=sys.stderr)
        sweep = sweep_speed.measure(Path(folder), FLAGS.epochs)

        print("Timing the backbone ...", file=sys.stderr)
        photos = list(photo_speed.measure(FLAGS.backbone, FLAGS.rounds)) if FLAGS.backbone else []

        print("Timing each verb ...", file=sys.stderr)
        with concurrent.futures.ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        ) as pool:
            photos += (
                pool.submit(verb_speed.measured, FLAGS.backbone).result() if FLAGS.backbone else []
            )
        if FLAGS.earlier:
            photos += verb_speed.against_earlier(FLAGS.earlier, Path(FLAGS.photos).expanduser())

        print("Timing the rest on one core ...", file=sys.stderr)
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        if sys.platform == "linux":
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        runtime.start(threads=1)
        model = load_model(Path(folder) / "cnn0")
    from experiments.studies.speed import (
        estimator_speed,
        serving_speed,
        training_speed,
        uncertainty_speed,
    )
    from prob_psenn_tf import load_dataset

    data = load_dataset("digits")
    # First, so that the process's peak memory is theirs.
    uncertainties = list(uncertainty_speed.measure(model, data, FLAGS.inputs))
    training = [
        *training_speed.steps(data, FLAGS.rounds),
        training_speed.dense_products(FLAGS.rounds),
        training_speed.host_share(data, FLAGS.rounds),
        training_speed.deformation(data, FLAGS.rounds),
    ]
    images = data.train.images[np.arange(FLAGS.inputs) % len(data.train)]
    with warnings.catch_warnings(action="ignore"):  # These digits are novel to the shipped model.
        serving = list(serving_speed.measure(checkpoint, images, FLAGS.rounds))
    lines = [*photos, sweep, *training, *uncertainties, *serving]
    lines += estimator_speed.measure(FLAGS.rounds)
    measurements.publish("benchmark", lines, Path(FLAGS.workdir))


if __name__ == "__main__":
    cli.run(main, define_flags)
