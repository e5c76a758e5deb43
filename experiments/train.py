"""Trains one model, and writes model.keras and result.json.

  prob-psenn train --dataset=mnist --autoencoder=mlp --latent_dim=5 --workdir=my_run

An interrupted run carries on when the same command is given again.
"""

import contextlib
import dataclasses
import functools
import sys
from pathlib import Path

import filelock
from absl import flags

from experiments import cli
from experiments import flags as shared_flags
from experiments.reports import splits
from experiments.runs import advice, devices, environment, heartbeat, runtime, store
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.data.benchmarks import BENCHMARKS
from prob_psenn_tf.data.request import Splitting
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.explain import fidelity
from prob_psenn_tf.training import memory, presets
from prob_psenn_tf.training.config import Config

FLAGS = flags.FLAGS


def define_flags() -> None:
    shared_flags.define_config()
    shared_flags.define_setup()
    flags.DEFINE_string(
        "workdir", None, "The run's folder. Default: one in workdir/runs, where sweeps find it."
    )
    flags.DEFINE_boolean("overwrite", False, "Replace the run that the folder holds.")
    flags.DEFINE_alias("rerun", "overwrite")
    flags.DEFINE_integer(
        "threads", 1, "CPU threads; 0 for all. The count affects rounding.", lower_bound=0
    )


def main(_: list[str]) -> None:
    config = presets.resolve(shared_flags.settings())
    with heartbeat.beating():
        run = _train(config)
    record = store.read_record(run.folder)
    assert record is not None
    metrics = record.metrics
    print(f"Validation accuracy: {metrics['validation_accuracy']:.2f}%")
    print(f"Test accuracy: {metrics['test_accuracy']:.2f}%")
    if "stand_in_agreement" in metrics:
        share = metrics["stand_in_agreement"]
        print(f"Predicting from the prototypes' stand-ins agrees with the model on {share:.1f}%")
    if warning := fidelity.warning(metrics.get("fidelity")):
        print(f"Warning: {warning} Explanations lead with real images.", file=sys.stderr)
    print(f"Saved in {run.folder}")


def _train(config: Config) -> store.Run:
    advice.on_preset(config, chosen=bool(FLAGS.preset))
    start = functools.cache(_start)
    # Otherwise it can wait until the data prove sound. A benchmark may load through TensorFlow.
    if devices.cards() or FLAGS.device == "gpu" or config.dataset in BENCHMARKS:
        start()
    heartbeat.doing("reading the dataset")
    data = config.load(FLAGS.data_dir)
    run = store.run_in(Path("workdir"), config, data.fingerprint(), shared_flags.setup())
    if FLAGS.workdir:
        run = dataclasses.replace(run, folder=Path(FLAGS.workdir).expanduser())

    splitting: Splitting = "usual"
    if _owner(run.folder) not in (None, run.identity) and not FLAGS.overwrite:
        run, data, splitting = _of_an_earlier_release(run, data) or (run, data, splitting)
    config = run.config
    memory.check(config, data.image_shape)

    try:
        with run.lock().acquire(blocking=False):
            unfinished = not (run.folder / store.RECORD).exists()
            if FLAGS.overwrite and not (unfinished and _owner(run.folder) == run.identity):
                store.set_aside(run.folder)
            if not _is_finished(run):
                start()
                from experiments.runs import training
                from prob_psenn_tf.training import batches

                kept, held_out = batches.without_held_out(config, data)
                print(splits.describe(kept, held_out), end="\n\n", flush=True)
                advice.on_run(config, kept)
                training.train(run, data, splitting)
    except filelock.Timeout:
        raise InputError(f"Another process is training in {run.folder}. Wait for it.") from None
    return run


def _of_an_earlier_release(
    run: store.Run, data: Dataset
) -> tuple[store.Run, Dataset, Splitting] | None:
    """The folder's run, if these flags made it when their preset or their split was another."""
    splits: dict[Splitting, Dataset] = {"usual": data}
    if run.config.image_size or run.config.channels:
        splits["by_size"] = run.config.load(FLAGS.data_dir, "by_size")
    for config in (run.config, *presets.earlier(shared_flags.settings())):
        for splitting, split in splits.items():
            older = dataclasses.replace(run, config=config, fingerprint=split.fingerprint())
            if _owner(run.folder) == older.identity:
                if config != run.config:
                    advice.on_earlier_preset(presets.shortest(config)["preset"])
                return older, split, splitting
    return None


def _start() -> None:
    heartbeat.doing("starting TensorFlow")
    runtime.start(FLAGS.threads)
    print(f"Training on {devices.select(FLAGS.device, FLAGS.tf32)}.", file=sys.stderr)


def _owner(folder: Path) -> str | None:
    """The identity of the run in `folder`, finished or not."""
    with contextlib.suppress(store.DamagedRecordError):
        if record := store.read_record(folder):
            return record.content["identity"]
    return store.progress(folder)[0]


def _is_finished(run: store.Run) -> bool:
    """Whether the folder holds this run's result. It is an error for it to hold another's."""
    fix = "Choose another --workdir, or pass --overwrite."
    try:
        record = store.read_record(run.folder)
    except store.DamagedRecordError as error:
        raise InputError(f"{error} {fix}") from None
    owner = _owner(run.folder)
    if owner != run.identity and (owner or (run.folder / store.MODEL).exists()):
        raise InputError(f"{run.folder} holds a run with other settings or data. {fix}")
    if record and not (run.folder / store.MODEL).is_file():
        print(f"The model in {run.folder} is missing, so the run trains again.", file=sys.stderr)
        store.set_aside(run.folder)
        return False
    if record:
        same_code = record.environment["source"] == environment.source_digest()
        how = "" if same_code else " by other source code"
        print(f"This run was already trained{how}. --rerun trains it again.", file=sys.stderr)
    return record is not None


if __name__ == "__main__":
    cli.run(main, define_flags)
