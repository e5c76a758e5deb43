"""Gets a record for each of many configs, training only what is missing."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import filelock

from experiments.runs import cluster, devices, environment, preparing, processes, store
from experiments.runs.progress import Progress
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training import memory
from prob_psenn_tf.training.config import DATA_FIELDS, Config

Records = dict[Config, store.Record]


@dataclasses.dataclass(frozen=True)
class Options:
    """Where and how a sweep runs. None of this changes a result."""

    workdir: Path
    setup: store.Setup = store.Setup()
    workers: int | None = None
    rerun: bool = False
    start_from: Path | None = None
    resources: cluster.Resources | None = None


class FailedRunsError(InputError):
    """Some runs failed. `records` holds the others."""

    def __init__(self, failures: Sequence[str], records: Records) -> None:
        count = f"{len(failures)} of {len(failures) + len(records)} runs"
        super().__init__(
            "\n  ".join(
                [f"{count} failed and are left out. The same command retries them.", *failures]
            )
        )
        self.records = records


def sweep(
    configs: Iterable[Config],
    options: Options,
    on_progress: Callable[[Records], object] = lambda records: None,
    advice: str = "",
) -> Records:
    """Returns every config's record, or raises `FailedRunsError` once all runs have been tried.

    Args:
        configs: In the order to train them.
        options: Where and how.
        on_progress: Called with the records so far, at the start and whenever a run finishes.
        advice: How to run less; shown if there is something to train.
    """
    if sys.platform == "win32":
        raise InputError("Sweeps do not run on native Windows. Use WSL2.")
    gpus = [] if options.resources else list(devices.usable(options.setup.device))
    if options.setup.device == "cpu":  # Which spares a start of TensorFlow.
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    else:  # Their memory is for the workers.
        devices.show_only([])
    on_gpu = options.resources.gpus if options.resources else gpus
    setup = dataclasses.replace(
        options.setup,
        device="gpu" if on_gpu else options.setup.device if options.resources else "cpu",
    )
    runs = plan(configs, dataclasses.replace(options, setup=setup))
    records = _reusable(runs, options)
    missing = [run for run in runs if run.config not in records]
    _say(f"{len(runs)} runs: {len(records)} finished, {len(missing)} to train.")
    on_progress(records)
    if not missing:
        return records

    ticks = _execute(missing, options, gpus, advice)
    failures = []
    with contextlib.closing(ticks), contextlib.closing(Progress(missing)) as progress:
        for ended in ticks:
            progress.tick()
            for run, reason in ended:
                result = reason or _result(run)
                if isinstance(result, str):
                    failures.append(f"{run.folder.name}: {result}")
                    progress.ended(run, f"FAILED: {result}")
                    continue
                records[run.config] = result
                progress.ended(run, f"test accuracy {result.metrics['test_accuracy']:.2f}%")
                try:
                    on_progress(records)
                except (
                    OSError,
                    InputError,
                ) as error:  # The runs matter more than an interim table.
                    progress.say(f"Could not write the table: {error}")
    if failures:
        raise FailedRunsError(failures, records)
    return records


def plan(configs: Iterable[Config], options: Options) -> list[store.Run]:
    """Loads each dataset once, so that a missing one stops the sweep before anything trains."""
    fingerprints: dict[tuple[object, ...], str] = {}
    runs, shapes = [], {}
    for config in dict.fromkeys(configs):
        source = tuple(getattr(config, name) for name in DATA_FIELDS), config.request()
        if source not in fingerprints:
            store.check_apart(options.workdir, config)
            preparing.prepare(config.as_dict(), options.setup.data_dir)
            data = config.load(options.setup.data_dir)
            fingerprints[source], shapes[source] = data.fingerprint(), data.image_shape
        if not options.resources:  # A cluster's nodes may be larger than this machine.
            memory.check(config, shapes[source])
        runs.append(store.run_in(options.workdir, config, fingerprints[source], options.setup))
    return runs


def _reusable(runs: Sequence[store.Run], options: Options) -> Records:
    records: Records = {}
    borrowed = 0
    for run in runs:
        try:
            record = None if options.rerun else _read(run, run.folder)
            if record and not (run.folder / store.MODEL).is_file():
                raise store.DamagedRecordError(f"The model in {run.folder} is missing.")
            start_over = options.rerun and (run.folder / store.RECORD).exists()
        except store.DamagedRecordError as error:
            _say(f"{error} It is set aside and trained again.")
            record, start_over = None, True
        if start_over:
            with contextlib.suppress(filelock.Timeout), run.lock().acquire(blocking=False):
                store.set_aside(run.folder)
        if record is None and options.start_from and not options.rerun:
            record = _read(
                run, store.run_in(options.start_from, run.config, run.fingerprint).folder
            )
            borrowed += record is not None
        if record is not None:
            records[run.config] = record

    if borrowed:
        _say(f"{borrowed} runs are taken from {options.start_from}, not trained here.")
    if stale := sum(
        r.environment["source"] != environment.source_digest() for r in records.values()
    ):
        _say(f"{stale} reused runs were made by other source code. --rerun trains them again.")
    if options.rerun:
        _say("If this is interrupted, carry on without --rerun.")
    return records


def _read(run: store.Run, folder: Path) -> store.Record | None:
    record = store.read_record(folder)
    if record and not run.owns(record.content):
        raise store.DamagedRecordError(f"The record in {folder} is another run's.")
    return record


def _result(run: store.Run) -> store.Record | str:
    """The record of a run whose worker succeeded, or what is wrong with it."""
    try:
        return _read(run, run.folder) or "its record has disappeared."
    except store.DamagedRecordError as error:
        return str(error)


def _execute(
    runs: Sequence[store.Run], options: Options, gpus: Sequence[str], advice: str
) -> processes.Ticks:
    if options.resources:
        where = f"as a job array on {'GPUs' if options.resources.gpus else 'CPUs'}"
        ticks = cluster.execute(runs, options.resources, options.workers, options.workdir / "slurm")
    else:
        slots = processes.slots(options.workers, gpus)
        where = f"{len(slots)} at a time on {f'{len(gpus)} GPUs' if gpus else 'the CPU'}"
        ticks = processes.execute(runs, slots)
    names = ", ".join(dict.fromkeys(run.config.dataset for run in runs))
    epochs = sum(run.config.epochs for run in runs)
    _say(f"Training {epochs} epoch(s) on {names}, {where}, in {options.workdir}. {advice}".strip())
    return ticks


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
