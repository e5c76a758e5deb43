"""Trains one model, and writes its run folder.

  prob-psenn train --dataset=mnist --autoencoder=mlp --latent_dim=5 --workdir=my_run

An interrupted run carries on, with its own recipe, when its command or just its folder is given.
"""

import dataclasses
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import filelock
from absl import flags

from experiments.runs import devices, environment, heartbeat, preparing, resuming, runtime, store
from experiments.shell import advice, choosing, cli, splits
from experiments.shell import flags as shared_flags
from prob_psenn_tf import files
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.data.loading import REGISTERED
from prob_psenn_tf.data.request import Conventions
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted import fidelity
from prob_psenn_tf.text import printable
from prob_psenn_tf.training import memory, presets
from prob_psenn_tf.training.config import Config

FLAGS = flags.FLAGS


def define_flags() -> None:
    shared_flags.define_config()
    shared_flags.define_setup()
    flags.DEFINE_string(
        "workdir", None, "The run's folder. Default: one in workdir/runs, where sweeps find it."
    )
    flags.DEFINE_boolean("overwrite", False, "Set aside the run that the folder holds.")
    flags.DEFINE_alias("rerun", "overwrite")
    flags.DEFINE_integer(
        "threads",
        None,
        "Cores to compute on, or 0 for all. Default: all for photos and embeddings, else 1.",
        lower_bound=0,
    )


def main(_: list[str]) -> None:
    with heartbeat.beating():
        start = functools.cache(_start)
        run, data = _plan(shared_flags.settings(), start)
        _train(run, data, start)
    record = store.read_record(run.folder)
    assert record is not None
    metrics = record.metrics
    plain = (
        f"{s.capitalize()} accuracy: {metrics[f'{s}_accuracy']:.2f}%"
        for s in ("validation", "test")
    )
    print(*map(printable, record.content.get("accuracies", plain)), sep="\n")
    if "stand_in_agreement" in metrics:
        share = metrics["stand_in_agreement"]
        print(f"Predicting from the examples shown agrees with the model on {share:.1f}% of them")
    if warning := fidelity.Fidelity(metrics.get("fidelity", 1)).warning:
        print(f"Warning: {warning} Explanations lead with real images.", file=sys.stderr)
    print(f"Saved in {run.folder}")


def _plan(settings: dict[str, Any], start: Callable[[Config], None]) -> tuple[store.Run, Dataset]:
    folder = Path(FLAGS.workdir).expanduser() if FLAGS.workdir else None
    begun = None
    if folder:
        setup = shared_flags.setup()
        if not FLAGS.overwrite and (
            older := resuming.of_an_earlier_release(folder, settings, setup)
        ):
            return older
        begun = resuming.own_recipe(folder, settings, FLAGS.overwrite)
    if folder and begun:
        FLAGS["data_dir"].value = shared_flags.data_dir(store.held_in(folder), begun[0].dataset)
    preparing.prepare(begun[0].as_dict() if begun else settings, FLAGS.data_dir)
    if not begun:
        held = store.held_in(folder) if folder and not FLAGS.overwrite else {}
        preset = choosing.preset(
            settings, FLAGS.data_dir, {} if store.is_only_begun(held) else held
        )
        begun = presets.resolve({**settings, "preset": preset}), Conventions()
    config, conventions = begun
    store.check_apart(folder or Path("workdir"), config)
    advice.check_memory(config)
    # Otherwise TensorFlow can wait until the data prove sound.
    if FLAGS.device == "gpu" or config.dataset in REGISTERED:
        start(config)
    heartbeat.doing("reading the dataset")
    data = config.load(FLAGS.data_dir, conventions)
    run = store.run_in(Path("workdir"), config, data.fingerprint(), shared_flags.setup())
    return dataclasses.replace(run, folder=folder or run.folder, conventions=conventions), data


def _train(run: store.Run, data: Dataset, start: Callable[[Config], None]) -> None:
    memory.check(run.config, data.image_shape)
    try:
        with run.lock().acquire(blocking=False):
            if FLAGS.overwrite and not run.is_unfinished():
                store.set_aside(run.folder)
            if not _is_finished(run):
                store.begin(run)
                start(run.config)
                from experiments.runs import training
                from prob_psenn_tf.training.heads.choosing import head_of
                from prob_psenn_tf.training.holding_out import hold_out

                kept, held_out = hold_out(
                    data, head_of(run.config, True, data.is_one_class).held_out
                )
                print(
                    splits.describe(kept, held_out.examples.split.take(~held_out.seen)),
                    end="\n\n",
                    flush=True,
                )
                advice.on_run(run.config, kept)
                training.train(run, data)
    except filelock.Timeout:
        raise InputError(f"Another process is training in {run.folder}. Wait for it.") from None


def _start(config: Config) -> None:
    heartbeat.doing("starting TensorFlow")
    usual = 0 if config.request().crop or config.is_cross_validated else 1
    runtime.start(usual if FLAGS.threads is None else FLAGS.threads)
    print(f"Training on {devices.select(FLAGS.device, FLAGS.tf32)}.", file=sys.stderr)


def _is_finished(run: store.Run) -> bool:
    """Whether the folder holds this run's result. It is an error for it to hold anything else."""
    fix = "Choose another --workdir, or pass --overwrite."
    try:
        record = store.read_record(run.folder)
    except store.DamagedRecordError as error:
        raise InputError(f"{error} {fix}") from None
    held = store.held_in(run.folder)
    if held and not run.owns(held) and not store.is_only_begun(held):
        has_moved = run.config.identity(held.get("fingerprint", "")) == held["identity"]
        other = (
            "that had other data: a file or a label differs" if has_moved else "with other settings"
        )
        raise InputError(f"{run.folder} holds a run {other}. {fix}")
    if record is None:
        files.check(*run.strangers())
        return False
    if not (run.folder / store.MODEL).is_file():
        print(f"The model in {run.folder} is missing, so the run trains again.", file=sys.stderr)
        store.set_aside(run.folder)
        return False
    same_code = record.environment["source"] == environment.source_digest()
    how = "" if same_code else " by other source code"
    print(f"This run was already trained{how}. --rerun trains it again.", file=sys.stderr)
    return True


if __name__ == "__main__":
    cli.run(main, define_flags)
